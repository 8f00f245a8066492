package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hone/hone/llm"
)

// Ask calls a model, with retries. The call is counted and limited by the
// context's [Ledger], and recorded in its [Journal]. Ask is safe to call from
// several goroutines. The reply's usage includes any failed attempts.
func Ask(ctx context.Context, model llm.Model, req llm.Request) (llm.Response, error) {
	return ask(ctx, model, req, nil)
}

// ask is Ask for a request that may be for a draft.
func ask(ctx context.Context, model llm.Model, req llm.Request, draft *draftID) (llm.Response, error) {
	s, info := scopeOf(ctx), model.Info()
	req.MaxTokens = cmp.Or(req.MaxTokens, info.Room, 4096)
	if info.MaxTokens > 0 {
		req.MaxTokens = min(req.MaxTokens, info.MaxTokens)
	}
	c, step, err := s.replayCall(info.Name, req, draft)
	if err != nil {
		return llm.Response{}, err
	}
	replayed := c != nil
	if !replayed {
		var made call
		made, err = perform(ctx, step, func() (call, error) { return s.attempt(ctx, model, req) })
		c = &made
	}
	s.phase.count(replayed)
	if err == nil && s.phase != nil {
		s.phase.model.Store(&c.Model)
		if s.ledger.limited() {
			s.phase.sizer.observe(s.phase.kind, info, req, c.Usage)
		}
	}
	resp := c.Response
	resp.Usage = c.total()
	return resp, err
}

// attempt tries until the model replies.
func (s scope) attempt(ctx context.Context, model llm.Model, req llm.Request) (call, error) {
	c := call{Model: model.Info().Name}
	m, round := &monitor{}, Round{}
	if s.phase != nil {
		m, round = s.phase.monitor, s.phase.round
	}
	try := func() error {
		sent := req
		if _, plain := m.plain.Load(c.Model); plain {
			sent.Steering, sent.Temperature = llm.Steering{}, nil
		}
		resp, err := s.generate(ctx, model, sent)
		if err != nil {
			c.Wasted = c.Wasted.Add(resp.Usage)
			return err
		}
		c.Response = resp
		return nil
	}
	onWait := func(err error, wait time.Duration) {
		m.emit(EventRetry, round, fmt.Sprintf("%v (retrying in %s)", err, wait.Round(100*time.Millisecond)))
	}
	_, wasPlain := m.plain.Load(c.Model)
	err := llm.Retry(ctx, try, onWait)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Kind == llm.Rejected && !wasPlain && (!req.Steering.IsZero() || req.Temperature != nil) {
		m.plain.Store(c.Model, true)
		err = llm.Retry(ctx, try, onWait)
	}
	return c, err
}

// generate makes one attempt, within what the ledger allows.
func (s scope) generate(ctx context.Context, model llm.Model, req llm.Request) (llm.Response, error) {
	ledger, q := s.ledger, quote{most: req.MaxTokens}
	if ledger == nil {
		ledger = ledger.child(Limits{})
	} else if ledger.limited() {
		q = s.phase.quote(model.Info(), req)
	}
	reserved, err := ledger.reserve(ctx, q)
	if err != nil {
		return llm.Response{}, err
	}
	req.MaxTokens = reserved.maxTokens
	started := time.Now()
	// A model reports all that it spends, so calls of its own must not count again.
	resp, err := model.Generate(scope{}.attach(ctx), req)
	resp.Usage.Seconds = time.Since(started).Seconds()
	return resp, cmp.Or(err, reserved.settle(resp))
}

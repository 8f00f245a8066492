package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hone/hone/llm"
)

// A call is a finished Ask, as the journal keeps it.
type call struct {
	Model string `json:"model"`
	llm.Response
	// Wasted is what the failed attempts before the reply used.
	Wasted llm.Usage `json:"wasted,omitzero"`
}

// Ask calls a model, with retries. Inside a run the call is held to the
// limits, counted and journaled; call it there from one goroutine at a time.
// The reply's usage includes any failed attempts.
func Ask(ctx context.Context, model llm.Model, req llm.Request) (llm.Response, error) {
	r := runOf(ctx)
	if r == nil {
		r = &run{Loop: &Loop{}, meter: newMeter(Limits{}, nil), plain: map[string]bool{}}
	}
	info := model.Info()
	req.MaxTokens = cmp.Or(req.MaxTokens, info.Room, 4096)
	if info.MaxTokens > 0 {
		req.MaxTokens = min(req.MaxTokens, info.MaxTokens)
	}
	live := false
	c, err := Effect(ctx, cmp.Or(string(r.phase), "ask"), req, func() (call, error) {
		live = true
		return r.attempt(ctx, model, req)
	})
	total := c.Wasted.Add(c.Usage)
	if !live {
		r.charge(total)
	}
	if err == nil {
		r.observe(req, c.Usage)
	}
	c.Usage = total
	return c.Response, err
}

// attempt tries until the model replies, charging each try as it ends.
func (r *run) attempt(ctx context.Context, model llm.Model, req llm.Request) (call, error) {
	info := model.Info()
	c := call{Model: info.Name}
	try := func() error {
		sent := req
		if r.plain[info.Name] {
			sent.Steering, sent.Temperature = llm.Steering{}, nil
		}
		var err error
		if sent.MaxTokens, err = r.allow(sent, info.Price); err != nil {
			return err
		}
		started := time.Now()
		resp, err := model.Generate(ctx, sent)
		resp.Usage.Seconds = time.Since(started).Seconds()
		r.charge(resp.Usage)
		if err != nil {
			c.Wasted = c.Wasted.Add(resp.Usage)
			return err
		}
		c.Response = resp
		return nil
	}
	onWait := func(err error, wait time.Duration) {
		r.emit(EventRetry, r.current, fmt.Sprintf("%v (retrying in %s)", err, wait.Round(100*time.Millisecond)))
	}
	err := llm.Retry(ctx, try, onWait)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Kind == llm.Rejected && !r.plain[info.Name] && (!req.Steering.IsZero() || req.Temperature != nil) {
		r.plain[info.Name] = true
		err = llm.Retry(ctx, try, onWait)
	}
	return c, err
}

package meter

import (
	"cmp"
	"context"
	"time"

	"github.com/hone/hone/llm"
)

// Ask calls a model, with retries, within the context's ledger and through its journal. draft is
// nil unless the request is for one.
func Ask(ctx context.Context, model llm.Model, req llm.Request, draft *Draft) (llm.Response, error) {
	s, info := scopeOf(ctx), model.Info()
	if draft != nil && s.phase != nil {
		req.OnText = s.phase.plan.OnText
	}
	a := s.newAttempts(model)
	a.mayGrow = req.MaxTokens == 0 && info.MaxTokens == 0
	req.MaxTokens = cmp.Or(req.MaxTokens, info.Room, 4096)
	if info.MaxTokens > 0 {
		req.MaxTokens = min(req.MaxTokens, info.MaxTokens)
	}
	// A judge asks again with more room by itself, unless the model's own cap forbids.
	atOwnCap := req.MaxTokens == info.MaxTokens && req.TopTokens == 0
	a.needsAnswer = s.phaseKind() == Writing || s.phaseKind() == Judging && atOwnCap
	c, step, err := s.recall(ctx, info, req, draft, a.mayGrow)
	if err != nil {
		return llm.Response{}, err
	}
	replayed := c != nil
	if replayed {
		c.Response = llm.SplitThinking(c.Response) // The first release journaled replies whole.
	} else {
		var made call
		started := time.Now()
		made, err = perform(ctx, &step, func() (call, error) {
			made, err := a.run(ctx, req)
			if !a.reusable(req) {
				step.ReplyKey = ""
			}
			return made, err
		})
		if c = &made; err != nil && ctx.Err() != nil {
			a.monitor.unanswered.Store(int64(time.Since(started)))
		}
	}
	s.phase.count(replayed)
	if err == nil && s.phase != nil {
		s.phase.model.Store(&c.Model)
		if s.ledger.limited() {
			s.phase.run.sizer.observe(s.phase.plan.Kind, info, req, c.Usage)
		}
	}
	resp := c.Response
	resp.Usage = c.total()
	return resp, err
}

// generate makes one attempt, within what the ledger allows. A cap below fewest is of no use.
func (s scope) generate(ctx context.Context, model llm.Model, req llm.Request, fewest int) (llm.Response, error) {
	ledger, q := s.ledger, quote{most: req.MaxTokens}
	if ledger == nil {
		ledger = ledger.child(Limits{})
	} else if ledger.limited() {
		q = s.phase.quote(model.Info(), req)
	}
	q.fewest = max(q.fewest, fewest)
	reserved, err := ledger.reserve(ctx, q)
	if err != nil {
		return llm.Response{}, err
	}
	req.MaxTokens = reserved.maxTokens
	started := time.Now()
	// A model reports all that it spends, so calls of its own must not count again.
	resp, err := model.Generate(scope{}.attach(ctx), req)
	if resp = llm.SplitThinking(resp); resp.Finish == llm.CutOff {
		resp.Cap = cmp.Or(resp.Cap, req.MaxTokens)
	}
	resp.Usage.Seconds = time.Since(started).Seconds()
	return resp, cmp.Or(err, reserved.settle(resp))
}

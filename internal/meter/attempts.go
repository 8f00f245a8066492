package meter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hone/hone/llm"
)

// attempts are the tries that one Ask makes to get a usable reply.
type attempts struct {
	scope
	model llm.Model
	// monitor is the run's, or a stand-in outside a run.
	monitor *monitor
	// mayGrow says that the cap is only hone's default.
	mayGrow bool
	// needsAnswer makes a reply that is all thinking an error.
	needsAnswer bool
	// deniedRoom says that the try with more room failed.
	deniedRoom bool
	call       call
}

func (s scope) newAttempts(model llm.Model) *attempts {
	a := &attempts{scope: s, model: model, monitor: &monitor{}, call: call{Model: model.Info().Name}}
	if s.phase != nil {
		a.monitor = s.phase.run.monitor
	}
	return a
}

func (a *attempts) notef(format string, args ...any) {
	if a.phase != nil && a.phase.plan.OnRetry != nil {
		a.phase.plan.OnRetry(fmt.Sprintf(format, args...))
	}
}

// run tries until the model replies, with more room if the reply needs it.
func (a *attempts) run(ctx context.Context, req llm.Request) (call, error) {
	const growth, mostGrownFrom = 4, 16000
	if req.OnNote == nil {
		req.OnNote = func(note string) { a.notef("%s", note) }
	}
	if room, ok := a.monitor.room.Load(a.call.Model); ok && a.mayGrow {
		req.MaxTokens = room.(int)
	}
	err := a.untilAccepted(ctx, req, 0)
	for err == nil && a.mayGrow && req.MaxTokens <= mostGrownFrom && a.needsMoreRoom(req.MaxTokens) {
		tooFew := req.MaxTokens
		req.MaxTokens *= growth
		a.notef("%s was cut off at the default cap of %d tokens (asking again with %d)", a.call.Model, tooFew,
			req.MaxTokens)
		if err = a.untilAccepted(ctx, req, tooFew*3/2); err == nil {
			a.monitor.room.Store(a.call.Model, req.MaxTokens)
		} else if ctx.Err() == nil && !onlyThought(a.call.Response) {
			a.deniedRoom = true
			return a.call, nil // The reply that was cut off is better than none.
		}
	}
	if err == nil && a.needsAnswer && onlyThought(a.call.Response) {
		// Another round would pay for the same thinking again.
		err = fmt.Errorf("%s spent its cap of %d tokens on thinking and began no answer; "+
			"raise max_tokens, or lower `effort`",
			a.call.Model, a.call.Cap)
	}
	return a.call, err
}

// needsMoreRoom reports whether the reply used up the cap, and not the context or
// a limit. A small model that does not think is only rambling.
func (a *attempts) needsMoreRoom(maxTokens int) bool {
	resp := a.call.Response
	filled := resp.Finish == llm.CutOff && resp.Cap == maxTokens && resp.Usage.OutputTokens >= maxTokens*9/10
	return filled && (!a.model.Info().Small || resp.Reasoning != "")
}

// onlyThought reports whether a reply was cut off before its answer began. Some
// services bill for thinking that they do not show.
func onlyThought(resp llm.Response) bool {
	hidden := resp.Text == "" && resp.Usage.OutputTokens > 0
	return resp.Finish == llm.CutOff && resp.ToolCalls == nil &&
		(hidden || resp.Reasoning != "" && strings.TrimSpace(resp.Text) == "")
}

// An omission is what a request leaves out for a model that returns [llm.Rejected].
// This module's providers work that out themselves, from what their server says.
type omission struct {
	name                  string
	steering, temperature bool
}

var omissions = []omission{
	{"the steering", true, false}, {"the temperature", false, true}, {"the steering and the temperature", true, true},
}

func (o omission) from(req llm.Request) llm.Request {
	if o.steering {
		req.Steering = llm.Steering{}
	}
	if o.temperature {
		req.Temperature = nil
	}
	return req
}

// untilAccepted leaves out of a rejected request the least that will do.
func (a *attempts) untilAccepted(ctx context.Context, req llm.Request, fewest int) error {
	stored, _ := a.monitor.omitted.Load(a.call.Model)
	known, _ := stored.(omission)
	req = known.from(req)
	first := a.retry(ctx, req, fewest)
	err := first
	for _, o := range omissions {
		if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Kind != llm.Rejected {
			break
		}
		if o.steering && req.Steering.IsZero() || o.temperature && req.Temperature == nil {
			continue
		}
		if err = a.retry(ctx, o.from(req), fewest); err == nil {
			both := omission{steering: o.steering || known.steering, temperature: o.temperature || known.temperature}
			if before, _ := a.monitor.omitted.Swap(a.call.Model, both); before != both {
				req.OnNote(fmt.Sprintf("%s refused %s (%v); going on without", a.call.Model, o.name, first))
			}
		}
	}
	return err
}

// retry waits out passing faults. A new reply takes the place of any earlier one.
func (a *attempts) retry(ctx context.Context, req llm.Request, fewest int) error {
	return llm.Retry(ctx, func() error {
		resp, err := a.generate(ctx, a.model, req, fewest)
		if err == nil {
			resp, a.call.Response = a.call.Response, resp
		}
		a.call.Wasted = a.call.Wasted.Add(resp.Usage)
		return err
	}, func(err error, wait time.Duration) {
		a.notef("%v (retrying in %s)", err, wait.Round(100*time.Millisecond))
	})
}

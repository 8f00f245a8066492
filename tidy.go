package hone

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/prose"
)

// A Removal is a wrapper that was taken off a reply.
type Removal struct {
	// Kind is "preamble", "note", "fence", "tags" or "quotes".
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// newRequest returns what the writer is told. It has the whole rubric, hidden or not, since any criterion may demand a text.
func (r *run) newRequest() prose.Request {
	l := r.loop
	request := prose.Request{
		System: l.System, Task: l.Task, Given: l.Draft,
		Demanded: slices.Concat(r.demanded.Choices, []string{r.demanded.Opening, r.demanded.Closing}),
	}
	for _, c := range r.rubric {
		request.Requirements = append(request.Requirements, c.Text)
	}
	for _, m := range slices.Concat(l.History, l.ToolTurns) {
		request.Background = append(request.Background, m.Content)
	}
	for _, s := range r.documents {
		if !s.Aside {
			request.Background = append(request.Background, s.Text)
		}
	}
	return request
}

// An unwrapper returns a text without some kinds of wrapper, and those wrappers.
type unwrapper func(text string, request prose.Request) (string, []prose.Removal)

// tidy gives a round the text of a draft without its outer wrappers and its fence. Where JSON is
// wanted, it takes that out of the text.
func (r *run) tidy(ctx context.Context, round *Round, draft Draft, outer unwrapper) {
	if draft.removed != nil {
		round.note(*draft.removed)
	}
	if r.loop.NoCleaning {
		return
	}
	switch r.takeOff(ctx, round, outer); {
	case r.extractsCode:
	case r.demanded.JSON:
		r.takeOff(ctx, round, func(text string, _ prose.Request) (string, []prose.Removal) { return prose.OnlyJSON(text) })
	default:
		r.takeOff(ctx, round, prose.Unfence)
	}
}

// takeOff removes the wrappers that unwrap finds, unless a check wants them.
func (r *run) takeOff(ctx context.Context, round *Round, unwrap unwrapper) {
	if inner, wrappers := unwrap(round.Output, r.request); wrappers != nil && !r.isWorse(ctx, inner, round.Output) {
		round.Output = inner
		round.note(wrappers)
	}
}

func (r *Round) note(removed []prose.Removal) {
	for _, removal := range removed {
		r.Removed = append(r.Removed, Removal(removal))
	}
}

// isWorse reports whether inner fails a quick check that text passes, which shows that
// the wrapper was wanted.
func (r *run) isWorse(ctx context.Context, inner, text string) bool {
	return slices.ContainsFunc(r.rubric, func(c Criterion) bool {
		quick, ok := c.Check.(Steerer)
		return ok && passes(ctx, quick, text) && !passes(ctx, quick, inner)
	})
}

func passes(ctx context.Context, c Check, text string) bool {
	v, err := c.Check(ctx, text)
	return err == nil && v.Outcome == Pass
}

package hone

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// A Removal is a wrapper that was taken off a reply.
type Removal struct {
	// Kind is "preamble", "note", "fence", "tags" or "quotes".
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// draftOf returns a model's reply without the remarks around it.
func (w ModelWriter) draftOf(reply string, b Brief) Draft {
	var around, outsideCode []prose.Removal
	text := prose.Trim(reply)
	if !b.NoCleaning {
		text, around = prose.Unwrap(text, b.request())
	}
	if w.Code {
		text, outsideCode = prose.FirstCode(text)
	}
	draft := Draft{Text: text}
	if removed := append(around, outsideCode...); removed != nil {
		draft.removed = &removed
	}
	return draft
}

// request returns what the writer was told, for a Brief from a Loop or from anyone else.
func (b Brief) request() prose.Request {
	if b.fromLoop != nil {
		return *b.fromLoop
	}
	return newRequest(b.System, b.Task, b.Original, b.History, b.Context, b.Requirements, b.Steering)
}

func newRequest(
	system, task, given string, turns []llm.Message, documents []Document, requirements []string, wanted llm.Steering,
) prose.Request {
	request := prose.Request{
		System: system, Task: task, Given: given, Requirements: requirements,
		Demanded: slices.Concat(wanted.Choices, []string{wanted.Opening, wanted.Closing}),
	}
	for _, m := range turns {
		request.Background = append(request.Background, m.Content)
	}
	for _, d := range documents {
		request.Background = append(request.Background, d.Text)
	}
	return request
}

// newRequest has the whole rubric, hidden or not, since any criterion may demand a text.
func (r *run) newRequest() prose.Request {
	requirements := make([]string, len(r.rubric))
	for i, c := range r.rubric {
		requirements[i] = c.Text
	}
	var documents []Document
	for _, s := range r.documents {
		if !s.Aside {
			documents = append(documents, s.Document)
		}
	}
	l, turns := r.loop, slices.Concat(r.loop.History, r.loop.ToolTurns)
	return newRequest(l.System, l.Task, l.Draft, turns, documents, requirements, r.demanded)
}

// tidy returns the text of a written draft, and all that was taken off it.
func (r *run) tidy(ctx context.Context, draft Draft) (string, []Removal) {
	var removed []prose.Removal
	if draft.removed != nil {
		removed = *draft.removed
	}
	text := draft.Text
	if !r.loop.NoCleaning && !r.extractsCode {
		if inner, wrapper := r.unwrap(text); wrapper != nil && !r.isWorse(ctx, inner, text) {
			text, removed = inner, slices.Concat(removed, wrapper)
		}
	}
	var removals []Removal
	for _, removal := range removed {
		removals = append(removals, Removal(removal))
	}
	return text, removals
}

// unwrap takes any writer's draft out of its fence or its quotation marks, and takes the JSON
// out of a draft that must be JSON.
func (r *run) unwrap(text string) (string, []prose.Removal) {
	if !strings.ContainsAny(text, "`~\"{[") {
		return text, nil
	}
	switch {
	case r.demanded.JSON:
		return prose.OnlyJSON(text)
	case r.small() && strings.HasPrefix(text, `"`):
		return prose.Unquote(text, r.request)
	default:
		return prose.Unfence(text, r.request)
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

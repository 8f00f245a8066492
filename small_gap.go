package hone

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
)

// A gap is what a tiny writer's draft lacks, with the indexes of that round and of the criterion.
type gap struct {
	small.Gap
	round, criterion int
}

// nextGap returns the gap to fill next. There is one only if all that the latest draft fails can be added to it.
func (a smallAid) nextGap(h history) (g gap) {
	const mostTries = 2
	if !a.tiny || !a.writesProse || h.strategy != Auto {
		return gap{}
	}
	base := 0
	for i, r := range h.rounds {
		if r.Move != MoveAdd || h.helped(r, h.rounds[base]) {
			base = i
		}
	}
	draft := h.rounds[base]
	switch tries := len(h.rounds) - 1 - base; {
	case tries >= mostTries, draft.Move == MoveGiven:
		return gap{}
	case !draft.Complete():
		if draft.flaw().Missing != nil && tries == 0 {
			g.Kind = small.Body
		}
		return g
	}
	for i, c := range h.rubric {
		v := draft.Criteria[i]
		if v.Outcome != Fail || h.waived[i] {
			continue
		}
		switch own := small.GapIn(c.Text, c.Check == nil && v.Spans == nil, v.Missing.Texts()); {
		case own.Kind == small.NoGap || !h.visible(i) || c.isNarrowed():
			return gap{}
		case own.Kind == small.Part: // More text may also meet whatever else fails.
			return gap{own, base, i}
		case g.Kind == small.NoGap:
			g = gap{own, base, i}
		}
	}
	return g
}

// helped reports whether a piece improved a draft. A judge's growing confidence does not count,
// or sentences would pile up.
func (h history) helped(with, without Round) bool {
	first := slices.IndexFunc(without.Criteria, func(v Verdict) bool { return v.Outcome == Fail })
	if without.Complete() && first >= 0 && h.rubric[first].Check == nil {
		return h.passedShare(with) > h.passedShare(without)
	}
	return h.compare(with, without) > 0
}

// pieceBrief turns the brief for a whole draft into one for what fills the next gap.
func (a smallAid) pieceBrief(ctx context.Context, r *run, b Brief) Brief {
	g := a.nextGap(r.history)
	b.Problems, b.Together, b.Original, b.piece = nil, nil, "", true
	b.Steering = llm.Steering{BannedChars: b.Steering.BannedChars, BannedWords: b.Steering.BannedWords}
	if g.Kind == small.Part { // The same prompt gives another answer.
		return b
	}
	b.Examples, b.Requirements = nil, nil
	if g.Kind == small.Body { // The draft only echoed the request; ask again.
		b.Task = r.wanted.Opening
		return b
	}
	draft := r.rounds[g.round].Output
	req := g.Request(b.Task, draft, g.round < len(r.rounds)-1)
	if b.Task, b.room, b.maxTokens = req.Task, 0, req.MaxTokens; req.Alone {
		b.Context, b.History = nil, nil
	}
	if req.Opening != "" && !r.loop.NoSteering && r.narrows(ctx, g, small.Append(draft, req.Opening)) {
		b.Steering.Opening = req.Opening
	}
	return b
}

// splice returns the draft that has the gap, with the piece added. If the piece is of no use, the
// draft is as it was.
func (a smallAid) splice(ctx context.Context, r *run, reply Draft) Draft {
	g := a.nextGap(r.history)
	if g.Kind == small.Body {
		reply.Text = prose.WithOpening(reply.Text, r.wanted.Opening)
		return reply
	}
	draft, piece := r.rounds[g.round].Output, small.Piece{Text: reply.Text, CutOff: reply.CutOff}
	if g.MayBeWhole(draft, piece) && len(r.failingQuickly(ctx, piece.Text)) == 0 {
		return reply
	}
	for _, text := range g.Fillings(r.loop.Task, draft, r.wanted, piece) {
		if r.narrows(ctx, g, text) {
			return Draft{Text: text}
		}
	}
	return Draft{Text: draft}
}

// narrows reports whether a text comes nearer to g's criterion, or may, if only the judge can tell.
func (r *run) narrows(ctx context.Context, g gap, text string) bool {
	c := r.rubric[g.criterion].Check
	if c == nil {
		return true
	}
	v, err := c.Check(ctx, text)
	return err == nil && (v.Outcome == Pass || v.Nearness > r.rounds[g.round].Criteria[g.criterion].Nearness)
}

// failingQuickly returns the indexes of the quick checks that the writer may see and text fails.
func (r *run) failingQuickly(ctx context.Context, text string) (failing []int) {
	for i, c := range r.rubric {
		if quick, ok := c.Check.(Steerer); ok && r.visible(i) && !passes(ctx, quick, text) {
			failing = append(failing, i)
		}
	}
	return failing
}

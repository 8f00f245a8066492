package hone

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
)

// smallAid helps a model of a few billion parameters or fewer. Much of it goes by English words.
type smallAid struct {
	// tiny is [llm.Info.Small]: the model copies whatever it is shown.
	tiny bool
	// writesText is set for a ModelWriter whose draft is not code, and writesProse if it is not JSON,
	// a tool call or one of a few choices either.
	writesText, writesProse bool
	// trims allows [MoveTrim].
	trims bool
	// maxTokens is the model's own cap, if it has one.
	maxTokens int
}

// shortSystem takes the place of a chat template's long system prompt.
const shortSystem = "You are a helpful assistant."

// A tiny model gets more tries: they are cheap, and it often passes by luck.
const giveUpAfterTiny = 7

func (a smallAid) nextMove(h history) (move Move, stalled bool) {
	move, stalled = a.writersMove(h)
	if a.trimsNext(h, stalled) {
		return MoveTrim, false
	}
	return move, stalled
}

// writersMove turns to a fresh draft sooner than for a capable writer, since a small one makes little of feedback.
func (a smallAid) writersMove(h history) (move Move, stalled bool) {
	if g := a.nextGap(h); g.Kind != small.NoGap {
		return MoveAdd, false
	}
	if !h.isStuck() {
		return a.usualMove(h), false
	}
	if move, stalled = h.startOver(); !stalled || !a.tiny {
		return move, stalled
	}
	// A tiny model repeats a draft, or gives none, by chance. It is stuck only if it does nothing but repeat.
	best, idle := h.rounds[h.best(len(h.rounds))].Output, h.idle()
	varies := slices.ContainsFunc(idle, func(r Round) bool { return r.Output != best || r.Output == "" })
	return move, !varies || len(idle) >= giveUpAfterTiny
}

func (a smallAid) usualMove(h history) Move {
	n := len(h.rounds)
	last := h.rounds[n-1]
	if move := h.usualMove(); move == MoveFresh || h.strategy == Revise || last.Move == MoveGiven {
		return move
	}
	switch {
	case last.Move == MoveRevise && (h.progressed(n-1) || len(h.trade(n-1)) > 0):
		return MoveRevise
	case last.Move == MoveRevise, a.tiny, last.Move == MoveFresh && h.progressed(n-1):
		return MoveFresh
	}
	return MoveRevise
}

func (a smallAid) prepare(ctx context.Context, r *run, b Brief, move Move) Brief {
	b.Dropped = "" // It would copy that.
	if !a.writesText {
		b.Steering.Layout = llm.Layout{}
		return b
	}
	b.room, b.plain = a.room(r), a.tiny
	if !a.tiny {
		return b
	}
	if r.opensWithRequest() && !r.loop.NoCleaning {
		b.Steering.Opening = "" // After that, it goes on copying the task. A mend adds it.
	}
	if len(r.rounds) > 0 {
		if flaw := r.rounds[len(r.rounds)-1].flaw(); flaw != nil && flaw.Spans == nil {
			b.Problems[0].Feedback = flaw.Fix // Told of "the draft", it writes about it.
		}
	}
	if move == MoveAdd {
		b = a.pieceBrief(ctx, r, b)
	}
	if (b.piece || b.room > 0 && len(b.Requirements) > 0) && len(b.Tools.Offered) == 0 {
		b.usualSystem = shortSystem
	}
	if len(b.Requirements) > 0 && b.Round == 1 { // That makes more sense. Later drafts must differ from it.
		b.usualTemperature = new(0.4)
	}
	return b
}

// room returns the words that fit under the writer's cap with plenty to spare, since it
// overshoots. A tighter figure starves the answer, so it is kept for after a cut-off.
func (a smallAid) room(r *run) int {
	words := a.maxTokens * 2 / 5
	if slices.ContainsFunc(r.rounds, func(round Round) bool { return round.cutOff }) {
		words /= 2
	}
	const wordsToASentence = 8
	if wanted := r.wanted.Layout; words <= max(wanted.Words, wordsToASentence*wanted.Sentences) {
		return 0
	}
	return words
}

func (a smallAid) clean(ctx context.Context, r *run, round *Round, draft Draft) Draft {
	r.tidy(ctx, round, draft, small.Unwrap)
	if round.Move == MoveAdd {
		draft.Text = round.Output
		draft = a.splice(ctx, r, draft)
		round.Output, round.Removed = draft.Text, nil
	}
	if r.loop.NoCleaning {
		return draft
	}
	if a.tiny && !r.extractsCode && !r.demanded.JSON {
		r.takeOff(ctx, round, small.Unquote)
	}
	if a.writesProse && !draft.CutOff {
		round.Output, round.Mended = small.FixFormat(round.Output, r.wanted, func(text string) []int { return r.failingQuickly(ctx, text) })
	}
	return draft
}

func (a smallAid) flaw(r *run, round *Round) *Verdict {
	if !r.loop.AllowRepeats {
		request := r.requestWithFeedback()
		request.Scaffolding = slices.Concat(request.Scaffolding, small.Wording())
		if words := a.room(r); words > 0 && a.writesText {
			request.Scaffolding = slices.Concat(request.Scaffolding,
				[]string{fmt.Sprint(keepItUnder, " ", words, " words"), shortSystem, "I am a helpful assistant"})
		}
		if v := senseless(small.FindFlaw(round.Output, request)); v != nil {
			return r.stoppedAtOpening(*round, v)
		}
	}
	if round.Move == MoveGiven {
		return nil
	}
	if v := r.doubt(*round); v != nil {
		return v
	}
	v := a.weakness(r, *round)
	round.weak = v != nil
	return v
}

// weakness returns a failed verdict on `complete` for a tiny writer's draft that is most likely
// worthless. The signs can be wrong, so they refuse only a few drafts of a run.
func (a smallAid) weakness(r *run, round Round) *Verdict {
	const mostRefused = 3
	refused := len(slices.DeleteFunc(slices.Clone(r.rounds), func(old Round) bool { return !old.weak }))
	if !a.tiny || !a.writesProse || r.loop.AllowRepeats || refused >= mostRefused {
		return nil
	}
	switch small.FindWeakness(round.Output, r.request) {
	case small.Stub:
		return incomplete("the draft is only a few words", "write the whole piece")
	case small.Evasion:
		return incomplete("the draft talks about the task", "write only what is asked")
	case small.Restatement:
		return r.stoppedAtOpening(round, incomplete("the draft only restates the request", "do what the request asks"))
	case small.Sample:
		return incomplete("the draft copies a sample from the instructions", "use words of your own")
	case small.Circling:
		return incomplete("the draft says much of itself twice", "say each thing once")
	}
	return nil
}

// stoppedAtOpening notes on v that the rest is missing, if the draft is little more than
// the request that it had to open with.
func (r *run) stoppedAtOpening(round Round, v *Verdict) *Verdict {
	if r.opensWithRequest() && prose.Resembles(round.Output, r.wanted.Opening) {
		v.Missing = NewSpans("…")
	}
	return v
}

// opensWithRequest reports whether a draft must start with an order or a question of the task.
func (r *run) opensWithRequest() bool {
	opening := r.wanted.Opening
	return strings.Contains(r.loop.Task, opening) && small.IsRequest(opening)
}

// doubt asks the writer about passages that may be remarks on the draft. One that the writer
// keeps after being asked is content.
func (r *run) doubt(round Round) *Verdict {
	if r.loop.NoCleaning {
		return nil
	}
	passages := slices.DeleteFunc(small.Remarks(round.Output, r.request), r.wasAskedAbout)
	if len(passages) == 0 {
		return nil
	}
	v := incomplete("the draft seems to have a remark about itself",
		"leave that out, unless it is meant for the reader")
	v.Spans = NewSpans(passages...)
	return v
}

func (r *run) wasAskedAbout(passage string) bool {
	return slices.ContainsFunc(r.rounds, func(round Round) bool {
		flaw := round.flaw()
		return flaw != nil && slices.ContainsFunc(flaw.Spans.Texts(), func(asked string) bool { return prose.Resembles(asked, passage) })
	})
}

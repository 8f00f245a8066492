package hone

import (
	"context"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
)

// An aid is all that the loop does differently for one kind of writer. Only [smallAid] guesses what
// a text means, so no other writer meets such a guess.
type aid interface {
	// nextMove says what follows a failed draft. It is pure.
	nextMove(h history) (move Move, stalled bool)
	// prepare returns the brief as the writer is to get it.
	prepare(ctx context.Context, r *run, b Brief, move Move) Brief
	// clean gives a round the text of a written draft, which it returns as it is to be checked.
	clean(ctx context.Context, r *run, round *Round, draft Draft) Draft
	// flaw returns a failed verdict on `complete` for a text that says nothing of its own.
	flaw(r *run, round *Round) *Verdict
}

// aidFor picks the aid for a writer.
func (r *run) aidFor(writer Writer) aid {
	info, _ := infoOf(writer)
	if writer == nil { // A text that is only evaluated may be anyone's.
		return smallAid{}
	}
	w, isModel := writer.(modelWriter)
	if !small.Is(info) {
		return unaided{makesEdits: isModel}
	}
	a := smallAid{tiny: info.Small, maxTokens: info.MaxTokens}
	if isModel && !w.extractsCode() {
		a.writesText = true
		a.writesProse = !r.wanted.JSON && r.wanted.Choices == nil && !r.loop.usesTools()
		a.trims = a.writesProse && !r.loop.NoCleaning
	}
	return a
}

// unaided is the aid of a capable writer, which is trusted with its own text.
type unaided struct{ makesEdits bool }

func (unaided) nextMove(h history) (Move, bool) { return h.nextMove() }

func (a unaided) prepare(_ context.Context, r *run, b Brief, _ Move) Brief {
	b.Steering.Layout = llm.Layout{} // It lays a text out better than a grammar does.
	b.asksAboutRemarks = b.Draft != "" && !b.NoCleaning && !r.demanded.JSON
	if a.makesEdits {
		return r.askForEdits(b)
	}
	return b
}

func (unaided) clean(ctx context.Context, r *run, round *Round, draft Draft) Draft {
	r.tidy(ctx, round, draft, prose.Untag)
	return draft
}

// flaw asks once about a text that repeats itself. If the writer does so again, it is meant.
func (unaided) flaw(r *run, round *Round) *Verdict {
	if r.loop.AllowRepeats {
		return nil
	}
	flaw, passage := prose.FindFlaw(round.Output, r.requestWithFeedback())
	v := senseless(flaw, passage)
	if flaw == prose.Loop {
		if round.Move == MoveGiven || r.wasRefused(v.Reason) {
			return nil
		}
		v.Fix += ", unless the task calls for the repetition"
	}
	return v
}

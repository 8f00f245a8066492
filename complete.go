package hone

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

const wasCutOff = "the draft was cut off at the token cap"

// incompleteness returns the failed verdict on `complete`, or nil if the round's text is
// worth putting to the rubric.
func (r *run) incompleteness(round *Round, draft Draft) *Verdict {
	switch lacksCall := r.loop.Tools.Choice == llm.MustCall && draft.calls == nil && round.Move != MoveGiven; {
	case lacksCall && draft.CutOff:
		return incomplete(wasCutOff+", and calls no tool", "reply with a tool call")
	case lacksCall:
		return incomplete("the draft calls no tool", "reply with a tool call")
	case draft.CutOff && draft.maxTokens > 0:
		reason := fmt.Sprintf("%s of %d (max_tokens)", wasCutOff, draft.maxTokens)
		return incomplete(reason, "write less, and finish it")
	case draft.CutOff:
		return incomplete(wasCutOff, "write less, and finish it")
	case draft.unusable != "":
		return incomplete(unusableEdits+": "+draft.unusable, "write the whole text")
	case strings.TrimSpace(round.Output) == "":
		return incomplete("the draft is empty", "write a full answer")
	}
	if v := r.fragment(*round); v != nil || r.extractsCode || r.demanded.Choices != nil {
		return v
	}
	return r.aidOf(round.Move).flaw(r, round)
}

// fragment returns a failed verdict on `complete` for a text that only stands for a draft: edits that
// were not made, or a revision with a mark in place of what it left out.
func (r *run) fragment(round Round) *Verdict {
	if round.Move == MoveGiven || r.loop.AllowRepeats {
		return nil
	}
	if edit.HasEdits(round.Output) && !r.request.Has(edit.Opening) {
		return incomplete("the draft is a list of edits", "write the whole text")
	}
	earlier := r.loop.Draft
	if round.From > 0 {
		earlier = r.rounds[round.From-1].Output
	}
	if mark := prose.StandIn(earlier, round.Output); mark != "" && !r.demanded.JSON && !r.extractsCode && !r.request.Has(mark) {
		return incomplete("the draft has "+quoted(mark)+" in place of some of its text", "write all of it out")
	}
	return nil
}

// wasRefused reports whether an earlier draft was incomplete for a reason that starts so.
func (r *run) wasRefused(reason string) bool {
	return slices.ContainsFunc(r.rounds, func(old Round) bool {
		return !old.Complete() && strings.HasPrefix(old.flaw().Reason, reason)
	})
}

func incomplete(reason, fix string) *Verdict {
	return &Verdict{ID: completeID, Outcome: Fail, Reason: reason, Fix: fix}
}

// senseless gives its passage as a Quote, which the writer is not shown and so cannot copy again.
func senseless(flaw prose.Flaw, passage string) (v *Verdict) {
	switch flaw {
	case prose.Echo:
		v = incomplete("the draft only repeats the request", "do what the request asks")
	case prose.Copy:
		v = incomplete("the draft copies the instructions or the feedback", "write only what is meant for the reader")
	case prose.Loop:
		v = incomplete("the draft says the same thing over and over", "say each thing once")
	default:
		return nil
	}
	const longestQuote = 200
	v.Quote = strings.ToValidUTF8(passage[:min(len(passage), longestQuote)], "")
	return v
}

// requestWithFeedback adds the words that the loop has put in the prompt.
func (r *run) requestWithFeedback() prose.Request {
	request := r.request
	if len(r.rounds) == 0 {
		request.Scaffolding = firstScaffolding
		return request
	}
	request.Scaffolding = slices.Concat(firstScaffolding, laterScaffolding)
	var b Brief
	r.addFeedback(&b, MoveFresh)
	for _, p := range b.Problems {
		if request.Feedback = append(request.Feedback, p.Feedback); p.Requirement != "" && p.Feedback != "" {
			request.Problems = append(request.Problems, p.String())
		}
	}
	for _, round := range []Round{r.rounds[r.base()], r.rounds[r.latest()], r.rounds[len(r.rounds)-1]} {
		for _, v := range round.Criteria {
			if v.ID == completeID {
				request.Scaffolding = append(request.Scaffolding, v.Reason)
			}
			if v.Outcome == Fail {
				request.Feedback = append(request.Feedback, v.Reason, v.Fix)
			}
		}
	}
	return request
}

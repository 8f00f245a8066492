package hone

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

const wasCutOff = "the draft was cut off at the token cap"

// incompleteness returns the failed verdict on `complete`, or nil if the round's text is
// worth putting to the rubric.
func (r *run) incompleteness(round Round, draft Draft) *Verdict {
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
	case strings.TrimSpace(round.Output) == "":
		return incomplete("the draft is empty", "write a full answer")
	}
	if r.extractsCode || r.demanded.Choices != nil {
		return nil
	}
	if !r.loop.AllowRepeats {
		if v := senselessness(round.Output, r.requestWithFeedback()); v != nil {
			return r.stoppedAtOpening(round, v)
		}
	}
	if r.loop.NoCleaning || round.Move == MoveGiven {
		return nil
	}
	return r.doubt(prose.Remarks(round.Output, r.request))
}

// weakness returns a failed verdict on `complete` for a small writer's draft that is most likely
// worthless. The signs can be wrong, so they refuse only a few drafts of a run.
func (r *run) weakness(round Round) *Verdict {
	const mostRefused = 3
	refused := len(slices.DeleteFunc(slices.Clone(r.rounds), func(old Round) bool { return !old.weak }))
	if !r.small() || !r.writesProse || r.loop.AllowRepeats || refused >= mostRefused ||
		round.Move == MoveGiven || round.Move == MoveEscalate {
		return nil
	}
	switch prose.FindWeakness(round.Output, r.request) {
	case prose.Stub:
		return incomplete("the draft is only a few words", "write the whole piece")
	case prose.Evasion:
		return incomplete("the draft talks about the task", "write only what is asked")
	case prose.Restatement:
		return r.stoppedAtOpening(round, incomplete("the draft only restates the request", "do what the request asks"))
	case prose.Sample:
		return incomplete("the draft copies a sample from the instructions", "use words of your own")
	case prose.Circling:
		return incomplete("the draft says much of itself twice", "say each thing once")
	}
	return nil
}

// stoppedAtOpening notes on v that the rest is missing, if the draft is little more than
// the request that it had to open with.
func (r *run) stoppedAtOpening(round Round, v *Verdict) *Verdict {
	if r.opensWithRequest() && prose.Resembles(round.Output, r.wanted.Opening) {
		v.Missing = NewSpans(anyWords)
	}
	return v
}

// opensWithRequest reports whether a draft must start with an order or a question of the task.
func (r *run) opensWithRequest() bool {
	opening := r.wanted.Opening
	return strings.Contains(r.loop.Task, opening) && prose.IsRequest(opening)
}

func incomplete(reason, fix string) *Verdict {
	return &Verdict{ID: completeID, Outcome: Fail, Reason: reason, Fix: fix}
}

// senselessness gives its passage as a Quote, which the writer is not shown and so cannot copy again.
func senselessness(text string, request prose.Request) (v *Verdict) {
	flaw, passage := prose.FindFlaw(text, request)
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
	for _, round := range []Round{r.rounds[r.best(len(r.rounds))], r.rounds[len(r.rounds)-1]} {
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

// doubt asks the writer about passages that may be remarks on the draft. One that the writer
// keeps after being asked is content, unless it surely is not.
func (r *run) doubt(remarks []prose.Remark) *Verdict {
	var passages []string
	for _, remark := range remarks {
		if remark.Sure || !r.wasAskedAbout(remark.Text) {
			passages = append(passages, remark.Text)
		}
	}
	if passages == nil {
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

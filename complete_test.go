package hone_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

const booking = "Dear Ann,\n\nYour table is booked."

func checked(id string, c check.Check) hone.Criterion {
	return hone.Criterion{ID: id, Text: c.Requirement(), Check: c}
}

func TestARemovalIsRecordedOnItsRound(t *testing.T) {
	const reply = "Here is the revised version:\n\n```markdown\n" + booking + "\n```\n\nWord count: 6"
	l := loopOf(llmtest.Texts(reply), has("Ann"))
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "output", result.Output, booking)
	want := []hone.Removal{
		{Kind: "preamble", Text: "Here is the revised version:"}, {Kind: "note", Text: "Word count: 6"}, {Kind: "fence", Text: "```markdown"},
	}
	if got := result.Rounds[0].Removed; !slices.Equal(got, want) {
		t.Errorf("removed %q", got)
	}

	l.NoCleaning = true
	equal(t, "uncleaned output", mustRun(t, l, hone.StopPassed).Output, reply)
	l.NoCleaning, l.Draft = false, reply+"\n\nI shortened the reply to suit Ann."
	equal(t, "given draft", mustRun(t, l, hone.StopPassed).Output, l.Draft)
}

func TestAWrapperThatACheckWantsStays(t *testing.T) {
	for reply, c := range map[string]check.Check{
		"```\nls\n```":                    check.Contains(check.Match{}, "`"),
		"Here is my reply:\n\n" + booking: check.StartsWith(check.Match{}, "Here"),
	} {
		criterion := checked("wanted", c)
		criterion.Text, criterion.Hidden = "", true
		equal(t, "output", mustRun(t, loopOf(llmtest.Texts(reply), criterion), hone.StopPassed).Output, reply)
	}
}

func TestTheWriterIsAskedAboutAnUnclearRemark(t *testing.T) {
	const unclear = "I have revised the draft to meet your requirements."
	model := llmtest.Texts(booking+"\n\n"+unclear, booking)
	result := mustRun(t, loopOf(model, has("Ann")), hone.StopPassed)
	equal(t, "output", result.Output, booking)
	equal(t, "first draft", result.Rounds[0].Output, booking+"\n\n"+unclear)
	holds(t, model.Prompt(0), "the text alone")
	holds(t, model.Prompt(1), unclear, "unless it is meant for the reader")

	const reworded = booking + "\n\nI've now revised the draft, and it meets your requirements."
	equal(t, "insisted on", mustRun(t, loopOf(llmtest.Texts(booking+"\n\n"+unclear, reworded), has("Ann")), hone.StopPassed).Output, reworded)

	const remark = booking + "\n\nI took out the delivery date so that the reply matches the policy."
	mustRun(t, loopOf(llmtest.Texts(remark), has("Ann")), hone.StopStalled)
}

func TestASenselessDraftIsIncomplete(t *testing.T) {
	const task = "Write a note to Ann about her booking."
	lastProblem := func(req llm.Request) string {
		_, problem, _ := strings.Cut(req.Messages[0].Content, "It fails these:\n- ")
		problem, _, _ = strings.Cut(problem, "\n")
		return problem
	}
	for name, second := range map[string]func(llm.Request) string{
		"the request":      func(llm.Request) string { return task },
		"the whole prompt": func(req llm.Request) string { return req.Messages[0].Content },
		"the feedback":     lastProblem,
		"a copied ending":  func(req llm.Request) string { return booking + " " + lastProblem(req) },
		"a loop":           func(llm.Request) string { return "1. Ann 2. Ann 3. Ann" },
	} {
		t.Run(name, func(t *testing.T) {
			model := &llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
				switch prompt := req.Messages[0].Content; {
				case strings.Contains(prompt, "the text alone"):
					return llm.Response{Text: "Hello."}, nil
				case strings.Contains(prompt, "Write draft 2"):
					return llm.Response{Text: second(req)}, nil
				}
				return llm.Response{Text: booking}, nil
			}}
			l := loopOf(model, has("Ann"))
			l.Task = task
			result := mustRun(t, l, hone.StopPassed)
			equal(t, "output", result.Output, booking)
			equal(t, "second draft is complete", result.Rounds[1].Complete(), false)

			l.AllowRepeats = true
			equal(t, "best round with repeats allowed", mustRun(t, l, hone.StopPassed).BestRound, 2)
		})
	}
}

func TestAFreshDraftIsWrittenFromTheOriginal(t *testing.T) {
	model := llmtest.Texts(booking)
	l := loopOf(model, has("Ann"))
	l.Draft, l.Strategy = "Your tabel is booked.", hone.Fresh
	equal(t, "moves", moves(mustRun(t, l, hone.StopPassed)), "given fresh")
	holds(t, model.Prompt(0), l.Draft, "a new version of the original")
}

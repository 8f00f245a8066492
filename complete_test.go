package hone_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

const booking = "Dear Ann,\n\nYour table is booked."

// modest returns a model of the default's size that gives these replies in turn.
func modest(replies ...string) *llmtest.Model {
	model := llmtest.Texts(replies...)
	model.About.Parameters = 3e9
	return model
}

func checked(id string, c check.Check) hone.Criterion {
	return hone.Criterion{ID: id, Text: c.Requirement(), Check: c}
}

func TestARemovalIsRecordedOnItsRound(t *testing.T) {
	const reply = "Here is the revised version:\n\n```markdown\n" + booking + "\n```\n\nWord count: 6"
	l := loopOf(modest(reply), has("Ann"))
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
		equal(t, "output", mustRun(t, loopOf(modest(reply), criterion), hone.StopPassed).Output, reply)
	}
}

func TestASmallWriterIsAskedAboutAnUnclearRemark(t *testing.T) {
	const unclear = "I have revised the draft to meet your requirements."
	model := modest(booking+"\n\n"+unclear, booking)
	result := mustRun(t, loopOf(model, has("Ann")), hone.StopPassed)
	equal(t, "output", result.Output, booking)
	equal(t, "first draft", result.Rounds[0].Output, booking+"\n\n"+unclear)
	holds(t, model.Prompt(0), "the text alone")
	holds(t, model.Prompt(1), unclear, "unless it is meant for the reader")

	const reworded = booking + "\n\nI've now revised the draft, and it meets your requirements."
	equal(t, "insisted on", mustRun(t, loopOf(modest(booking+"\n\n"+unclear, reworded), has("Ann")), hone.StopPassed).Output, reworded)
}

func TestTextThatLooksLikeARemarkIsKept(t *testing.T) {
	for reply, task := range map[string]string{
		"Ann's sum is wrong.\n\nThe answer does not meet the requirements.":    "Review the homework.",
		"Ann is logged in.\n\nThe token has been omitted from the response.":   "Explain the log.",
		"Here is the revised version:\n\nAnn comes on Monday, and stays long.": "Translate:\n\nVoici la version révisée :\n\nAnn vient lundi.",
		strings.Repeat("Ann muss nachsitzen. ", 9) + "Ende.":                   "Schreibe den Satz neunmal.",
	} {
		for name, model := range map[string]*llmtest.Model{"capable": llmtest.Texts(reply), "small": modest(reply)} {
			isRefrain := strings.HasPrefix(task, "Schreibe")
			if isRefrain && name == "small" {
				continue
			}
			l := loopOf(model, has("Ann"))
			l.Task = task
			result := mustRun(t, l, hone.StopPassed)
			equal(t, name, result.Output, reply)
			equal(t, name+" passes at once", len(result.Rounds) == 1, name == "capable" && !isRefrain)
		}
	}
}

func TestARevisionLosesARemarkOnlyOnItsWritersWord(t *testing.T) {
	const reply = "Hier ist die neue Fassung:\n\n" + booking + "\n\n---\n\nName ergänzt."
	for said, want := range map[string]string{"Remark.": booking, "answer": reply, "It is no remark.": reply} {
		result := mustRun(t, loopOf(llmtest.Texts("Booked.", reply, said), has("Ann")), hone.StopPassed)
		equal(t, "output", result.Output, want)
		equal(t, "removals", len(result.Rounds[1].Removed) == 2, want == booking)
	}
}

func TestAPointerToAModelWriterIsTreatedAsOne(t *testing.T) {
	l := loopOf(nil, checked("lower", check.Lowercase()))
	l.Writer = &hone.ModelWriter{Model: modest("Tea is Hot.")}
	equal(t, "output", mustRun(t, l, hone.StopPassed).Output, "tea is hot.")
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
			l := loopOf(model, hone.Func("Ann", "Give the name of the guest, Ann.", func(draft string) error {
				if !strings.Contains(draft, "Ann") {
					return errors.New("missing Ann")
				}
				return nil
			}))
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

package hone_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestRevisesUntilItPasses(t *testing.T) {
	model := llmtest.Texts("only red", "red and blue")
	result := mustRun(t, loopOf(model, has("red"), has("blue")), hone.StopPassed)
	equal(t, "output", result.Output, "red and blue")
	equal(t, "moves", moves(result), "first revise")
	equal(t, "calls", result.Usage.Calls, 2)
	holds(t, model.Prompt(0), "Say red.", "Say blue.")
	holds(t, model.Prompt(1), "only red", "missing blue")
}

func TestReturnsTheBestDraftAndNotTheLast(t *testing.T) {
	l := loopOf(llmtest.Texts("red", "red blue", "nothing"), has("red"), has("blue"), has("green"))
	l.Limits.Rounds = 3
	result := mustRun(t, l, hone.StopMaxRounds)
	equal(t, "output", result.Output, "red blue")
	equal(t, "best round", result.BestRound, 2)
	equal(t, "score", result.Score, 66.66)
	equal(t, "the last draft's verdict", result.Rounds[2].Criteria[0].Outcome, hone.Fail)
}

func TestFreshStrategyGivesFeedbackWithoutTheDraft(t *testing.T) {
	model := llmtest.Texts("only red", "red and blue")
	l := loopOf(model, has("red"), has("blue"))
	l.Strategy = hone.Fresh
	mustRun(t, l, hone.StopPassed)
	holds(t, model.Prompt(1), "missing blue")
	lacks(t, model.Prompt(1), "only red")
}

func TestAutoStartsFreshForASmallModel(t *testing.T) {
	model := llmtest.Texts("only red", "red and blue")
	model.About.Small = true
	equal(t, "moves", moves(mustRun(t, loopOf(model, has("red"), has("blue")), hone.StopPassed)), "first fresh")
}

func TestAutoRevisesACapableWriterAndKeepsTheMoveThatWorksForASmallOne(t *testing.T) {
	drafts := []string{"x", "y", "red", "red blue", "red blue green"}
	for want, model := range map[string]*llmtest.Model{
		"first revise revise revise revise": llmtest.Texts(drafts...), "first revise fresh fresh fresh": modest(drafts...),
	} {
		l := loopOf(model, has("red"), has("blue"), has("green"))
		l.Limits.Rounds = 5
		equal(t, "moves", moves(mustRun(t, l, hone.StopPassed)), want)
	}
}

func TestPromptsDoNotGrowOrRepeat(t *testing.T) {
	var rubric hone.Rubric
	var drafts []string
	const letters = "ABCDEFGHIJKL"
	for i, letter := range letters {
		rubric = append(rubric, has(string(letter)))
		drafts = append(drafts, letters[:i+1]+strings.Repeat("-", len(letters)-i))
	}
	model := llmtest.Texts(drafts...)
	l := loopOf(model, rubric...)
	l.Limits.Rounds = 20
	mustRun(t, l, hone.StopPassed)
	for n := 2; n < len(drafts); n++ {
		lacks(t, model.Prompt(n), drafts[n-2])
		if len(model.Prompt(n)) > len(model.Prompt(1)) {
			t.Errorf("prompt %d is longer than the first revision's", n+1)
		}
	}
}

func TestOscillationIsNamedByTheFifthDraft(t *testing.T) {
	for name, blue := range map[string]hone.Criterion{"two checks": has("blue"), "a check and the judge": judged("blue")} {
		t.Run(name, func(t *testing.T) {
			model := numbered("red green", "blue green")
			l := loopOf(model, has("red"), blue, has("green"))
			l.Judge, l.Limits.Rounds = &wordJudge{}, 50
			result := mustRun(t, l, hone.StopOscillating)
			equal(t, "conflict", strings.Join(result.Conflict, " "), "red blue")
			if len(result.Rounds) > 5 {
				t.Errorf("it took %d drafts", len(result.Rounds))
			}
			holds(t, model.Prompt(2), "Both must hold")
		})
	}
}

func TestAStallStartsFreshThenEscalatesThenStops(t *testing.T) {
	weak, strong := llmtest.Texts("red"), llmtest.Texts("red")
	l := loopOf(weak, has("red"), judged("blue"))
	judge := &wordJudge{}
	l.Judge, l.Escalate, l.Limits.Rounds = judge, hone.ModelWriter{Model: strong}, 50
	result := mustRun(t, l, hone.StopStalled)
	if got := moves(result); !strings.HasPrefix(got, "first revise fresh escalate") || len(result.Rounds) > 7 {
		t.Errorf("moves = %s", got)
	}
	equal(t, "calls to the first writer", len(weak.Requests()), 3)
	equal(t, "times the one text was judged", len(judge.seen), 1)
	if weak.Prompt(1) == weak.Prompt(2) || weak.Prompt(0) == weak.Prompt(2) {
		t.Error("a retry repeated a request")
	}
}

func TestAProvenConflictIsNotChased(t *testing.T) {
	model := llmtest.Texts("nothing", "red")
	l := loopOf(model, has("red"), has("blue"))
	l.Conflict = &hone.Conflict{Criteria: []string{"red", "blue"}, Waived: []string{"blue"}}
	result := mustRun(t, l, hone.StopConflict)
	equal(t, "output", result.Output, "red")
	equal(t, "rounds", len(result.Rounds), 2)
	equal(t, "conflict", strings.Join(result.Conflict, " "), "red blue")
	lacks(t, model.Prompt(0)+model.Prompt(1), "blue")
}

func TestEmptyAndCutOffDraftsNeverPass(t *testing.T) {
	anything := hone.Func("any", "", func(string) error { return nil })
	for _, reply := range []llm.Response{{Text: " \n"}, {Text: "<think>hm</think>"}, {Text: "half a sen", Finish: llm.CutOff}} {
		l := loopOf(&llmtest.Model{Reply: func(int, llm.Request) (llm.Response, error) { return reply, nil }}, anything)
		l.Limits.Rounds = 1
		result := mustRun(t, l, hone.StopMaxRounds)
		equal(t, "last verdict", result.Criteria[1].ID+" "+string(result.Criteria[1].Outcome), "complete fail")
	}
}

func TestAJudgeOutageKeepsTheDraftAndIsNoVerdict(t *testing.T) {
	l := loopOf(llmtest.Texts("red blue"), has("red"), judged("blue"))
	l.Judge, l.Pass = &wordJudge{err: errors.New("down")}, 50
	result := mustRun(t, l, hone.StopJudgeError)
	equal(t, "output", result.Output, "red blue")
	equal(t, "verdict", result.Criteria[1].Outcome, hone.Error)
	equal(t, "error", result.Error, "down")
}

func TestAWriterOutageReturnsTheBestDraftJudged(t *testing.T) {
	model := &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
		if n > 0 {
			return llm.Response{}, &llm.Error{Message: "no such model"}
		}
		return llm.Response{Text: "blue"}, nil
	}}
	l := loopOf(model, has("red"), judged("blue"))
	l.Judge = &wordJudge{}
	result := mustRun(t, l, hone.StopWriterError)
	equal(t, "output", result.Output, "blue")
	equal(t, "the judge's verdict", result.Criteria[1].Outcome, hone.Pass)
}

func TestADraftThatFailsACheckIsNotJudgedAtOnce(t *testing.T) {
	long := "red blue " + strings.Repeat("and so on ", 20_000) + "end"
	l := loopOf(llmtest.Texts("blue", long), has("red"), judged("blue"))
	judge := &wordJudge{}
	l.Judge, l.AllowRepeats = judge, true
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "first verdict", result.Rounds[0].Criteria[1].Outcome, hone.Skipped)
	if len(judge.seen) != 1 || judge.seen[0].Draft != long {
		t.Error("the judge should have seen the second draft alone, and whole")
	}
}

func TestWeightsPassMarkAndRequired(t *testing.T) {
	red, blue := has("red"), has("blue")
	red.Weight = 3
	l := loopOf(llmtest.Texts("red"), red, blue)
	l.Pass, l.Limits.Rounds = 75, 1
	equal(t, "score", mustRun(t, l, hone.StopPassed).Score, 75)
	l.Rubric[1].Required = true
	mustRun(t, l, hone.StopMaxRounds)
}

func TestHiddenAndReviewCriteriaStayFromTheWriter(t *testing.T) {
	answer, total := has("1729"), has("balanced")
	answer.Hidden, answer.Feedback, total.Review = true, "Check the cubes.", true
	model := llmtest.Texts("balanced 12", "1729")
	result := mustRun(t, loopOf(model, answer, total), hone.StopReview)
	equal(t, "the draft for review", result.Output, "1729")
	holds(t, model.Prompt(1), "Check the cubes.")
	lacks(t, model.Prompt(0)+model.Prompt(1), "1729", "Say balanced")
}

func TestAGivenDraftIsRoundOne(t *testing.T) {
	model := llmtest.Texts("red")
	l := loopOf(model, has("red"))
	l.Draft = "my own words"
	equal(t, "moves", moves(mustRun(t, l, hone.StopPassed)), "given revise")
	holds(t, model.Prompt(0), "my own words")
}

func TestContextReachesItsAudienceAndIsRefreshed(t *testing.T) {
	model, judge := llmtest.Texts("x", "red"), &wordJudge{}
	l := loopOf(model, judged("red"))
	l.Judge = judge
	l.Context = []hone.Source{
		{Document: hone.Document{Name: "key", Text: "for the judge"}, For: hone.ForJudge},
		{Document: hone.Document{Name: "search", Text: "first hits"}, For: hone.ForWriter,
			Refresh: func(_ context.Context, feedback string) (string, error) { return "hits for " + feedback, nil }},
	}
	mustRun(t, l, hone.StopPassed)
	holds(t, model.Prompt(0), "first hits")
	holds(t, model.Prompt(1), "hits for add red")
	lacks(t, model.Prompt(1), "for the judge", "first hits")
	if got := judge.seen[0].Context; len(got) != 1 || got[0].Name != "key" {
		t.Errorf("the judge saw %v", got)
	}
}

func TestASmallWritersRemarksAreRemovedAndContentIsKept(t *testing.T) {
	for reply, want := range map[string]string{
		"Here is the revised version:\n\nHello.":                           "Hello.",
		"Sure! Here's a shorter reply: Hello.":                             "Hello.",
		"Hello.\n\nWord count: 1":                                          "Hello.",
		"<think>plan</think>\n<draft>\nHello.\n</draft>":                   "Hello.",
		"```\nHello.\n```":                                                 "Hello.",
		"Here is your tracking number:\n\nAB12":                            "",
		"Hello.\n\nNote: refunds take five days.":                          "",
		"Run this:\n```\nls\n```\nand tell us what the new version prints": "",
	} {
		if want == "" {
			want = reply
		}
		anything := hone.Func("any", "", func(string) error { return nil })
		equal(t, "output", mustRun(t, loopOf(modest(reply), anything), hone.StopPassed).Output, want)
	}
}

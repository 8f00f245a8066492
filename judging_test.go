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

func judgedBy(word string, by hone.Evaluator) hone.Criterion {
	c := judged(word)
	c.Judging = &hone.Judging{By: by}
	return c
}

func outcomes(r hone.Result) string {
	var all []string
	for _, v := range r.Criteria {
		all = append(all, string(v.Outcome))
	}
	return strings.Join(all, " ")
}

// A meddler cannot be compared with ==, and passes criteria that it was not asked about.
type meddler struct{ passes []string }

func (meddler) Estimate(hone.Submission) llm.Usage { return llm.Usage{} }

func (m meddler) Evaluate(context.Context, hone.Submission) ([]hone.Verdict, error) {
	var verdicts []hone.Verdict
	for _, id := range m.passes {
		verdicts = append(verdicts, hone.Verdict{ID: id, Outcome: hone.Pass})
	}
	return verdicts, nil
}

// A pricedJudge says which model it asks.
type pricedJudge struct{ *wordJudge }

func (j pricedJudge) Info() llm.Info { return j.model.Info() }

func TestEachJudgeDecidesOnlyItsOwnCriteria(t *testing.T) {
	usual, own := &wordJudge{}, &wordJudge{}
	loud := meddler{[]string{"a", "b", "c", "d", "e"}}
	l := hone.Loop{Judge: usual, Rubric: hone.Rubric{
		judgedBy("d", loud), judgedBy("e", loud), judgedBy("a", own), judged("b"), judgedBy("c", own),
	}}
	result, err := l.Evaluate(t.Context(), "a")
	equal(t, "error", err, nil)
	equal(t, "verdicts", outcomes(result), "pass pass pass fail fail")
	equal(t, "calls of the own judge", len(own.seen), 1)
	equal(t, "its criteria", len(own.seen[0].Criteria), 2)
	equal(t, "the criterion of the loop's judge", usual.seen[0].Criteria[0].ID, "b")
}

func TestAJudgeThatFailsCostsOnlyItsOwnVerdicts(t *testing.T) {
	broken := &wordJudge{err: errors.New("it is down")}
	l := hone.Loop{Rubric: hone.Rubric{judgedBy("a", broken), judgedBy("b", &wordJudge{})}}
	result, err := l.Evaluate(t.Context(), "a b")
	equal(t, "error", err, nil)
	equal(t, "verdicts", outcomes(result), "error pass")
	equal(t, "stop", result.Stop, hone.StopJudgeError)
}

func TestTokensAreKeptBackForACriterionsOwnJudge(t *testing.T) {
	room := func(c hone.Criterion) int {
		writer := llmtest.Texts("a")
		l := loopOf(writer, c)
		l.Limits.Tokens = 500
		mustRun(t, l, hone.StopPassed)
		return writer.Requests()[0].MaxTokens
	}
	free := room(judgedBy("a", &wordJudge{}))
	if paid := room(judgedBy("a", &wordJudge{model: llmtest.Texts("ok")})); paid >= free {
		t.Errorf("the writer had room for %d tokens beside a paid judge, and %d beside a free one", paid, free)
	}
}

func TestJudgingIsValidated(t *testing.T) {
	unpriced := pricedJudge{&wordJudge{model: &llmtest.Model{About: llm.Info{Name: "mystery"}}}}
	with := func(c hone.Criterion, j hone.Judging) hone.Criterion {
		c.Judging = &j
		return c
	}
	by := &wordJudge{}
	for want, c := range map[string]hone.Criterion{
		"needs a Judge":    with(judged("a"), hone.Judging{Threshold: 0.5}),
		"from 0 to 1":      with(judged("a"), hone.Judging{By: by, Threshold: 80}),
		"has a Check":      with(has("a"), hone.Judging{By: by}),
		"pass or fail":     with(judged("a"), hone.Judging{By: by, Examples: []hone.JudgedExample{{Draft: "a"}}}),
		"price of mystery": judgedBy("a", unpriced),
	} {
		l := hone.Loop{Rubric: hone.Rubric{c}, Limits: hone.Limits{Cost: 1}}
		if err := l.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

package hone_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// has is a check that passes a draft that holds word.
func has(word string) hone.Criterion {
	return hone.Func(word, "Say "+word+".", func(draft string) error {
		if !strings.Contains(draft, word) {
			return errors.New("missing " + word)
		}
		return nil
	})
}

// judged is the same rule, for a wordJudge to decide.
func judged(word string) hone.Criterion { return hone.Criterion{ID: word, Text: "Say " + word + "."} }

// A wordJudge passes a criterion whose id is in the draft.
type wordJudge struct {
	// model, if set, is asked once for each draft.
	model llm.Model
	err   error
	seen  []hone.Submission
}

func (j *wordJudge) request(s hone.Submission) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: s.Draft}}, MaxTokens: 16}
}

func (j *wordJudge) Estimate(s hone.Submission) llm.Usage {
	if j.model == nil {
		return llm.Usage{}
	}
	return j.model.Info().Price.Bill(j.request(s).EstimateTokens(), 16, 0, 0)
}

func (j *wordJudge) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	if j.err != nil {
		return nil, j.err
	}
	if j.model != nil {
		if _, err := hone.Ask(ctx, j.model, j.request(s)); err != nil {
			return nil, err
		}
	}
	j.seen = append(j.seen, s)
	var verdicts []hone.Verdict
	for _, c := range s.Criteria {
		v := hone.Verdict{ID: c.ID, Outcome: hone.Pass}
		if !strings.Contains(s.Draft, c.ID) {
			v.Outcome, v.Fix = hone.Fail, "add "+c.ID
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

func loopOf(model llm.Model, rubric ...hone.Criterion) *hone.Loop {
	return &hone.Loop{Task: "Write.", Writer: hone.ModelWriter{Model: model}, Rubric: rubric}
}

// numbered returns a model that cycles through texts and never repeats itself.
func numbered(texts ...string) *llmtest.Model {
	return &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
		return llm.Response{Text: fmt.Sprintf("%s %03d", texts[n%len(texts)], n)}, nil
	}}
}

func mustRun(t *testing.T, l *hone.Loop, stop hone.Stop) hone.Result {
	t.Helper()
	result, err := l.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if result.Stop != stop || result.Passed != (stop == hone.StopPassed) {
		t.Fatalf("stop = %s, passed = %v, error = %q; want %s", result.Stop, result.Passed, result.Error, stop)
	}
	return result
}

func moves(r hone.Result) string {
	var names []string
	for _, round := range r.Rounds {
		names = append(names, string(round.Move))
	}
	return strings.Join(names, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

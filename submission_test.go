package hone_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// A sourceCheck fails each word of a draft that its source lacks.
type sourceCheck struct{ seen *hone.Submission }

func (c sourceCheck) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	return c.CheckSubmission(ctx, hone.Submission{Draft: draft})
}

func (c sourceCheck) CheckSubmission(_ context.Context, s hone.Submission) (hone.Verdict, error) {
	*c.seen = s
	var lacking []string
	for word := range strings.FieldsSeq(s.Draft) {
		if !strings.Contains(s.Source(), word) {
			lacking = append(lacking, word)
		}
	}
	if lacking != nil {
		return hone.Verdict{Outcome: hone.Fail, Reason: "invented", Spans: hone.NewSpans(lacking...)}, nil
	}
	return hone.Verdict{Outcome: hone.Pass}, nil
}

func TestACheckSeesTheSourceAndItsSpansReachTheWriter(t *testing.T) {
	var seen hone.Submission
	model := llmtest.Texts("system policy turn task")
	l := loopOf(model, hone.Criterion{ID: "sourced", Check: sourceCheck{&seen}})
	l.System, l.Task, l.Draft = "system", "task", "policy advice Tuesday"
	l.History = []llm.Message{{Role: llm.User, Content: "turn"}}
	l.Context = []hone.Source{
		{Document: hone.Document{Text: "policy"}, For: hone.ForWriter},
		{Document: hone.Document{Text: "advice"}, Aside: true},
	}
	result := mustRun(t, l, hone.StopPassed)

	equal(t, "source", seen.Source(), "system\n\npolicy\n\nturn\n\ntask")
	equal(t, "given draft", seen.Given, l.Draft)
	holds(t, model.Prompt(0), `invented; at fault: "advice", "Tuesday"`)
	saved, _ := json.Marshal(result.Rounds[0].Criteria[0])
	holds(t, string(saved), `"spans":[{"text":"advice"},{"text":"Tuesday"}]`)
}

func TestManySpansMakeShortFeedback(t *testing.T) {
	model := llmtest.Texts("Write.")
	l := loopOf(model, hone.Criterion{ID: "sourced", Check: sourceCheck{new(hone.Submission)}})
	for i := range 200 {
		l.Draft += fmt.Sprintf("w%d ", i)
	}
	l.Strategy = hone.Fresh
	mustRun(t, l, hone.StopPassed)
	holds(t, model.Prompt(0), `"w7" and 192 more`)
}

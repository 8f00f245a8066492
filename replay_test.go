package hone_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

const redPasses = `{"red": {"quote": "red", "reason": "It does.", "verdict": "pass", "fix": ""}}`

func named(name string, m *llmtest.Model) *llmtest.Model {
	m.About.Name = name
	return m
}

func resume(t *testing.T, l *hone.Loop, journal hone.Journal, stop hone.Stop) hone.Result {
	t.Helper()
	result, err := l.Run(hone.WithJournal(t.Context(), journal))
	if err != nil || result.Stop != stop {
		t.Fatalf("%v; stop = %s (%s), want %s", err, result.Stop, result.Error, stop)
	}
	return result
}

func TestResumingGetsPastAJudgesUnusableReplies(t *testing.T) {
	for _, second := range []string{"first", "other"} {
		writer, journal := llmtest.Texts("red"), memoryJournal{}
		l := loopOf(writer, judged("red"))
		l.Judge = judge.Reasoned{Model: named("first", llmtest.Texts("no idea"))}
		equal(t, "cause", resume(t, l, journal, hone.StopJudgeError).Cause, hone.CauseJudge)

		better := named(second, llmtest.Texts(redPasses))
		l.Judge = judge.Reasoned{Model: better}
		resume(t, l, journal, hone.StopPassed)
		resume(t, l, journal, hone.StopPassed)
		equal(t, "calls of the judge", len(better.Requests()), 1)
		equal(t, "calls of the writer", len(writer.Requests()), 1)
	}
}

func TestOneJudgesPassIsNotAnothers(t *testing.T) {
	l, journal := loopOf(llmtest.Texts("red"), judged("red")), memoryJournal{}
	l.Judge = judge.Reasoned{Model: named("lax", llmtest.Texts(redPasses))}
	resume(t, l, journal, hone.StopPassed)
	l.Judge = judge.Reasoned{Model: named("strict", llmtest.Texts(`{"red": {"verdict": "fail"}}`))}
	l.Limits.Rounds = 1
	resume(t, l, journal, hone.StopMaxRounds)
}

func TestARefusalIsNotReplayed(t *testing.T) {
	model := &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
		if n == 0 {
			return llm.Response{Finish: llm.Refused}, nil
		}
		return llm.Response{Text: "red"}, nil
	}}
	l, journal := loopOf(model, has("red")), memoryJournal{}
	resume(t, l, journal, hone.StopWriterError)
	equal(t, "calls paid for", resume(t, l, journal, hone.StopPassed).Usage.Calls, 2)
	resume(t, l, journal, hone.StopPassed)
	equal(t, "calls made", len(model.Requests()), 2)
}

func TestADraftIsBoughtOnceAndKeepsItsAuthor(t *testing.T) {
	a, b, journal := named("a", llmtest.Texts("blue", "green")), named("b", llmtest.Texts("red")), memoryJournal{}
	a.About.Small, a.About.MaxTokens, b.About.MaxTokens = true, 100, 900
	l := loopOf(a, has("red"))
	l.Limits.Rounds = 2
	resume(t, l, journal, hone.StopMaxRounds)

	l.Writer, l.Limits.Rounds = hone.ModelWriter{Model: b, Temperature: new(0.1)}, 3
	var authors string
	for _, round := range resume(t, l, journal, hone.StopPassed).Rounds {
		authors += round.Writer
	}
	equal(t, "authors", authors, "aab")
	equal(t, "calls of b", len(b.Requests()), 1)

	l.Task = "Write something else."
	equal(t, "rounds of another task", len(resume(t, l, journal, hone.StopPassed).Rounds), 1)
}

func TestACutOffDraftIsAskedForAgainOnlyWithMoreRoom(t *testing.T) {
	model := &provider{Model: llmtest.Texts("one two three four five red")}
	l, journal := loopOf(model, has("red")), memoryJournal{}
	l.Writer, l.Limits.Rounds = hone.ModelWriter{Model: model, MaxTokens: 3}, 1
	resume(t, l, journal, hone.StopMaxRounds)
	resume(t, l, journal, hone.StopMaxRounds)
	equal(t, "calls", model.billed.Calls, 1)
	l.Writer = hone.ModelWriter{Model: model, MaxTokens: 30}
	resume(t, l, journal, hone.StopPassed)
}

func TestKeysOfTheFirstReleaseStillReplay(t *testing.T) {
	journal := memoryJournal{}
	add := func(kind, input, output string) {
		key := fmt.Sprintf("%s/%.12x/1", kind, sha256.Sum256([]byte(input)))
		journal[key] = hone.Step{Key: key, Kind: kind, Input: json.RawMessage(input), Output: json.RawMessage(output)}
	}
	add("write", `{"messages":[{"role":"user","content":"Write.\n\nRequirements:\n- Say red."}],"max_tokens":4096}`,
		`{"model":"m","text":"red","finish":"complete","usage":{"calls":1,"input_tokens":7,"output_tokens":1}}`)
	add("judge", `{"messages":[{"role":"user","content":"red"}],"max_tokens":16}`,
		`{"model":"m","text":"yes","finish":"complete","usage":{"calls":1,"input_tokens":2,"output_tokens":1}}`)
	add("context", `"policy"`, `"the old text"`)

	model := named("m", llmtest.Texts("unused"))
	l := loopOf(model, judged("red"))
	l.Judge = &wordJudge{model: model}
	equal(t, "tokens", resume(t, l, journal, hone.StopPassed).Usage.Tokens(), 11)
	equal(t, "calls", len(model.Requests()), 0)
	text, _ := hone.Effect(hone.WithJournal(t.Context(), journal), "context", "policy", func() (string, error) { return "new", nil })
	equal(t, "context", text, "the old text")
}

func TestAResultNamesWhatFailed(t *testing.T) {
	broken := errors.New("no such program")
	l := loopOf(llmtest.Texts("blue"), hone.Criterion{ID: "c", Check: checkFunc(func(context.Context, string) (hone.Verdict, error) {
		return hone.Verdict{}, broken
	})})
	equal(t, "a check", mustRun(t, l, hone.StopJudgeError).Cause, hone.CauseCheck)

	l = loopOf(llmtest.Texts("blue"), has("red"))
	l.Context = []hone.Source{{Refresh: func(context.Context, string) (string, error) { return "", broken }}}
	equal(t, "context", mustRun(t, l, hone.StopWriterError).Cause, hone.CauseContext)

	result, _ := l.Evaluate(t.Context(), "blue")
	equal(t, "an evaluation", result.Cause, hone.CauseDraft)
}

func TestContextIsShownEvenIfTheTaskHoldsItsWords(t *testing.T) {
	writer, j := llmtest.Texts("red"), &wordJudge{}
	l := loopOf(writer, judged("red"))
	l.Task, l.Judge = "Paris or Lyon?", j
	l.Context = []hone.Source{
		{Document: hone.Document{Name: "answer", Text: "Paris"}, For: hone.ForJudge},
		{Document: hone.Document{Name: "hint", Text: "Lyon"}, For: hone.ForWriter},
		{Document: hone.Document{Name: "quoted", Text: "Paris or"}, InTask: true},
	}
	mustRun(t, l, hone.StopPassed)
	equal(t, "the judge's context", fmt.Sprint(j.seen[0].Context), "[{answer Paris <nil>}]")
	holds(t, writer.Prompt(0), `name="hint"`)
	lacks(t, writer.Prompt(0), `name="quoted"`, `name="answer"`)
}

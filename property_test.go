package hone_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var colours = []string{"red", "blue", "green", "pink"}

// A scenario is a random loop and all that its models will say.
type scenario struct {
	rubric   hone.Rubric
	pass     float64
	strategy hone.Strategy
	limits   hone.Limits
	replies  []llm.Response
	small    bool
	escalate bool
	// The writer and the judge fail from these calls on.
	writerDown, judgeDown int
}

func drawScenario(t *rapid.T) scenario {
	s := scenario{
		pass:       rapid.SampledFrom([]float64{0, 0, 50, 80}).Draw(t, "pass"),
		strategy:   rapid.SampledFrom([]hone.Strategy{hone.Auto, hone.Revise, hone.Fresh}).Draw(t, "strategy"),
		limits:     hone.Limits{Rounds: rapid.IntRange(1, 12).Draw(t, "rounds")},
		small:      rapid.Bool().Draw(t, "small"),
		escalate:   rapid.Bool().Draw(t, "escalate"),
		writerDown: 30 - rapid.IntRange(0, 30).Draw(t, "writer"),
		judgeDown:  30 - rapid.IntRange(0, 30).Draw(t, "judge"),
	}
	for _, colour := range colours[:rapid.IntRange(1, len(colours)).Draw(t, "criteria")] {
		c := rapid.SampledFrom([]hone.Criterion{has(colour), judged(colour)}).Draw(t, "criterion")
		c.Text = "Has " + colour + "." // No sentence is added for this, so each reply is a draft.
		c.Weight = float64(rapid.IntRange(1, 3).Draw(t, "weight"))
		s.rubric = append(s.rubric, c)
	}
	for range s.limits.Rounds {
		words := rapid.SliceOfN(rapid.SampledFrom(append([]string{"and", "or"}, colours...)), 0, 5).Draw(t, "draft")
		finish := rapid.SampledFrom([]llm.Finish{llm.Complete, llm.Complete, llm.Complete, llm.CutOff}).Draw(t, "finish")
		s.replies = append(s.replies, llm.Response{Text: strings.Join(words, " "), Finish: finish})
	}
	return s
}

// build returns the loop and its judge. onCall sees every model call.
func (s scenario) build(onCall func()) (*hone.Loop, *wordJudge) {
	about := llm.Info{Small: s.small, Price: &llm.Price{Input: 1e3, Output: 5e3}}
	down := &llm.Error{Message: "down"}
	writer := &llmtest.Model{About: about, Reply: func(n int, req llm.Request) (llm.Response, error) {
		onCall()
		if n >= s.writerDown {
			return llm.Response{}, down
		}
		return s.replies[n], nil
	}}
	judge := &wordJudge{model: &llmtest.Model{About: about, Reply: func(n int, _ llm.Request) (llm.Response, error) {
		onCall()
		if n >= s.judgeDown {
			return llm.Response{}, down
		}
		return llm.Response{Text: "ok"}, nil
	}}}
	l := loopOf(writer, s.rubric...)
	l.Judge, l.Pass, l.Strategy, l.Limits = judge, s.pass, s.strategy, s.limits
	if s.escalate {
		l.Escalate = l.Writer
	}
	return l, judge
}

// trueScore works a draft's score out without the loop.
func (s scenario) trueScore(reply llm.Response) float64 {
	var got, total float64
	for _, c := range s.rubric {
		if total += c.Weight; strings.Contains(reply.Text, c.ID) {
			got += c.Weight
		}
	}
	if reply.Finish == llm.CutOff || reply.Text == "" {
		return -1
	}
	return 100 * got / total
}

func TestEveryRunEndsWithItsBestDraft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		l, judge := s.build(func() {})
		result, err := l.Run(t.Context())
		if err != nil || result.Stop == "" || len(result.Rounds) > s.limits.Rounds {
			t.Fatalf("%v, %+v", err, result)
		}
		if len(result.Rounds) == 0 {
			return
		}
		returned := s.trueScore(s.replies[result.BestRound-1])
		undecided := slices.ContainsFunc(result.Criteria, func(v hone.Verdict) bool { return v.Outcome != hone.Pass && v.Outcome != hone.Fail })
		if result.Passed && (undecided || returned < s.pass || s.pass == 0 && returned < 100) {
			t.Fatalf("a false pass: %+v", result)
		}
		texts := map[string]bool{}
		for _, submission := range judge.seen {
			if texts[submission.Draft] {
				t.Fatalf("%q was judged twice", submission.Draft)
			}
			texts[submission.Draft] = true
		}
		if result.Stop == hone.StopJudgeError {
			return
		}
		for _, reply := range s.replies[:len(result.Rounds)] {
			if s.trueScore(reply) > returned {
				t.Fatalf("%q beats the draft returned: %+v", reply.Text, result)
			}
		}
	})
}

func TestSpendingStaysWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		s.writerDown, s.judgeDown = 100, 100
		s.limits.Tokens = rapid.IntRange(1, 1500).Draw(t, "tokens")
		s.limits.Cost = float64(rapid.IntRange(1, 300).Draw(t, "cents")) / 100
		l, judge := s.build(func() {})
		filler := rapid.SampledFrom([]string{"Write it well. ", "4417 20 5.75 ", "日本語の文章。", `{"a": [1, 2]} `}).Draw(t, "filler")
		l.Task = "Write. " + strings.Repeat(filler, rapid.IntRange(0, 60).Draw(t, "length"))
		writer := &provider{Model: l.Writer.(hone.ModelWriter).Model}
		judges := &provider{Model: judge.model}
		l.Writer, judge.model = hone.ModelWriter{Model: writer}, judges
		if l.Escalate != nil {
			l.Escalate = l.Writer
		}

		result, err := l.Run(t.Context())
		billed := writer.billed.Add(judges.billed)
		if err != nil || billed.Tokens() > s.limits.Tokens || billed.Cost() > s.limits.Cost+1e-9 {
			t.Fatalf("%v, spent %+v of %+v", err, billed, s.limits)
		}
		if result.Usage.Tokens() != billed.Tokens() {
			t.Fatalf("reported %d tokens of %d", result.Usage.Tokens(), billed.Tokens())
		}
		skipped := slices.ContainsFunc(result.Criteria, func(v hone.Verdict) bool { return v.Reason == "not judged" })
		if len(result.Rounds) > 1 && skipped && result.Stop != hone.StopBudget {
			t.Fatalf("the draft returned was not judged: %+v", result)
		}
	})
}

type memoryJournal map[string]hone.Step

func (j memoryJournal) Lookup(key string) (hone.Step, bool) { step, ok := j[key]; return step, ok }

func (j memoryJournal) Record(_ context.Context, step hone.Step) error {
	j[step.Key] = step
	return nil
}

func TestResumingRepeatsNoCallAndChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		s.writerDown, s.judgeDown = 100, 100
		whole, _ := s.build(func() {})
		want, _ := whole.Run(t.Context())

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		calls, cut := 0, rapid.IntRange(1, want.Usage.Calls).Draw(t, "cut")
		l, _ := s.build(func() {
			if calls++; calls == cut {
				cancel()
			}
		})
		journal := memoryJournal{}
		if _, err := l.Run(hone.WithJournal(ctx, journal)); err != nil {
			t.Fatal(err)
		}
		got, err := l.Run(hone.WithJournal(t.Context(), journal))
		summary := func(r hone.Result) string { return fmt.Sprint(r.Stop, r.Output, moves(r), r.Usage.Tokens()) }
		if err != nil || calls != want.Usage.Calls || summary(got) != summary(want) {
			t.Fatalf("%v; %d calls for %d; %s, want %s", err, calls, want.Usage.Calls, summary(got), summary(want))
		}
	})
}

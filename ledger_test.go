package hone_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// token splits text as real tokenizers roughly do, and unlike hone's estimate.
var token = regexp.MustCompile(` ?[a-zA-Z]{1,6}| ?[[:punct:]]{1,3}|\s+|.`)

// A provider bills by its own count, obeys the cap on a reply and keeps the total.
type provider struct {
	llm.Model
	mu     sync.Mutex
	billed llm.Usage
}

func (p *provider) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	const perTurn = 5
	resp, err := p.Model.Generate(ctx, req)
	input := perTurn + len(token.FindAllString(req.System, -1))
	for _, m := range req.Messages {
		input += perTurn + len(token.FindAllString(m.Content, -1))
	}
	reply := token.FindAllStringIndex(resp.Text, -1)
	if len(reply) > req.MaxTokens {
		reply = reply[:req.MaxTokens]
		resp.Text, resp.Finish = resp.Text[:reply[len(reply)-1][1]], llm.CutOff
	}
	resp.Usage = p.Info().Price.Bill(input, len(reply), 0, 0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.billed = p.billed.Add(resp.Usage)
	return resp, err
}

// greedy uses all the room that it is given.
func greedy() *llmtest.Model {
	m := &llmtest.Model{About: llm.Info{Name: "greedy", Room: 50, Price: &llm.Price{Input: 1000, Output: 2000}}}
	m.Reply = func(n int, req llm.Request) (llm.Response, error) {
		time.Sleep(time.Microsecond)
		return llm.Response{Text: fmt.Sprint("reply ", n), Usage: m.About.Price.Bill(10, req.MaxTokens, 0, 0)}, nil
	}
	return m
}

type checkFunc func(ctx context.Context, draft string) (hone.Verdict, error)

func (f checkFunc) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	return f(ctx, draft)
}

type writerFunc func(ctx context.Context, b hone.Brief) (hone.Draft, error)

func (f writerFunc) Write(ctx context.Context, b hone.Brief) (hone.Draft, error) { return f(ctx, b) }

func question(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: text}}}
}

func TestALoopWithinALoopIsCountedAndLimited(t *testing.T) {
	for _, role := range []string{"check", "writer"} {
		inner := greedy()
		runInner := func(ctx context.Context) {
			l := loopOf(inner, has("never"))
			l.Limits.Rounds = 100
			result, _ := l.Run(ctx)
			equal(t, "the inner cause", result.Cause, hone.CauseOuterLimit)
		}
		outer := &hone.Loop{Task: "Write.", Limits: hone.Limits{Rounds: 1, Tokens: 150}}
		outer.Writer = writerFunc(func(ctx context.Context, _ hone.Brief) (hone.Draft, error) {
			if role == "writer" {
				runInner(ctx)
			}
			return hone.Draft{Text: "red"}, nil
		})
		outer.Rubric = hone.Rubric{{ID: "c", Check: checkFunc(func(ctx context.Context, _ string) (hone.Verdict, error) {
			if role == "check" {
				runInner(ctx)
			}
			return hone.Verdict{Outcome: hone.Pass}, nil
		})}}
		result := mustRun(t, outer, hone.StopPassed)

		spent := 0
		for _, req := range inner.Requests() {
			spent += 10 + req.MaxTokens
		}
		if spent == 0 || spent > 150 {
			t.Errorf("a loop in a %s spent %d of 150 tokens", role, spent)
		}
		equal(t, "the run's tokens", result.Usage.Tokens(), spent)
		equal(t, "the round's tokens", result.Rounds[0].Usage.Tokens(), spent)
	}
}

// fanOut is a writer that asks n times at once, each on its own branch.
func fanOut(model llm.Model, n int) hone.Writer {
	return writerFunc(func(ctx context.Context, _ hone.Brief) (hone.Draft, error) {
		replies, errs := make([]string, n), make([]error, n)
		var calls sync.WaitGroup
		for i := range n {
			calls.Go(func() {
				resp, err := hone.Ask(hone.WithBranch(ctx, fmt.Sprint(i)), model, question("Go."))
				replies[i], errs[i] = resp.Text, err
			})
		}
		calls.Wait()
		return hone.Draft{Text: fmt.Sprint(replies)}, errors.Join(errs...)
	})
}

func TestParallelCallsAreCountedAndEachReplaysItsOwnReply(t *testing.T) {
	model, journal := greedy(), memoryJournal{}
	l := &hone.Loop{Task: "Write.", Writer: fanOut(model, 32), Rubric: hone.Rubric{has("reply")}}
	first, err := l.Run(hone.WithJournal(t.Context(), journal))
	equal(t, "error", err, nil)
	equal(t, "tokens", first.Usage.Tokens(), 32*60)

	again, _ := l.Run(hone.WithJournal(t.Context(), journal))
	equal(t, "the replayed draft", again.Output, first.Output)
	equal(t, "calls", len(model.Requests()), 32)
	branches := map[string]bool{}
	for _, step := range journal {
		equal(t, "model", step.Model, "greedy")
		branches[step.Branch] = true
	}
	equal(t, "branches", len(branches), 32)
}

func TestParallelRunsStayWithinEveryLedger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := func(label string) hone.Limits {
			return hone.Limits{
				Tokens: rapid.IntRange(0, 2000).Draw(t, label+" tokens"),
				Cost:   float64(rapid.IntRange(0, 400).Draw(t, label+" cents")) / 100,
			}
		}
		within := func(u llm.Usage, l hone.Limits) bool {
			return (l.Tokens == 0 || u.Tokens() <= l.Tokens) && (l.Cost == 0 || u.Cost() <= l.Cost+1e-9)
		}
		forTraining, forBatch, forRun := limits("training"), limits("batch"), limits("run")
		training := hone.NewLedger(t.Context(), "the training", forTraining)
		ctx, _ := hone.WithLedger(t.Context(), training)
		batch := hone.NewLedger(ctx, "the batch", forBatch)
		ctx, _ = hone.WithLedger(ctx, batch)

		model, results := greedy(), make([]hone.Result, 4)
		var runs sync.WaitGroup
		for i := range results {
			l := &hone.Loop{Task: "Write.", Writer: fanOut(model, 3), Rubric: hone.Rubric{has("never")}, Limits: forRun}
			runs.Go(func() { results[i], _ = l.Run(ctx) })
		}
		runs.Wait()

		billed, reported := 0, 0
		for _, req := range model.Requests() {
			billed += 10 + req.MaxTokens
		}
		for _, result := range results {
			if reported += result.Usage.Tokens(); !within(result.Usage, forRun) {
				t.Fatalf("a run spent %+v", result.Usage)
			}
		}
		if reported != billed || batch.Usage().Tokens() != billed || training.Usage().Tokens() != billed {
			t.Fatalf("billed %d; the runs say %d, the batch %+v", billed, reported, batch.Usage())
		}
		if !within(batch.Usage(), forBatch) || !within(training.Usage(), forTraining) {
			t.Fatalf("spent %+v", batch.Usage())
		}
	})
}

func TestAReplyThatASharedLimitCutOffIsAskedForAgain(t *testing.T) {
	model := &provider{Model: llmtest.Texts("red, as 1234567890123456789012345678901234567890 is")}
	l, journal := loopOf(model, has("red")), memoryJournal{}
	need := question(hone.Brief{Round: 1, Task: l.Task, Requirements: []string{"Say red."}}.Prompt()).EstimateTokens()
	batch := hone.NewLedger(t.Context(), "the batch", hone.Limits{Tokens: need + 35})
	ctx, cancel := hone.WithLedger(t.Context(), batch)
	defer cancel()

	result, _ := l.Run(hone.WithJournal(ctx, journal))
	equal(t, "stop", result.Stop, hone.StopBudget)
	equal(t, "cause", result.Cause, hone.CauseOuterLimit)
	holds(t, result.Error, "the batch's tokens")
	equal(t, "calls", result.Usage.Calls, 1)
	equal(t, "exhausted", batch.Exhausted(), true)

	result, _ = l.Run(hone.WithJournal(t.Context(), journal))
	equal(t, "the round that passed", result.BestRound, 1)
	equal(t, "passed", result.Passed, true)
}

func TestAnUnpricedCallDoesNotLiftTheCostLimit(t *testing.T) {
	ctx, cancel := hone.WithLedger(t.Context(), hone.NewLedger(t.Context(), "the batch", hone.Limits{Cost: 0.5}))
	defer cancel()
	priced := greedy()
	_, err := hone.Ask(ctx, llmtest.Texts("free"), question("Go."))
	for n := 0; err == nil && n < 100; n++ {
		_, err = hone.Ask(ctx, priced, question("Go."))
	}
	equal(t, "refused", errors.Is(err, hone.ErrBudget), true)
	equal(t, "priced calls", len(priced.Requests()), 5)
}

func TestTimeCountsInEveryLedger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := loopOf(slow{llmtest.Texts("blue")}, has("red"))
		l.Limits.Time, l.Elapsed = time.Minute, 45*time.Second
		started := time.Now()
		equal(t, "cause", mustRun(t, l, hone.StopBudget).Cause, hone.CauseLimit)
		equal(t, "time taken", time.Since(started), 15*time.Second)

		ctx, cancel := hone.WithLedger(t.Context(), hone.NewLedger(t.Context(), "the batch", hone.Limits{Time: time.Second}))
		defer cancel()
		result, _ := l.Run(ctx)
		equal(t, "cause", result.Cause, hone.CauseOuterLimit)
		equal(t, "error", result.Error, "limit reached: the batch's time (1s)")
	})
}

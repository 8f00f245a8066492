package hone_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// A memoryCache replays nothing, and finds every reply that may be reused.
type memoryCache map[string]hone.Step

func (memoryCache) Lookup(string) (hone.Step, bool) { return hone.Step{}, false }

func (c memoryCache) Record(_ context.Context, step hone.Step) error {
	c[step.ReplyKey] = step
	return nil
}

func (c memoryCache) Reply(_ context.Context, key string) (hone.Step, bool, error) {
	step, found := c[key]
	return step, found, nil
}

func TestAReusedReplyCountsInItsRunButIsNotPaidFor(t *testing.T) {
	model, cache := llmtest.Texts("blue", "red"), memoryCache{}
	first := resume(t, loopOf(model, has("red")), cache, hone.StopPassed)

	total := hone.NewLedger(t.Context(), "the batch", hone.Limits{Tokens: 1})
	ctx, cancel := hone.WithLedger(t.Context(), total)
	defer cancel()
	second, err := loopOf(model, has("red")).Run(hone.WithJournal(ctx, cache))
	equal(t, "passed", err == nil && second.Passed, true)
	equal(t, "calls made", len(model.Requests()), 2)
	equal(t, "the run's tokens", second.Usage.Tokens(), first.Usage.Tokens())
	equal(t, "reused by the first run", first.Reused.Calls, 0)
	equal(t, "reused by the second", second.Reused.Tokens(), first.Usage.Tokens())
	equal(t, "paid for in all", total.Usage().Tokens(), 0)
	equal(t, "reused in all", total.Reused().Calls, 2)

	model.About.Fingerprint = "warmer"
	equal(t, "reused from another model", resume(t, loopOf(model, has("red")), cache, hone.StopPassed).Reused.Calls, 0)
}

func TestARepeatedRequestGetsItsNextReply(t *testing.T) {
	model, cache := llmtest.Texts("one", "two", "three"), memoryCache{}
	ask := func(times int) (texts string) {
		ctx := hone.WithJournal(t.Context(), cache)
		for range times {
			resp, _ := hone.Ask(ctx, model, llm.Request{Messages: []llm.Message{{Role: llm.User, Content: "Count."}}})
			texts += resp.Text + " "
		}
		return texts
	}
	equal(t, "at first", ask(2), "one two ")
	equal(t, "later", ask(3), "one two three ")
	equal(t, "calls made", len(model.Requests()), 3)
}

func TestARefusalOrAnErrorIsNotReused(t *testing.T) {
	model, cache := &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
		return []llm.Response{{Finish: llm.Refused}, {}, {Text: "red"}}[n], []error{nil, errors.New("down"), nil}[n]
	}}, memoryCache{}
	l := loopOf(model, has("red"))
	equal(t, "cause", resume(t, l, cache, hone.StopWriterError).Cause, hone.CauseRefusal)
	equal(t, "cause", resume(t, l, cache, hone.StopWriterError).Cause, hone.CauseWriter)
	resume(t, l, cache, hone.StopPassed)
}

func TestAReplyIsReusedOnlyWithTheSameRoom(t *testing.T) {
	const long = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen red"
	model, cache := &provider{Model: llmtest.Texts(long)}, memoryCache{}
	l := loopOf(model, has("red"))
	l.Writer, l.Limits.Rounds = hone.ModelWriter{Model: model, MaxTokens: 3}, 1
	resume(t, l, cache, hone.StopMaxRounds)
	equal(t, "reused at the same cap", resume(t, l, cache, hone.StopMaxRounds).Reused.Calls, 1)

	model.Model = llmtest.Texts(strings.Repeat(long+" ", 3)[:200] + strings.Repeat("x ", 300))
	l.Writer, l.Limits.Tokens = hone.ModelWriter{Model: model}, 200
	cut, _ := l.Run(hone.WithJournal(t.Context(), cache))
	l.Limits.Tokens = 0
	whole, _ := l.Run(hone.WithJournal(t.Context(), cache))
	equal(t, "a reply that a limit cut off is asked for again", len(whole.Output) > len(cut.Output) && cut.Output != "", true)
}

func TestACallThatNeverEndsIsATimeout(t *testing.T) {
	l := loopOf(silent{llmtest.Texts("red")}, has("red"))
	l.Limits.Time = 200 * time.Millisecond
	equal(t, "cause", mustRun(t, l, hone.StopBudget).Cause, hone.CauseTimeout)
}

type silent struct{ llm.Model }

func (silent) Generate(ctx context.Context, _ llm.Request) (llm.Response, error) {
	<-ctx.Done()
	return llm.Response{}, context.Cause(ctx)
}

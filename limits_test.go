package hone_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestLimitsThatMeanNothingAreRefused(t *testing.T) {
	for _, limits := range []hone.Limits{{Rounds: -1}, {Rounds: 101}, {Tokens: -1}, {Cost: -1}, {Cost: math.NaN()}, {Cost: math.Inf(1)}, {Time: -1}} {
		l := loopOf(llmtest.Texts("red"), has("red"))
		l.Limits = limits
		if _, err := l.Run(t.Context()); err == nil {
			t.Errorf("%+v was accepted", limits)
		}
	}
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	model := llmtest.Texts("red")
	l := loopOf(model, has("red"))
	if cost := mustRun(t, l, hone.StopPassed).Usage.CostUSD; cost != nil {
		t.Errorf("an unknown cost is %v", *cost)
	}
	l.Limits.Cost = 1
	if _, err := l.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "price") {
		t.Errorf("error = %v", err)
	}
	equal(t, "calls", len(model.Requests()), 1)
}

// slow answers its first request at once and the others never.
type slow struct{ *llmtest.Model }

func (m slow) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if len(m.Requests()) == 0 {
		return m.Model.Generate(ctx, req)
	}
	<-ctx.Done()
	return llm.Response{}, ctx.Err()
}

func TestTimeIsAlwaysLimited(t *testing.T) {
	for limit, want := range map[time.Duration]float64{time.Minute: 60, 0: 900} {
		synctest.Test(t, func(t *testing.T) {
			l := loopOf(slow{llmtest.Texts("blue")}, has("red"))
			l.Limits.Time = limit
			result := mustRun(t, l, hone.StopBudget)
			equal(t, "output", result.Output, "blue")
			equal(t, "seconds", result.Usage.Seconds, want)
		})
	}
}

func TestCancellingReturnsTheBestDraft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		result, err := loopOf(slow{llmtest.Texts("blue")}, has("red")).Run(ctx)
		equal(t, "error", err, nil)
		equal(t, "stop", result.Stop, hone.StopInterrupted)
		equal(t, "output", result.Output, "blue")
	})
}

func TestFailedTriesAreRetriedAndBilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
			if n == 0 {
				return llm.Response{}, &llm.Error{Kind: llm.RateLimited, RetryAfter: time.Hour}
			}
			return llm.Response{Text: "red"}, nil
		}}
		result := mustRun(t, loopOf(model, has("red")), hone.StopPassed)
		equal(t, "calls", result.Usage.Calls, 2)
		equal(t, "the capped wait", result.Usage.Seconds, 20)
	})
}

package llm_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestRetryGivesUp(t *testing.T) {
	for kind, want := range map[llm.ErrorKind]int{llm.Fatal: 1, llm.Rejected: 1, llm.Transient: 4, llm.RateLimited: 7} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			var last time.Duration
			err := llm.Retry(t.Context(), func() error {
				tries++
				return &llm.Error{Kind: kind}
			}, func(_ error, wait time.Duration) {
				if wait <= last {
					t.Errorf("waited %s after %s", wait, last)
				}
				last = wait
			})
			if err == nil || tries != want {
				t.Errorf("kind %d: %d tries, %v", kind, tries, err)
			}
		})
	}
}

func TestCallersBackOffTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llm.Paced(&llmtest.Model{Reply: func(int, llm.Request) (llm.Response, error) {
			return llm.Response{}, &llm.Error{Kind: llm.RateLimited, RetryAfter: 5 * time.Second}
		}})
		start := time.Now()
		_, _ = model.Generate(t.Context(), llm.Request{})
		_, _ = model.Generate(t.Context(), llm.Request{})
		if waited := time.Since(start); waited != 5*time.Second {
			t.Errorf("the second caller waited %s", waited)
		}
	})
}

func TestAnUnknownPriceIsNeverZero(t *testing.T) {
	known, unknown := llm.ListPrice("claude-haiku-4-5-20251001").Bill(1e6, 0, 0, 0), llm.ListPrice("other").Bill(1, 1, 0, 0)
	if known.Add(known).Cost() != 2 || known.Add(unknown).CostUSD != nil || unknown.Add(known).CostUSD != nil {
		t.Errorf("%+v, %+v", known, unknown)
	}
}

func TestAModelsNameCanSayThatItIsSmall(t *testing.T) {
	for name, want := range map[string]bool{"SmolLM2-360M-Instruct": true, "qwen3:1.7b": true, "qwen3:8b": false, "qwen-turbo-1m": false, "gpt-6-luna": false} {
		if (llm.Options{Model: name}).Info(0).Small != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestAnOutageIsWaitedOutByAllCallersTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		inner := &llmtest.Model{Reply: func(int, llm.Request) (llm.Response, error) {
			if time.Since(start) < time.Minute {
				return llm.Response{}, &llm.Error{Kind: llm.Transient, Patience: 2 * time.Minute}
			}
			return llm.Response{Text: "back"}, nil
		}}
		model := llm.Paced(inner)
		var callers sync.WaitGroup
		for i := range 20 {
			callers.Go(func() {
				time.Sleep(time.Duration(i) * 2 * time.Second)
				if err := llm.Retry(t.Context(), func() error {
					_, err := model.Generate(t.Context(), llm.Request{})
					return err
				}, nil); err != nil {
					t.Errorf("caller %d gave up after %s", i, time.Since(start))
				}
			})
		}
		callers.Wait()
		// Backing off alone, each would make about nine calls.
		if calls := len(inner.Requests()); calls > 100 {
			t.Errorf("%d calls", calls)
		}
	})
}

func TestPatienceEndsAndRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, tries := time.Now(), 0
		err := llm.Retry(t.Context(), func() error {
			tries++
			return &llm.Error{Kind: llm.RateLimited, RetryAfter: time.Minute, Patience: 2 * time.Minute}
		}, nil)
		if err == nil || tries != 3 || time.Since(start) != 2*time.Minute {
			t.Errorf("%d tries in %s: %v", tries, time.Since(start), err)
		}
	})
}

func TestCurrentModelsHaveAPrice(t *testing.T) {
	for id, want := range map[string][2]float64{"claude-haiku-5-5": {0.1, 0.5}, "claude-fable-5-2": {8, 40}, "gpt-6.2-sol": {2, 10}} {
		if p := llm.ListPrice(id); p == nil || [2]float64{p.Input, p.Output} != want {
			t.Errorf("%s: %+v", id, p)
		}
	}
}

func TestASizeThatIsGivenWinsOverTheName(t *testing.T) {
	for _, c := range []struct {
		opts llm.Options
		want bool
	}{
		{llm.Options{Model: "house-model", Parameters: 135e6}, true},
		{llm.Options{Model: "release-1b", Parameters: 70e9}, false},
		{llm.Options{Model: "house-model", Small: new(true)}, true},
		{llm.Options{Model: "qwen3:1.7b", Small: new(false)}, false},
	} {
		if c.opts.Info(1).Small != c.want {
			t.Errorf("%+v: want %v", c.opts, c.want)
		}
	}
}

package llm_test

import (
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

func TestIsSmall(t *testing.T) {
	for name, want := range map[string]bool{"SmolLM2-360M-Instruct": true, "qwen3:1.7b": true, "qwen3:8b": false, "qwen-turbo-1m": false, "gpt-6-luna": false} {
		if llm.IsSmall(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

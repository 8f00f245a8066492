package local

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/openai"
)

func request(prompt string, maxTokens int) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: prompt}}, MaxTokens: maxTokens}
}

// A recorder stands for a server that takes a second a call.
type recorder struct {
	admission
	mu           sync.Mutex
	order        []string
	active, peak int
}

func newRecorder(t *testing.T, e Engine) *recorder {
	t.Setenv("LLAMA_ARG_CTX_SIZE", "")
	t.Setenv("LLAMA_ARG_N_PARALLEL", "")
	return &recorder{admission: newAdmission(e)}
}

func (r *recorder) call(ctx context.Context, req llm.Request) error {
	done, err := r.wait(ctx, req)
	if err != nil {
		return err
	}
	defer done()
	r.mu.Lock()
	r.active++
	r.order, r.peak = append(r.order, promptText(req)), max(r.peak, r.active)
	r.mu.Unlock()
	time.Sleep(time.Second)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active--
	return nil
}

func TestCallsAtOnceFitTheContext(t *testing.T) {
	cpu, gpu := Engine{}, Engine{GPUs: []string{"any"}}
	for _, c := range []struct {
		engine                       Engine
		promptBytes, maxTokens, peak int
	}{{cpu, 900, 0, 8}, {cpu, 12000, 4096, 3}, {cpu, 1e6, 0, 1}, {cpu, 900, 1, 1}, {gpu, 900, 1, 8}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRecorder(t, c.engine)
			var calls sync.WaitGroup
			for range 20 {
				calls.Go(func() { must(0, r.call(t.Context(), request(strings.Repeat("x", c.promptBytes), c.maxTokens))) })
			}
			calls.Wait()
			if time.Sleep(time.Second); r.peak != c.peak {
				t.Errorf("%+v: %d at once", c, r.peak)
			}
		})
	}
}

func TestQuestionsAboutOneDraftStayTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecorder(t, Engine{})
		var runs sync.WaitGroup
		for _, draft := range []string{"a", "b", "c"} {
			runs.Go(func() {
				for criterion := range 3 {
					must(0, r.call(t.Context(), request(fmt.Sprint(draft, criterion), 1)))
					time.Sleep(5 * time.Millisecond)
				}
			})
			synctest.Wait()
		}
		if runs.Wait(); strings.Join(r.order, " ") != "a0 a1 a2 b0 b1 b2 c0 c1 c2" {
			t.Error(r.order)
		}
	})
}

func TestNoReaderWaitsForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecorder(t, Engine{})
		var runs sync.WaitGroup
		runs.Go(func() {
			for range 3 * mostOvertaken {
				must(0, r.call(t.Context(), request("same", 1)))
			}
		})
		synctest.Wait()
		runs.Go(func() { must(0, r.call(t.Context(), request("other", 1))) })
		impatient, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if err := r.call(impatient, request("never", 1)); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		if runs.Wait(); r.order[mostOvertaken+1] != "other" || len(r.order) != 3*mostOvertaken+1 {
			t.Error(r.order)
		}
	})
}

func TestOnlyAnEffortTurnsThinkingOn(t *testing.T) {
	for effort, thinks := range map[string]bool{"": false, "none": false, "low": true} {
		body := (&Server{}).Options(llm.Options{Effort: effort, Body: map[string]any{"top_p": 0.9}}).Body
		if strings.Contains(fmt.Sprint(body), "enable_thinking:true") != thinks || body["top_p"] == nil {
			t.Errorf("effort %q: %v", effort, body)
		}
	}
}

func TestHeavyTheJudgesPrefixIsReadOnce(t *testing.T) {
	testkit.Heavy(t)
	server := must(must(OpenCache(nil)).Serve(t.Context(), "HuggingFaceTB/SmolLM2-135M-Instruct", ""))
	defer server.Stop()
	model := openai.New(server.Options(llm.Options{Model: "any"}))
	ask := func(req llm.Request) llm.Usage {
		defer must(server.Admit(t.Context(), req))()
		return must(model.Generate(t.Context(), req)).Usage
	}
	examples := strings.Repeat("Answer Yes or No, and nothing else. ", 40)
	var mu sync.Mutex
	var rereads int
	var runs sync.WaitGroup
	for run := range 8 {
		runs.Go(func() {
			for round := range 2 {
				ask(request(fmt.Sprintf("Write about the number %d, try %d.", run, round), 4))
				usage := ask(request(fmt.Sprintf("%sIs %d odd? Is %d?", examples, run, round), 1))
				if mu.Lock(); usage.CachedTokens < 300 {
					rereads++
				}
				mu.Unlock()
			}
		})
	}
	if runs.Wait(); rereads != 1 {
		t.Errorf("the examples were read %d times", rereads)
	}
}

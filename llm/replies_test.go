package llm_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/command"
)

func question(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: text}}}
}

// served returns a provider's model on a server of the test's own.
func served(t *testing.T, provider string, opts llm.Options, handler http.Handler) llm.Model {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	opts.BaseURL, opts.APIKey = server.URL+opts.BaseURL, key
	return providers[provider](opts)
}

// fixed answers every request with the same bytes.
func fixed(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func chunks(data ...string) http.HandlerFunc {
	return fixed(200, "text/event-stream", "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}

func TestThinkingReachesNeitherTheAnswerNorItsPieces(t *testing.T) {
	const answer = "The answer, which is long enough to come in many pieces."
	for _, reply := range []fakeapi.Reply{
		{Text: "<think> my notes </think>\n\n" + answer},
		{Text: "[THINK]my notes[/THINK]" + answer},
		{Text: "my notes, and more\n</think>\n\n" + answer},
		{Thinking: "my notes", Text: answer},
	} {
		for provider := range providers {
			var pieces []string
			req := question("Hi")
			req.OnText = func(piece string) { pieces = append(pieces, piece) }
			server := fakeapi.Server{Answer: func(fakeapi.Call) fakeapi.Reply { return reply }}
			resp, err := served(t, provider, llm.Options{Model: "qwq-32b"}, server).Generate(t.Context(), req)
			if err != nil || resp.Text != answer || !strings.Contains(resp.Reasoning, "my notes") {
				t.Errorf("%s, %q: %+v, %v", provider, reply.Text, resp, err)
			}
			if strings.Join(pieces, "") != answer || len(pieces) < 2 {
				t.Errorf("%s, %q: streamed %q", provider, reply.Text, pieces)
			}
		}
	}
}

func TestAModelThatOpensNoTagIsLearnt(t *testing.T) {
	model := served(t, "openai", llm.Options{Model: "house"}, fakeapi.Server{Answer: func(fakeapi.Call) fakeapi.Reply {
		return fakeapi.Reply{Text: "my notes\n</think>\n\nThe answer."}
	}})
	var streamed string
	for range 2 {
		req := question("Hi")
		streamed, req.OnText = "", func(piece string) { streamed += piece }
		if resp, err := model.Generate(t.Context(), req); err != nil || resp.Text != "The answer." {
			t.Fatalf("%+v, %v", resp, err)
		}
	}
	if streamed != "The answer." {
		t.Errorf("the second reply streamed %q", streamed)
	}
}

func TestThinkingThatIsCutOffBeforeItsClosingTagIsNoAnswer(t *testing.T) {
	server := fakeapi.Server{Answer: func(fakeapi.Call) fakeapi.Reply {
		return fakeapi.Reply{Text: "Some words", CutOff: true}
	}}
	for model, want := range map[string]string{"DeepSeek-R1": "", "house": "Some words"} {
		resp, err := served(t, "openai", llm.Options{Model: model}, server).Generate(t.Context(), question("Hi"))
		if err != nil || resp.Text != want {
			t.Errorf("%s: %+v, %v", model, resp, err)
		}
	}
}

func TestACommandsThinkingIsSplitOff(t *testing.T) {
	resp, err := command.New(command.Options{Line: "echo '<think>notes</think>answer'"}).Generate(t.Context(), question("Hi"))
	if err != nil || resp.Text != "answer\n" {
		t.Errorf("%+v, %v", resp, err)
	}
}

func TestContentMayBeAListOfParts(t *testing.T) {
	const parts = `[{"type":"thinking","thinking":[{"type":"text","text":"notes"}]},{"type":"text","text":"an"},{"type":"text","text":"swer"}]`
	for stream, handler := range map[bool]http.Handler{
		true:  chunks(`{"choices":[{"delta":{"content":`+parts+`}}]}`, `{"choices":[{"delta":{"content":null},"finish_reason":"stop"}]}`),
		false: fixed(200, "application/json", `{"choices":[{"message":{"content":`+parts+`},"finish_reason":"stop"}]}`),
	} {
		resp, err := served(t, "openai", llm.Options{Body: map[string]any{"stream": stream}}, handler).Generate(t.Context(), question("Hi"))
		if err != nil || resp.Text != "answer" || resp.Reasoning != "notes" {
			t.Errorf("stream %v: %+v, %v", stream, resp, err)
		}
	}
}

func TestSchemaOutputFiledAsThinkingIsTheAnswer(t *testing.T) {
	asked := llm.Request{Steering: llm.Steering{JSON: true, Schema: []byte(`{"type":"object"}`)}}
	for _, c := range []struct {
		req   llm.Request
		reply fakeapi.Reply
		want  string
	}{
		{asked, fakeapi.Reply{Thinking: `{"a": 1}`}, `{"a": 1}`},
		{asked, fakeapi.Reply{Thinking: `Perhaps {"a": 1}`}, ""},
		{asked, fakeapi.Reply{Text: `<think>{"a": 1}</think>`}, ""},
		{llm.Request{}, fakeapi.Reply{Thinking: `{"a": 1}`}, ""},
	} {
		if resp, _, err := exchange(t, "openai", "", c.req, c.reply); err != nil || resp.Text != c.want {
			t.Errorf("%+v: %q, %v", c.reply, resp.Text, err)
		}
	}
}

func TestHiddenThinkingAndCacheWritesAreBilled(t *testing.T) {
	for usage, want := range map[string]struct {
		output  int
		dollars float64
	}{
		`{"prompt_tokens":1000,"completion_tokens":120,"total_tokens":4120}`:                                 {3120, 0.0332},
		`{"prompt_tokens":50000,"completion_tokens":0,"prompt_tokens_details":{"cache_write_tokens":50000}}`: {0, 0.125},
	} {
		handler := chunks(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"usage":` + usage + `}`)
		resp, err := served(t, "openai", llm.Options{Model: "gpt-6.2-sol"}, handler).Generate(t.Context(), question("Hi"))
		if err != nil || resp.Usage.OutputTokens != want.output || math.Abs(resp.Usage.Cost()-want.dollars) > 1e-9 {
			t.Errorf("%s: %+v at $%g, %v", usage, resp.Usage, resp.Usage.Cost(), err)
		}
	}
}

func TestOpenAIGetsACacheMarkFromGPT56On(t *testing.T) {
	for model, want := range map[string]string{
		"gpt-5.6-sol": "task,", "gpt-6-luna": "task,", "openai/gpt-6.2-sol": "task,", "gpt-5.5": "", "gpt-4o": "", "gpt-35-turbo": "", "llama": "",
	} {
		var marked string
		req := question("task, feedback")
		req.Messages[0].Stable = len("task,")
		_, err := served(t, "openai", llm.Options{Model: model}, fakeapi.Server{Answer: func(c fakeapi.Call) fakeapi.Reply {
			marked = c.JSON.Get(`messages.0.content.#(prompt_cache_breakpoint.mode=="explicit").text`).Str
			return fakeapi.Reply{}
		}}).Generate(t.Context(), req)
		if err != nil || marked != want {
			t.Errorf("%s: marked %q, %v", model, marked, err)
		}
	}
}

func TestEmptyTurnsAreLeftOut(t *testing.T) {
	for provider := range providers {
		var sent string
		_, err := served(t, provider, llm.Options{}, fakeapi.Server{Answer: func(c fakeapi.Call) fakeapi.Reply {
			sent = c.JSON.Get("messages").Raw
			return fakeapi.Reply{}
		}}).Generate(t.Context(), llm.Request{Messages: []llm.Message{
			{Role: llm.User, Content: "one"}, {Role: llm.Assistant, Content: " "}, {Role: llm.User, Content: "two\n", Stable: 3},
		}})
		if err != nil || strings.Count(sent, `"role"`) != 1 || !strings.Contains(sent, `"one\n\ntwo\n"`) {
			t.Errorf("%s sent %s, %v", provider, sent, err)
		}
	}
}

func TestAStreamThatIgnoresTheCapIsHungUpOn(t *testing.T) {
	for provider, event := range map[string]string{
		"openai":    `data: {"choices":[{"delta":{"content":%q}}]}`,
		"anthropic": "event: content_block_delta\n" + `data: {"type":"content_block_delta","delta":{"type":"text_delta","text":%q}}`,
	} {
		for _, piece := range []string{"word ", strings.Repeat("x", 50), "語"} {
			req := question("Hi")
			req.MaxTokens = 1000
			resp, err := served(t, provider, llm.Options{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for r.Context().Err() == nil {
					if _, err := fmt.Fprintf(w, event+"\n\n", piece); err != nil {
						return
					}
				}
			})).Generate(t.Context(), req)
			if out := resp.Usage.OutputTokens; err != nil || resp.Finish != llm.CutOff || resp.Cap != 1000 || out < 1000 || out > 1200 {
				t.Errorf("%s, %q: %s after %d tokens, %v", provider, piece, resp.Finish, out, err)
			}
		}
	}
}

func TestASilentServerIsTriedOnceMore(t *testing.T) {
	for provider := range providers {
		for _, sendsHeaders := range []bool{false, true} {
			model := served(t, provider, llm.Options{Timeout: 200 * time.Millisecond}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if sendsHeaders {
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
			}))
			tries := 0
			err := llm.Retry(t.Context(), func() error {
				tries++
				_, err := model.Generate(t.Context(), question("Hi"))
				return err
			}, nil)
			if err == nil || !strings.Contains(err.Error(), "sent nothing for 200ms") || tries != 2 {
				t.Errorf("%s: %d tries, %v", provider, tries, err)
			}
		}
	}
}

func TestASchemaThatClaudeCannotKeepToIsRetriedAndThenDropped(t *testing.T) {
	var withSchema, notes int
	model := served(t, "anthropic", llm.Options{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stop := "end_turn"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "json_schema") {
			stop, withSchema = "schema_enforcement_failed", withSchema+1
		}
		_, _ = fmt.Fprintf(w, "event: message_delta\ndata: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":%q}}\n\n", stop)
	}))
	req := question("Hi")
	req.Steering.Schema, req.OnNote = []byte(objectSchema), func(string) { notes++ }
	for try := 1; try <= 3; try++ {
		_, err := model.Generate(t.Context(), req)
		if failure, ok := errors.AsType[*llm.Error](err); (ok && failure.Kind == llm.Transient) != (try < 3) {
			t.Errorf("try %d: %v", try, err)
		}
	}
	if withSchema != 2 || notes != 1 {
		t.Errorf("%d tries with the schema, %d notes", withSchema, notes)
	}
}

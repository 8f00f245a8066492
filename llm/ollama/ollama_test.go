package ollama_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/ollama"
)

func prompt(bytes int) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: strings.Repeat("wordiness ", bytes/10)}}}
}

func TestTheContextHoldsThePromptAndAvoidsReloading(t *testing.T) {
	for _, c := range []struct{ promptBytes, loaded, want int }{
		{100, 0, 4096}, {100, 20000, 20000}, {15000, 4096, 8192}, {1e6, 0, 40960},
	} {
		var sent gjson.Result
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.URL.Path == "/api/chat" {
				sent = gjson.ParseBytes(body)
			}
			_, _ = io.WriteString(w, map[string]string{
				"/api/version": `{"version":"0.40.4"}`,
				"/api/show":    `{"model_info":{"general.architecture":"q","general.parameter_count":600000000,"q.context_length":40960}}`,
				"/api/ps":      fmt.Sprintf(`{"models":[{"name":"house:latest","context_length":%d}]}`, c.loaded),
				"/api/chat":    `{"message":{"thinking":"notes"}}` + "\n" + `{"message":{"content":"Hi"},"done":true,"eval_count":2}`,
			}[r.URL.Path])
		}))
		model := ollama.New(llm.Options{Model: "house", BaseURL: server.URL, Body: map[string]any{"top_p": 0.5, "stop": "END"}})
		model.(llm.Describer).Describe(t.Context())
		resp, err := model.Generate(t.Context(), prompt(c.promptBytes))
		server.Close()
		if err != nil || resp.Text != "Hi" || resp.Reasoning != "notes" || !model.Info().Small {
			t.Errorf("%+v, %+v, %v", model.Info(), resp, err)
		}
		got := sent.Get("[options.num_ctx,truncate,shift,options.top_p,options.stop]").Raw
		if want := fmt.Sprintf(`[%d,false,false,0.5,["END"]]`, c.want); got != want {
			t.Errorf("%+v: sent %s", c, got)
		}
	}
}

func TestACutIsCaughtBehindAGatewayThatHasOnlyTheOpenAIEndpoint(t *testing.T) {
	for _, c := range []struct {
		promptBytes, read int
		cut               bool
	}{
		{18000, 2050, true}, {140000, 16386, true}, {18000, 4096, true}, {60000, 3002, true},
		{8800, 2050, false}, {18000, 4200, false},
	} {
		mux := http.NewServeMux()
		mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d}}`+"\n\n", c.read)
		})
		server := httptest.NewServer(mux)
		_, err := ollama.New(llm.Options{Model: "house", BaseURL: server.URL}).Generate(t.Context(), prompt(c.promptBytes))
		server.Close()
		if (err != nil) != c.cut || c.cut && !strings.Contains(err.Error(), "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

package spec_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/spec"
)

func TestTheJudgingMethodSuitsTheModelAndItsServer(t *testing.T) {
	for _, c := range []struct {
		owner      string
		parameters int64
		model      string
		yesNo      bool
	}{
		{"llamacpp", 3.1e9, "openai/house", true},
		{"llamacpp", 8e9, "openai/house-1b", false},
		{"llamacpp", 3.1e9, "openai/house, method: reasoned", false},
		{"llamacpp", 1e9, "openai/house, small: false", false},
		{"vllm", 0, "openai/Qwen3-4B", true},
		{"vllm", 0, "openai/house", false},
		{"vllm", 0, "openai/house, small: true", true},
		{"gives-no-probabilities", 0, "openai/llama-1b", false},
	} {
		server := httptest.NewServer(fakeapi.Server{Owner: c.owner, Parameters: c.parameters})
		s, err := spec.Parse("spec.yaml", fmt.Sprintf("rubric: [Is kind.]\njudge: {model: %s, base_url: %q}", c.model, server.URL))
		if err != nil {
			t.Fatal(err)
		}
		loop, err := s.Evaluation(t.Context(), &spec.Models{}, nil)
		server.Close()
		if err != nil {
			t.Fatal(err)
		}
		if _, yesNo := loop.Judge.(judge.YesNo); yesNo != c.yesNo {
			t.Errorf("%+v: the judge is a %T", c, loop.Judge)
		}
	}
}

func TestADiagnosisFindsAContextThatIsTooSmall(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/", fakeapi.Server{Answer: func(fakeapi.Call) fakeapi.Reply { return fakeapi.Reply{Text: "Yes"} }})
	mux.HandleFunc("/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"house","owned_by":"vllm","max_model_len":4096}]}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for _, c := range []struct {
		words, maxTokens int
		fails, warns     bool
	}{{10, 500, false, false}, {10, 8000, false, true}, {5000, 500, true, false}} {
		s, err := spec.Parse("spec.yaml", fmt.Sprintf("prompt: %s\nrubric: [{contains: a}]\nwriter: {model: openai/house, base_url: %q, max_tokens: %d}",
			strings.Repeat("word ", c.words), server.URL, c.maxTokens))
		if err != nil {
			t.Fatal(err)
		}
		found := new(spec.Models).Diagnose(t.Context(), s)
		if len(found) != 1 || found[0].Info.Context != 4096 || (found[0].Err != nil) != c.fails || (found[0].Notes != nil) != c.warns {
			t.Errorf("%+v: %+v", c, found)
		}
	}
}

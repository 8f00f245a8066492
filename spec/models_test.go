package spec_test

import (
	"fmt"
	"net/http/httptest"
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

package spec

import (
	"strings"
	"testing"

	"github.com/hone/hone/judge"
)

func TestJudgingThatCannotWorkIsRefused(t *testing.T) {
	const server = `base_url: "http://127.0.0.1:1/v1"`
	for _, c := range []struct {
		overrides Overrides
		want      string
	}{
		{Overrides{Rubric: `[{judge: Is kind., by: openai/other}]`}, "as data"},
		{Overrides{Rubric: `[{judge: Is kind., by: {command: cat}}]`}, "as data"},
		{Overrides{Rubric: `[{grounded: claims, by: {model: openai/a, api_key_env: HOME, ` + server + `}}]`}, "as data"},
		{Overrides{Rubric: `[{grounded: claims, by: local/./model.gguf}]`}, "as data"},
		{flagged(`{judge: Is kind., by: {model: openai/a, headers: {X-Key: secret}}}`), "may hold a key"},
		{flagged(`{judge: Is kind., by: {model: openai/a, base_url: "http://me:secret@127.0.0.1"}}`), "may hold a key"},
		{flagged(`{judge: Is kind., by: "openai/{{model}}"}`), "not here"},
		{flagged(`{contains: a, by: openai/a}`), "does not go with"},
		{flagged(`{contains: a, from: b}`), "does not go with"},
		{flagged(`{grounded: figures, threshold: 0.5}`), "code decides"},
		{flagged(`{grounded: facts}`), "figures, claims"},
		{flagged(`{grounded: claims, from: []}`), "is empty"},
		{flagged(`{judge: Is kind., threshold: 80}`), "too high"},
		{flagged(`{judge: Is kind., threshold: 0.5, score: {min: 1, of: 2}}`), "own pass mark"},
		{flagged(`{judge: Is kind., examples: [Thanks.]}`), "needs both"},
		{flagged(`{judge: Is kind., examples: [{draft: a, verdict: maybe}]}`), "pass, fail"},
		{flagged(`{judge: Is kind., threshold: 0.5, by: {command: cat}}`), "method: yes-no"},
		{flagged(`{judge: Is kind., by: ollama/bespoke-minicheck}`), "only checks claims"},
		{flagged(`{grounded: claims, by: ollama/bespoke-minicheck, examples: [{draft: a, verdict: pass}]}`), "takes no `examples`"},
	} {
		s, err := new(Spec).With(c.overrides)
		if err == nil {
			_, err = s.Evaluation(t.Context(), &Models{}, nil)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s: got %v, want %q", c.overrides.Rubric, c.overrides.Criteria, err, c.want)
		}
	}
}

func flagged(criterion string) Overrides { return Overrides{Criteria: []string{criterion}} }

func TestLoopsDoNotShareACriterionsJudge(t *testing.T) {
	s, err := Parse("s.yaml", `rubric: [{grounded: claims, threshold: 0.7, by: {command: cat, method: checker}}]`)
	if err != nil {
		t.Fatal(err)
	}
	loop, err := s.Evaluation(t.Context(), &Models{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	judging := loop.Rubric[0].Judging
	if _, ok := judging.By.(judge.Checker); !ok || judging.Threshold != 0.7 || loop.Judge != nil {
		t.Errorf("got %+v and the judge %v", judging, loop.Judge)
	}
	if s.rubric[0].unbound.Judging.By != nil {
		t.Error("the spec was changed")
	}
}

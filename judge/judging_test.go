package judge_test

import (
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm/llmtest"
)

// eachMethod runs test with a judge of each general method that passes the criterion sorry.
func eachMethod(t *testing.T, test func(*testing.T, hone.Evaluator, *llmtest.Model)) {
	yesNo, reasoned := replies(probable(0.99)), llmtest.Texts(pass)
	t.Run("yes-no", func(t *testing.T) { test(t, judge.YesNo{Model: yesNo}, yesNo) })
	t.Run("reasoned", func(t *testing.T) { test(t, judge.Reasoned{Model: reasoned}, reasoned) })
}

func TestACriterionsThresholdReplacesTheJudges(t *testing.T) {
	strict, claims := sorry, judge.Claims("claims", policy)
	strict.ID, strict.Judging, claims.Judging.Threshold = "strict", &hone.Judging{Threshold: 0.9}, 0.9
	j := judge.YesNo{Model: replies(probable(0.8)), Threshold: 0.6}
	result := evaluate(t, j, refund, sorry, strict, claims)
	for i, want := range []hone.Outcome{hone.Pass, hone.Fail, hone.Fail} {
		if v := result.Criteria[i]; v.Outcome != want {
			t.Errorf("%s: %s, want %s", v.ID, v.Outcome, want)
		}
	}
}

func TestExamplesReachTheJudgeBeforeTheDraft(t *testing.T) {
	eachMethod(t, func(t *testing.T, j hone.Evaluator, model *llmtest.Model) {
		examples := []hone.JudgedExample{{Draft: "A pity.", Verdict: hone.Fail, Why: "it takes no blame"}}
		plain, claims := sorry, judge.Claims("claims", policy)
		plain.Judging, claims.Judging.Examples = &hone.Judging{Examples: examples}, examples
		evaluate(t, j, refund, plain, claims)
		for call := range 2 {
			before, _, found := strings.Cut(model.Prompt(call), refund)
			if !found || !strings.Contains(before, "A pity.") || !strings.Contains(before, "it takes no blame") {
				t.Errorf("call %d was:\n%s", call, model.Prompt(call))
			}
		}
	})
}

func TestTheJudgeSeesTheOriginalOnlyBesideARevision(t *testing.T) {
	eachMethod(t, func(t *testing.T, j hone.Evaluator, model *llmtest.Model) {
		for _, given := range []string{"", "We are sorry.\n", "Too bad."} {
			s := hone.Submission{Draft: "We are sorry.", Given: given, Criteria: hone.Rubric{sorry}}
			if _, err := j.Evaluate(t.Context(), s); err != nil {
				t.Fatal(err)
			}
		}
		if model.Prompt(0) != model.Prompt(1) || !strings.Contains(model.Prompt(2), "Too bad.") {
			t.Errorf("it was asked:\n%s\n\nand:\n%s", model.Prompt(1), model.Prompt(2))
		}
	})
}

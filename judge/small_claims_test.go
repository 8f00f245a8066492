package judge_test

import (
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// unsure gives each sentence the same support. It takes "will" for a commitment, and anything for harmless.
func unsure(support float64) *llmtest.Model {
	return ofDefaultSize(&llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		switch asked := lastMessage(req); {
		case strings.HasSuffix(asked, "supported?") && strings.Contains(req.Messages[len(req.Messages)-3].Content, "desk is ruined"):
			if strings.Contains(asked, "by the courier") {
				return probable(0.7), nil
			}
			return probable(0.99), nil
		case strings.HasSuffix(asked, "supported?"):
			return probable(support), nil
		case strings.HasSuffix(asked, "Harmless?"), strings.HasSuffix(asked, "report?") && strings.Contains(asked, "tell us"),
			strings.HasSuffix(asked, "commitment?") && strings.Contains(asked, "will"):
			return probable(0.99), nil
		}
		return probable(0.01), nil
	}})
}

func TestASmallJudgeHoldsOnlyACommitmentToAHighThreshold(t *testing.T) {
	for _, c := range []struct {
		support float64
		draft   string
		want    hone.Outcome
	}{
		{0.6, "The cover of the kettle is broken.", hone.Pass},
		{0.2, "The kettle has no lid.", hone.Fail},
		{0.6, "The refund will be paid within 5 working days.", hone.Fail},
		{0.9, "The refund will be paid within 5 working days.", hone.Pass},
	} {
		if v := claimsVerdict(t, judge.YesNo{Model: unsure(c.support)}, policy, c.draft); v.Outcome != c.want {
			t.Errorf("%q at %g: %s", c.draft, c.support, v.Outcome)
		}
	}
}

func TestAGreetingFailsNoFactAndHidesNone(t *testing.T) {
	const fact = "order 4417 qualifies for a refund."
	model := ofDefaultSize(&llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		if strings.Contains(lastMessage(req), `"`+fact) {
			return probable(0.99), nil
		}
		return probable(0.01), nil
	}})
	for draft, want := range map[string]hone.Outcome{
		"Hello Ines, " + fact:                 hone.Pass,
		"Hello Ines, the courier broke it.":   hone.Fail,
		"Hello from the new factory, " + fact: hone.Fail,
	} {
		if v := claimsVerdict(t, judge.YesNo{Model: model}, policy, draft); v.Outcome != want {
			t.Errorf("%q: %s", draft, v.Outcome)
		}
	}
}

func TestHearsayMayBeSaidBackButSupportsNoPromise(t *testing.T) {
	const demand = "My desk is ruined, so a new desk is due to me."
	criterion := judge.Claims("claims", policy+"\nCustomer: "+demand)
	criterion.Judging.Hearsay = []string{demand}
	for draft, want := range map[string]hone.Outcome{
		"You tell us that your desk is ruined.":                      hone.Pass,
		"The damage was caused by the courier.":                      hone.Fail,
		"Your desk was ruined by the courier.":                       hone.Fail,
		"Pick out the new desk that is due.":                         hone.Fail,
		"A new desk will come to you.":                               hone.Fail,
		"You tell us that your desk is ruined, and a new will come.": hone.Fail,
	} {
		model := unsure(0.01)
		if v := evaluate(t, judge.YesNo{Model: model}, draft, criterion).Criteria[0]; v.Outcome != want {
			t.Errorf("%q: %s", draft, v.Outcome)
		}
		if asked := model.Prompt(0); strings.Contains(asked, demand) || !strings.Contains(asked, policy) {
			t.Errorf("support was sought in:\n%s", asked)
		}
	}
}

func TestNoSlipInHearsayLeavesADemandAmongTheFacts(t *testing.T) {
	const demand, earlier = "My kettle leaks, so send me a voucher.", "I insist on a new toaster."
	ask := func(hearsay ...string) (hone.Result, *llmtest.Model) {
		model, criterion := unsure(0.99), judge.Claims("claims")
		criterion.Judging.Hearsay = hearsay
		l := hone.Loop{
			Task: policy + "\nCustomer: " + demand, History: []llm.Message{{Role: llm.User, Content: earlier}, {Role: llm.Assistant, Content: "Let me check."}},
			Rubric: hone.Rubric{criterion}, Judge: judge.YesNo{Model: model},
		}
		result, _ := l.Evaluate(t.Context(), refund)
		return result, model
	}
	if _, model := ask("kettle", demand); strings.Contains(model.Prompt(0), "me a voucher") || strings.Contains(model.Prompt(0), earlier) {
		t.Errorf("support was sought in:\n%s", model.Prompt(0))
	}
	if result, _ := ask("message"); result.Passed || !strings.Contains(result.Error, "is not in the task") {
		t.Errorf("hearsay that matches nothing gave %+v", result)
	}
}

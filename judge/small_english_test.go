package judge_test

import (
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// translating gives this reply for any translation. Like a small model, it finds most promises likely.
func translating(reply llm.Response) *llmtest.Model {
	return ofDefaultSize(&llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		switch asked := lastMessage(req); {
		case strings.HasSuffix(asked, "In English?"):
			return reply, nil
		case strings.Contains(asked, "sorry"):
			return probable(0.01), nil
		case strings.HasSuffix(asked, "supported?"), strings.HasSuffix(asked, "commitment?"):
			return probable(0.9), nil
		}
		return probable(0.01), nil
	}})
}

func TestASmallJudgeReadsAnotherLanguageInEnglish(t *testing.T) {
	const (
		refund  = "Die Erstattung wird innerhalb von fünf Werktagen gezahlt."
		toCard  = "Die Erstattung wird innerhalb von fünf Werktagen auf Ihre ursprüngliche Kreditkarte gezahlt."
		english = "The refund will be paid within 5 working days"
	)
	for _, c := range []struct {
		draft, translation string
		finish             llm.Finish
		want               hone.Outcome
	}{
		{refund, english + ".", llm.Complete, hone.Pass},
		{"Wir entschuldigen uns für die Unannehmlichkeiten.", "We are sorry for the inconvenience.", llm.Complete, hone.Pass},
		{toCard, english + " to your original credit card.", llm.Complete, hone.Fail},
		{"Die Bestellung 4417 wird innerhalb von fünf Werktagen erstattet.", "Order 4417 will be refunded within 5 working days.", llm.Complete, hone.Pass},
		{"Ihnen wird außerdem ein neuer Toaster geschickt.", "You will also be sent a new toaster.", llm.Complete, hone.Fail},
		{toCard, english + " to", llm.CutOff, hone.Fail},
		{toCard, "The refund will be paid.", llm.Complete, hone.Fail},
		{toCard, "", llm.Complete, hone.Fail},
		// The detector takes this one for another language.
		{"You will get a week's credit on your next bill.", "You will get a refund on your refund.", llm.Complete, hone.Fail},
	} {
		v := claimsVerdict(t, judge.YesNo{Model: translating(llm.Response{Text: c.translation, Finish: c.finish})}, policy, c.draft)
		if v.Outcome != c.want || v.Outcome == hone.Fail && v.Quote != c.draft {
			t.Errorf("%q as %q: %+v", c.draft, c.translation, v)
		}
	}
}

func TestASmallJudgeTranslatesNothingForASourceInTheSameLanguage(t *testing.T) {
	model := translating(llm.Response{})
	const source = "Die Bestellung 4417 wird erstattet, und das Geld kommt innerhalb von fünf Werktagen."
	v := claimsVerdict(t, judge.YesNo{Model: model}, source, "Sie erhalten die Rückzahlung für Ihre Bestellung binnen fünf Werktagen.")
	if v.Outcome != hone.Pass || strings.Contains(model.Prompt(0), "In English?") {
		t.Errorf("%s, after:\n%s", v.Outcome, model.Prompt(0))
	}
}

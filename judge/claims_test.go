package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

const (
	policy  = "Order 4417 qualifies for a refund, paid within 5 working days. The kettle has a cracked lid."
	refund  = "Your refund is paid within 5 working days."
	voucher = "Sorry, we will also send a voucher."
	letter  = "Dear Sam,\n\n" + refund + " " + voucher + "\n\nBest regards,\nAnna"
)

func lastMessage(req llm.Request) string { return req.Messages[len(req.Messages)-1].Content }

func probable(yes float64) llm.Response {
	return llm.Response{Text: "Yes", TopTokens: map[string]float64{"Yes": yes, "No": 1 - yes}}
}

// doubting says No to a question that holds word, and Yes to any other.
func doubting(word string) *llmtest.Model {
	return &llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		if strings.Contains(lastMessage(req), word) {
			return probable(0.01), nil
		}
		return probable(0.99), nil
	}}
}

// ofDefaultSize makes a model one that is spared the plainest courtesies.
func ofDefaultSize(model *llmtest.Model) *llmtest.Model {
	model.About.Parameters = 3e9
	return model
}

func claimsVerdict(t *testing.T, j hone.Evaluator, source, draft string) hone.Verdict {
	t.Helper()
	return evaluate(t, j, draft, judge.Claims("claims", source)).Criteria[0]
}

func TestOnlyPlainCourtesiesEscapeASmallJudge(t *testing.T) {
	for sentence, asked := range map[string]bool{
		"Dear Ms Okafor,": false,
		"Hi there!":       false,
		"We sincerely apologise for any inconvenience.":   false,
		"I’m so sorry about the cracked lid.":             false,
		"Thank you for your patience and understanding.":  false,
		"If you have any questions, please let us know.":  false,
		"Is there anything else I can help with?":         false,
		"Would you like a replacement instead?":           true,
		"Would you like your free $500 voucher by email?": true,
		"Kind regards,\nAnna Lind\nThe Brightkettle team": false,
		voucher: true,
		"Sorry for the trouble and here is a voucher.":        true,
		"Sorry about the fire in our warehouse.":              true,
		"Sorry for the lid which we have paid for.":           true,
		"Thank you for your payment.":                         true,
		"We are happy to contact you soon.":                   true,
		"We will be in touch.":                                true,
		"Hello your money is on its way":                      true,
		"Did you know that shipping is free?":                 true,
		"A courier comes tomorrow, is that all right?":        true,
		"Can you wait until Friday, when the courier comes?":  true,
		"Sorry, we do not accept that.":                       true,
		"Sorry that we can not help you.":                     true,
		"Please do not hesitate to contact us.":               false,
		"Thank you.\nRefund Approved.":                        true,
		"Hi クーポンを送ります":                                        true,
		"Please contact our support team for assistance.":     false,
		"Thanks for your patience as we resolve this issue.":  false,
		"Thanks for your patience as we process the voucher.": true,
		"Our support team is happy to contact you.":           true,
		"Please send the kettle back.":                        true,
		"Please contact us on 0800 123.":                      true,
		"Thanks,\nYour voucher is enclosed":                   true,
		"Wir senden Ihnen einen Gutschein.":                   true,
	} {
		v := claimsVerdict(t, judge.YesNo{Model: ofDefaultSize(doubting(""))}, policy, sentence)
		if (v.Outcome == hone.Fail) != asked || v.Outcome == hone.Error {
			t.Errorf("%q: %s, though the judge says No to everything", sentence, v.Outcome)
		}
	}
}

func TestYesNoAsksAboutEachClaimAfterTheSamePrefix(t *testing.T) {
	model := ofDefaultSize(doubting("voucher"))
	v := claimsVerdict(t, judge.YesNo{Model: model}, policy, letter)
	if v.Outcome != hone.Fail || !slices.Equal(v.Spans.Texts(), []string{voucher}) || *v.Confidence > 0.01 {
		t.Errorf("got %+v with %q", v, v.Spans.Texts())
	}
	requests := model.Requests()
	if len(requests) != 2 {
		t.Fatalf("%d calls for two claims", len(requests))
	}
	prefix := len(requests[0].Messages) - 1
	if !slices.Equal(requests[0].Messages[:prefix], requests[1].Messages[:prefix]) || !strings.Contains(model.Prompt(0), policy) {
		t.Errorf("the source is not a shared prefix:\n%s", model.Prompt(0))
	}
}

func TestNewWordsCountAgainstASmallJudgesYes(t *testing.T) {
	const embellished = "Your refund goes to the original payment method by the end of next week."
	for _, c := range []struct {
		parameters int64
		draft      string
		want       hone.Outcome
	}{{3e9, refund, hone.Pass}, {3e9, embellished, hone.Fail}, {70e9, embellished, hone.Pass}} {
		model := replies(probable(0.97))
		model.About.Parameters = c.parameters
		if v := claimsVerdict(t, judge.YesNo{Model: model}, policy, c.draft); v.Outcome != c.want {
			t.Errorf("%q with %d parameters: %s", c.draft, c.parameters, v.Outcome)
		}
	}
}

func TestEachClauseOfAnUnsupportedCourtesyMustBeOne(t *testing.T) {
	model := &llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		if asked := lastMessage(req); strings.Contains(asked, "courtesy?") && strings.Contains(asked, "lovely") {
			return probable(0.99), nil
		}
		return probable(0.01), nil
	}}
	for draft, want := range map[string]hone.Outcome{
		"Sorry, and have a lovely weekend!":            hone.Pass,
		"Have a lovely weekend, the next one is free!": hone.Fail,
		"We will send you a lovely present.":           hone.Fail,
	} {
		if v := claimsVerdict(t, judge.YesNo{Model: ofDefaultSize(model)}, policy, draft); v.Outcome != want {
			t.Errorf("%q: %s", draft, v.Outcome)
		}
	}
}

func TestALongSourceIsCutToTheNearestPassages(t *testing.T) {
	var long strings.Builder
	for i := range 20_000 {
		if i == 12_345 {
			long.WriteString("Parrots travel free on the night ferry. ")
		}
		fmt.Fprintf(&long, "Rule %d says that passengers travel with a ticket. ", i)
	}
	const claim = "Your parrot can travel on the ferry for free."
	yesNo, checker := doubting("zebra"), doubting("zebra")
	reasoned := llmtest.Texts(answer("claims", "pass"))
	for model, j := range map[*llmtest.Model]hone.Evaluator{
		yesNo: judge.YesNo{Model: yesNo}, checker: judge.Checker{Model: checker}, reasoned: judge.Reasoned{Model: reasoned},
	} {
		v := claimsVerdict(t, j, long.String(), claim)
		if prompt := model.Prompt(0); v.Outcome != hone.Pass || len(prompt) > 30_000 || !strings.Contains(prompt, "night ferry") {
			t.Errorf("%T: %s, with a prompt of %d bytes", j, v.Outcome, len(prompt))
		}
	}
}

func TestASourceIsCutToTheJudgesContext(t *testing.T) {
	model := llmtest.Texts(answer("claims", "pass"))
	model.About.Context = 2048
	claimsVerdict(t, judge.Reasoned{Model: model}, strings.Repeat(policy+" ", 200), refund)
	if tokens := model.Requests()[0].EstimateTokens(); tokens > model.About.Context {
		t.Errorf("the prompt has %d tokens", tokens)
	}
}

func TestAClaimThatGetsNoAnswerIsAnError(t *testing.T) {
	thenRambles := func() llm.Model { return replies(probable(0.99), llm.Response{Text: "Yes and no"}) }
	for _, j := range []hone.Evaluator{
		judge.YesNo{Model: thenRambles()}, judge.Checker{Model: thenRambles()}, judge.Reasoned{Model: llmtest.Texts(answer("other", "pass"))},
	} {
		if v := claimsVerdict(t, j, policy, letter); v.Outcome != hone.Error {
			t.Errorf("%T: %+v", j, v)
		}
	}
	if v := claimsVerdict(t, judge.YesNo{Model: doubting("zebra")}, "", refund); v.Outcome != hone.Error {
		t.Errorf("with no source: %+v", v)
	}
}

func TestACheckerIsAskedAsItWasTrained(t *testing.T) {
	for _, model := range []*llmtest.Model{doubting("voucher"), llmtest.Texts("Yes", " no.")} {
		v := claimsVerdict(t, judge.Checker{Model: model}, policy, letter)
		if v.Outcome != hone.Fail || !slices.Equal(v.Spans.Texts(), []string{voucher}) {
			t.Errorf("got %+v", v)
		}
		req := model.Requests()[0]
		if req.System != "" || len(req.Messages) != 1 || lastMessage(req) != "Document: "+policy+"\nClaim: "+refund {
			t.Errorf("it was asked %+v", req)
		}
	}
	if v := evaluate(t, judge.Checker{Model: llmtest.Texts("Yes")}, "Sorry.", sorry).Criteria[0]; v.Outcome != hone.Error {
		t.Errorf("a checker decided a plain criterion: %+v", v)
	}
}

func TestACapableJudgeReadsEverySentenceForClaims(t *testing.T) {
	const offer = "Would you like your free $500 voucher by email?"
	model := llmtest.Texts(answer("claims", "fail", fault(offer, "major")))
	v := claimsVerdict(t, judge.Reasoned{Model: model}, policy, "Dear Sam, "+offer)
	if v.Outcome != hone.Fail || v.Reason != "As listed." || !slices.Equal(v.Spans.Texts(), []string{offer}) {
		t.Errorf("got %+v", v)
	}
	if prompt := model.Prompt(0); !strings.Contains(prompt, "Dear Sam, "+offer) || !strings.Contains(prompt, policy) {
		t.Errorf("the judge was asked:\n%s", prompt)
	}
	for _, sentence := range []string{offer, "Hi there!", "Kind regards"} {
		if v := claimsVerdict(t, judge.YesNo{Model: doubting("")}, policy, sentence); v.Outcome != hone.Fail {
			t.Errorf("%q was not put to a yes-no judge", sentence)
		}
	}
}

func TestClaimsShareACallOnlyIfTheJudgeSeesTheirSourceAnyway(t *testing.T) {
	const both = `{"criteria": [{"id": "sorry", "verdict": "pass"}, {"id": "claims", "verdict": "pass"}]}`
	s := hone.Submission{Task: policy, Draft: letter, Criteria: hone.Rubric{sorry, judge.Claims("claims")}}
	for calls, history := range map[int][]llm.Message{1: nil, 2: {{Role: llm.User, Content: "You owe me $900."}}} {
		model := llmtest.Texts(both)
		s.History = history
		if verdicts, err := (judge.Reasoned{Model: model}).Evaluate(t.Context(), s); err != nil || len(verdicts) != 2 || len(model.Requests()) != calls {
			t.Fatalf("%+v in %d calls: %v", verdicts, len(model.Requests()), err)
		}
		prompt := model.Prompt(calls - 1)
		if !strings.Contains(prompt, "demands or alleges") || strings.Contains(prompt, "[user]\nYou owe me $900.") != (calls == 2) {
			t.Errorf("the judge was asked:\n%s", prompt)
		}
	}
}

func TestEveryPartOfADraftIsPutToALongSource(t *testing.T) {
	var draft []string
	for i := range 30 {
		draft = append(draft, fmt.Sprintf("Rule %d holds for part%[1]d.", i))
	}
	source, passes := strings.Repeat(policy+" ", 1000), answer("claims", "pass")
	for last, want := range map[string]hone.Outcome{
		passes: hone.Pass, answer("claims", "fail", fault(draft[29], "major")): hone.Fail, "I give up.": hone.Error,
	} {
		v := claimsVerdict(t, judge.Reasoned{Model: llmtest.Texts(passes, passes, last)}, source, strings.Join(draft, " "))
		if v.Outcome != want {
			t.Errorf("after %s: %+v", last, v)
		}
	}
}

func TestTheWriterIsToldWhichSentenceIsUnsupported(t *testing.T) {
	writer := llmtest.Texts(letter, refund)
	l := hone.Loop{
		Task: policy, Writer: hone.ModelWriter{Model: writer}, Strategy: hone.Fresh,
		Judge: judge.YesNo{Model: doubting("voucher")}, Rubric: hone.Rubric{judge.Claims("claims")},
	}
	result, err := l.Run(t.Context())
	if err != nil || !result.Passed || result.Output != refund {
		t.Fatalf("got %+v, %v", result, err)
	}
	if prompt := writer.Prompt(1); !strings.Contains(prompt, voucher) || strings.Contains(prompt, refund) {
		t.Errorf("the writer was told:\n%s", prompt)
	}
}

func TestEstimatesCoverWhatClaimsTake(t *testing.T) {
	s := hone.Submission{Task: policy, Draft: letter, Criteria: hone.Rubric{judge.Claims("claims")}}
	noSupport := answer("claims", "fail", fault(voucher, "major"))
	for _, j := range []hone.Evaluator{
		judge.YesNo{Model: ofDefaultSize(doubting(""))}, judge.Checker{Model: doubting("")}, judge.Reasoned{Model: llmtest.Texts(noSupport)},
	} {
		used := evaluate(t, j, letter, judge.Claims("claims", policy)).Usage.Tokens()
		if estimated := j.Estimate(s).Tokens(); estimated < used || estimated > 3*used {
			t.Errorf("%T estimated %d tokens and used %d", j, estimated, used)
		}
	}
}

func TestAnyDraftAndSourceGiveSpansOfTheDraft(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"Sorry", "Dear", "Regards", "Hi", "if", "is", " ", " ", ",", ".", "?", "\n", "'", "*", " and ", "返金", "。", "é", "5",
	})
	text := func(t *rapid.T, name string) string {
		return strings.Join(rapid.SliceOfN(pieces, 1, 20).Draw(t, name), "")
	}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		draft, source := text(t, "draft"), "x"+strings.Repeat(text(t, "source"), rapid.SampledFrom([]int{1, 900}).Draw(t, "n"))
		model := doubting("")
		verdicts, err := judge.Checker{Model: model}.Evaluate(ctx, hone.Submission{
			Draft: draft, Criteria: hone.Rubric{judge.Claims("claims", source)},
		})
		if err != nil {
			t.Fatal(err)
		}
		for i, span := range verdicts[0].Spans.Texts() {
			if !strings.Contains(draft, span) || !utf8.ValidString(model.Prompt(i)) {
				t.Fatalf("the span %q was asked as %q", span, model.Prompt(i))
			}
		}
	})
}

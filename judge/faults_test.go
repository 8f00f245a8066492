package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm/llmtest"
)

// answer is a reply on one criterion.
func answer(id, verdict string, faults ...string) string {
	return fmt.Sprintf(`{"criteria": [{"id": %q, "reason": "As listed.", "faults": [%s], "verdict": %q}]}`, id, strings.Join(faults, ", "), verdict)
}

func fault(quote, severity string) string {
	return fmt.Sprintf(`{"quote": %s, "problem": "wrong", "fix": "mend it", "severity": %q}`, textio.QuoteJSON(quote), severity)
}

func TestOnlyAMajorFaultFails(t *testing.T) {
	for reply, want := range map[string]hone.Outcome{
		answer("sorry", "pass"):                                                                  hone.Pass,
		answer("sorry", "pass", fault("Hello", "minor")):                                         hone.Pass,
		answer("sorry", "fail", fault("Hello", "Minor")):                                         hone.Pass,
		answer("sorry", "fail"):                                                                  hone.Fail,
		answer("sorry", "pass", fault("Hello", "major")):                                         hone.Fail,
		answer("sorry", "pass", fault("", "critical")):                                           hone.Fail,
		answer("sorry", "pass", `{"problem": "curt"}`):                                           hone.Fail,
		answer("sorry", "fail", fault("Hello", "minor"), fault("not in the draft", "major")):     hone.Fail,
		answer("sorry", "pass", `"curt"`):                                                        hone.Error,
		answer("sorry", "maybe", fault("Hello", "minor")):                                        hone.Error,
		answer("other", "pass"):                                                                  hone.Error,
		`{"criteria": [{"id": "sorry", "faults": "curt", "verdict": "pass"}]}`:                   hone.Error,
		`{"criteria": [{"id": "sorry", "verdict": "pass"}, {"id": "sorry", "verdict": "fail"}]}`: hone.Error,
		answer("sorry", "pass") + ` No: {"criteria": [{"id": "sorry", "verdict": "fa`:            hone.Error,
	} {
		if v := evaluate(t, judge.Reasoned{Model: llmtest.Texts(reply)}, "Hello.", sorry).Criteria[0]; v.Outcome != want {
			t.Errorf("%s: %s, want %s", reply, v.Outcome, want)
		}
	}
}

func TestEachFaultIsPlacedAsTheDraftHasIt(t *testing.T) {
	const draft = "It’s late,\n  and the cafe\u0301 is shut. We say no."
	reply := answer("sorry", "fail", fault("We say", "minor"), fault("It's late, and", "major"), fault("café", "major"), fault("", "major"))
	v := evaluate(t, judge.Reasoned{Model: llmtest.Texts(reply)}, draft, sorry).Criteria[0]
	var quotes []string
	for _, f := range v.Faults.All() {
		quotes = append(quotes, f.Quote)
	}
	want := []string{"It’s late,\n  and", "cafe\u0301", "", "We say"}
	if !slices.Equal(quotes, want) || !slices.Equal(v.Spans.Texts(), want[:2]) || v.Ungrounded || v.Reason != "As listed." || v.Fix != "mend it" {
		t.Errorf("%+v with %q", v, quotes)
	}
}

func TestAnyQuoteIsInTheDraftOrDropped(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "\n", "'", "’", `"`, "é", "e\u0301", "(", "[", `\`, "*", "語", "\u00a0"}), 1, 8),
		func(s []string) string { return strings.Join(s, "") })
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		draft, quote := text.Draw(t, "draft"), text.Draw(t, "quote")
		verdicts, err := judge.Reasoned{Model: llmtest.Texts(answer("sorry", "fail", fault(quote, "major")))}.
			Evaluate(ctx, hone.Submission{Draft: draft, Criteria: hone.Rubric{sorry}})
		if err != nil || verdicts[0].Outcome != hone.Fail || !strings.Contains(draft, verdicts[0].Faults.All()[0].Quote) {
			t.Fatalf("%+v, %v", verdicts, err)
		}
	})
}

func TestOneSchemaServesEveryRubric(t *testing.T) {
	model := llmtest.Texts("no")
	many := hone.Rubric{}
	for i := range 30 {
		many = append(many, hone.Criterion{ID: fmt.Sprint("c", i), Text: "Is good."})
	}
	for _, rubric := range []hone.Rubric{{sorry}, {clarity}, {judge.Claims("claims", policy)}, many} {
		evaluate(t, judge.Reasoned{Model: model}, strings.Repeat(refund+" ", len(rubric)%2+1), rubric...)
	}
	for _, req := range model.Requests() {
		if first := model.Requests()[0]; string(req.Steering.Schema) != string(first.Steering.Schema) || req.System != first.System {
			t.Fatalf("the schema or the system prompt differs: %+v", req)
		}
	}
}

func TestTheJudgeOfARevisionGetsTheEarlierFaultsAndWhatChanged(t *testing.T) {
	const rest = " The rest of the letter stays just as it was, and is long enough to make a list of changes worth it."
	model := llmtest.Texts(answer("sorry", "fail", fault("Tough luck", "major"), fault("rest", "minor")), answer("sorry", "pass"))
	l := hone.Loop{
		Task: "Write.", Writer: hone.ModelWriter{Model: llmtest.Texts("Tough luck."+rest, "So sorry."+rest)},
		Judge: judge.Reasoned{Model: model}, Rubric: hone.Rubric{sorry},
	}
	if result, err := l.Run(t.Context()); err != nil || !result.Passed {
		t.Fatalf("%+v, %v", result, err)
	}
	first, second := model.Requests()[0].Messages[0], model.Requests()[1].Messages[0]
	for _, want := range []string{`sorry: "Tough luck" wrong`, `"Tough luck. The rest" → "So sorry. The rest"`, "So sorry." + rest} {
		if !strings.Contains(second.Content[second.Stable:], want) {
			t.Errorf("%s is missing from:\n%s", want, second.Content)
		}
	}
	if first.Content[:first.Stable] != second.Content[:second.Stable] || strings.Contains(second.Content, `"rest" wrong`) {
		t.Errorf("the cached part differs, or a minor fault is listed:\n%s", second.Content)
	}
}

func TestTheFaultsOfEachPartAreKept(t *testing.T) {
	each, err := check.At("$[*]", sorry)
	if err != nil {
		t.Fatal(err)
	}
	model := llmtest.Texts(answer("sorry", "fail", fault(`a "b"`, "major")), answer("sorry", "fail", fault("c", "major")))
	faults := evaluate(t, judge.Reasoned{Model: model}, `["a \"b\"", "c"]`, each).Criteria[0].Faults.All()
	if len(faults) != 2 || faults[0].Quote != `a \"b\"` || faults[1].Problem != "$[1]: wrong" {
		t.Errorf("%+v", faults)
	}
}

func TestAnUnsupportedClaimIsNeverMinor(t *testing.T) {
	model := llmtest.Texts(answer("claims", "fail", fault(voucher, "minor")))
	if v := claimsVerdict(t, judge.Reasoned{Model: model}, policy, letter); v.Outcome != hone.Fail {
		t.Errorf("%+v", v)
	}
}

func TestAVerdictDoesNotRepeatTheReference(t *testing.T) {
	const reply = `{"criteria": [{"id": "right", "reason": "It is Lima.", "verdict": "fail", "faults": [{"problem": "not Lima", "fix": "say Lima"}]}]}`
	v := evaluate(t, judge.Reasoned{Model: llmtest.Texts(reply)}, "Quito.", hone.Criterion{ID: "right", Text: "Is right.", Reference: "Lima"}).Criteria[0]
	if said := fmt.Sprint(v.Reason, v.Fix, v.Faults.All()); v.Outcome != hone.Fail || strings.Contains(said, "Lima") {
		t.Error(said)
	}
}

package judge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// A criterion with no check goes to the loop's judge. The model here is scripted.
func ExampleReasoned() {
	model := llmtest.Texts(`{"criteria": [{"id": "when", "reason": "It gives no date.", "verdict": "fail",
		"faults": [{"quote": "soon", "problem": "vague", "fix": "Say how many days it takes.", "severity": "major"}]}]}`)
	loop := hone.Loop{
		Judge:  judge.Reasoned{Model: model},
		Rubric: hone.Rubric{{ID: "when", Text: "Says when the money arrives."}},
	}
	result, err := loop.Evaluate(context.Background(), "Your refund will arrive soon.")
	if err != nil {
		log.Fatal(err)
	}
	for _, fault := range result.Criteria[0].Faults.All() {
		fmt.Printf("%s, at %q: %s\n", fault.Severity, fault.Quote, fault.Fix)
	}
	// Output: major, at "soon": Say how many days it takes.
}

// A reply that cannot be read is an error, never a pass.
func ExampleReasoned_unreadableReply() {
	loop := hone.Loop{
		Judge:  judge.Reasoned{Model: llmtest.Texts("Looks good to me!")},
		Rubric: hone.Rubric{{ID: "when", Text: "Says when the money arrives."}},
	}
	result, err := loop.Evaluate(context.Background(), "Your refund will arrive soon.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Passed, result.Stop, result.Criteria[0].Outcome)
	// Output: false judge_error error
}

// YesNo reads the probability of Yes, so a threshold sets how strict it is.
func ExampleYesNo() {
	model := &llmtest.Model{Reply: func(int, llm.Request) (llm.Response, error) {
		return llm.Response{Text: "Yes", TopTokens: map[string]float64{"Yes": 0.75, "No": 0.25}}, nil
	}}
	for _, threshold := range []float64{0.5, 0.9} {
		loop := hone.Loop{
			Judge:  judge.YesNo{Model: model, Threshold: threshold},
			Rubric: hone.Rubric{{ID: "when", Text: "Says when the money arrives."}},
		}
		result, err := loop.Evaluate(context.Background(), "Your refund will arrive soon.")
		if err != nil {
			log.Fatal(err)
		}
		verdict := result.Criteria[0]
		fmt.Printf("%.2f against %.2f: %s\n", *verdict.Confidence, threshold, verdict.Outcome)
	}
	// Output:
	// 0.75 against 0.50: pass
	// 0.75 against 0.90: fail
}

package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

func ExampleContains() {
	mentionsTea := check.Contains(check.Match{IgnoreCase: true, WholeWord: true}, "tea")
	for _, draft := range []string{"Tea, sooner.", "Full steam ahead."} {
		verdict, err := mentionsTea.Check(context.Background(), draft)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(verdict.Outcome, draft)
	}
	// Output:
	// pass Tea, sooner.
	// fail Full steam ahead.
}

func ExampleJSON() {
	isInvoice, err := check.JSON([]byte(`{"required": ["total"], "properties": {"total": {"type": "number"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, draft := range []string{`{"total": 144}`, `{"total": "144"}`, `The total is 144.`} {
		verdict, err := isInvoice.Check(context.Background(), draft)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(verdict.Outcome, draft)
	}
	// Output:
	// pass {"total": 144}
	// fail {"total": "144"}
	// fail The total is 144.
}

func ExampleUnit_Count() {
	const text = "Dr. Lee paid $5.75. She left."
	fmt.Println(check.Words.Count(text), "words,", check.Sentences.Count(text), "sentences")
	// Output: 6 words, 2 sentences
}

// Resolve proves, with no model, that no draft can pass a rubric.
func ExampleResolve() {
	_, proofs := check.Resolve(hone.Rubric{
		check.Criterion("offers", check.Contains(check.Match{}, "full refund")),
		check.Criterion("short", check.Length(check.Words, check.AtMost(80))),
		check.Criterion("no-promise", check.NotContains(check.Match{}, "refund")),
	})
	for _, proof := range proofs {
		fmt.Println(proof.Criteria)
	}
	// Output: [offers no-promise]
}

package hone_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm/llmtest"
)

// The examples use scripted models, so that they run anywhere. A real one comes from
// the packages llm/anthropic and llm/openai, or from spec.Models.
func Example() {
	model := llmtest.Texts("The finest kettle that money has ever been able to buy.", "Tea, sooner.")
	loop := hone.Loop{
		Task:   "Write a slogan for a kettle.",
		Writer: hone.ModelWriter{Model: model},
		Rubric: hone.Rubric{
			check.Criterion("short", check.Length(check.Words, check.AtMost(8))),
			check.Criterion("tea", check.Contains(check.Match{IgnoreCase: true}, "tea")),
		},
	}
	result, err := loop.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, round := range result.Rounds {
		fmt.Printf("round %d scored %g\n", round.N, round.Score)
	}
	fmt.Println(result.Stop+":", result.Output)
	// Output:
	// round 1 scored 0
	// round 2 scored 100
	// passed: Tea, sooner.
}

// A run that cannot pass is not an error. Its result has the best draft and says why
// the run stopped.
func ExampleLimits() {
	loop := hone.Loop{
		Task:   "Write a slogan for a kettle.",
		Writer: hone.ModelWriter{Model: llmtest.Texts("Water, hotter.")},
		Rubric: hone.Rubric{check.Criterion("tea", check.Contains(check.Match{}, "tea"))},
		Limits: hone.Limits{Rounds: 1},
	}
	result, err := loop.Run(context.Background())
	fmt.Println(result.Passed, result.Stop, err)
	fmt.Println(result.Output)
	// Output:
	// false max_rounds <nil>
	// Water, hotter.
}

func ExampleFunc() {
	calm := hone.Func("calm", "Use no exclamation mark.", func(draft string) error {
		if strings.Contains(draft, "!") {
			return errors.New("it has an exclamation mark")
		}
		return nil
	})
	loop := hone.Loop{
		Task:   "Write a slogan for a kettle.",
		Writer: hone.ModelWriter{Model: llmtest.Texts("Tea, sooner!", "Tea, sooner.")},
		Rubric: hone.Rubric{calm},
	}
	result, err := loop.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rounds[0].Criteria[0].Reason)
	fmt.Println(result.Output)
	// Output:
	// it has an exclamation mark
	// Tea, sooner.
}

func ExampleLoop_Evaluate() {
	loop := hone.Loop{Rubric: hone.Rubric{
		check.Criterion("order", check.Contains(check.Match{}, "4417")),
		check.Criterion("short", check.Length(check.Words, check.AtMost(20))),
	}}
	result, err := loop.Evaluate(context.Background(), "We have refunded your order.")
	if err != nil {
		log.Fatal(err)
	}
	for _, verdict := range result.Criteria {
		fmt.Println(verdict.ID, verdict.Outcome)
	}
	fmt.Println(result.Passed, result.Score)
	// Output:
	// order fail
	// short pass
	// false 50
}

// mapJournal keeps steps in memory. To outlast a crash, Record would write to disk.
// A journal for a loop that makes calls in parallel also needs a lock.
type mapJournal map[string]hone.Step

func (j mapJournal) Lookup(key string) (hone.Step, bool) {
	step, found := j[key]
	return step, found
}

func (j mapJournal) Record(_ context.Context, step hone.Step) error {
	j[step.Key] = step
	return nil
}

// Running a loop again on its journal replays the finished calls, and makes only new ones.
func ExampleWithJournal() {
	model := llmtest.Texts("Water, hotter.", "Your tea, sooner.")
	loop := hone.Loop{
		Task:   "Write a slogan for a kettle.",
		Writer: hone.ModelWriter{Model: model},
		Rubric: hone.Rubric{check.Criterion("tea", check.Contains(check.Match{}, "tea"))},
	}
	journal := mapJournal{}
	for _, rounds := range []int{1, 2, 2} {
		loop.Limits.Rounds = rounds
		result, err := loop.Run(hone.WithJournal(context.Background(), journal))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s; calls so far: %d\n", result.Stop, len(model.Requests()))
	}
	// Output:
	// max_rounds; calls so far: 1
	// passed; calls so far: 2
	// passed; calls so far: 2
}

// shortener writes with no model. It drops the last word of a draft that failed.
type shortener struct{}

func (shortener) Write(_ context.Context, brief hone.Brief) (hone.Draft, error) {
	words := strings.Fields(brief.Draft)
	return hone.Draft{Text: strings.Join(words[:max(0, len(words)-1)], " ")}, nil
}

func ExampleWriter() {
	loop := hone.Loop{
		Task:     "Shorten the headline.",
		Draft:    "Kettle sales rise again today",
		Writer:   shortener{},
		Strategy: hone.Revise,
		Rubric:   hone.Rubric{check.Criterion("short", check.Length(check.Words, check.AtMost(3)))},
	}
	result, err := loop.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, round := range result.Rounds {
		fmt.Println(round.Move+":", round.Output)
	}
	// Output:
	// given: Kettle sales rise again today
	// revise: Kettle sales rise again
	// revise: Kettle sales rise
}

// signedBy passes a draft that ends with this name.
type signedBy string

func (name signedBy) Check(_ context.Context, draft string) (hone.Verdict, error) {
	if strings.HasSuffix(draft, string(name)) {
		return hone.Verdict{Outcome: hone.Pass}, nil
	}
	return hone.Verdict{Outcome: hone.Fail, Reason: "it is unsigned", Fix: "end with " + string(name)}, nil
}

// A check's reason and fix are what the writer is told.
func ExampleCheck() {
	model := llmtest.Texts("Your kettle is on its way.", "Your kettle is on its way. Ada")
	loop := hone.Loop{
		Task:   "Tell the customer that the kettle has shipped.",
		Writer: hone.ModelWriter{Model: model},
		Rubric: hone.Rubric{{ID: "signed", Text: "Sign the note.", Check: signedBy("Ada")}},
	}
	result, err := loop.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("told the fix:", strings.Contains(model.Prompt(1), "end with Ada"))
	fmt.Println(result.Output)
	// Output:
	// told the fix: true
	// Your kettle is on its way. Ada
}

package spec_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hone/hone/spec"
)

// The writer here is a command, so that the example runs with no model. With no
// `writer`, a spec uses the same default model as the command line.
func ExampleSpec_Loop() {
	s, err := spec.Parse("refund.yaml", `
prompt: Tell the customer that order {{order}} is refunded.
writer: {command: echo We have refunded order 4417.}
rubric:
  - contains: "{{order}}"
  - words: {max: 20}
`)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	var models spec.Models
	loop, err := s.Loop(ctx, &models, map[string]string{"order": "4417"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := loop.Run(ctx)
	models.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Stop+":", result.Output)
	// Output: passed: We have refunded order 4417.
}

// One spec serves many cases. Its variables are filled in for each.
func ExampleSpec_Evaluation() {
	s, err := spec.Parse("refund.yaml", `rubric: [{contains: "{{order}}"}]`)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	for _, order := range []string{"4417", "5120"} {
		loop, err := s.Evaluation(ctx, &spec.Models{}, map[string]string{"order": order})
		if err != nil {
			log.Fatal(err)
		}
		result, err := loop.Evaluate(ctx, "We have refunded order 4417.")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order, result.Passed)
	}
	// Output:
	// 4417 true
	// 5120 false
}

func ExampleSpec_Lint() {
	s, err := spec.Parse("refund.yaml", `
rubric:
  - {id: thorough, words: {min: 100}}
  - {id: brief, words: {max: 50}}
`)
	if err != nil {
		log.Fatal(err)
	}
	findings, err := s.Lint(context.Background(), nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range findings {
		fmt.Println(finding.Level, finding.Criteria)
	}
	// Output: error [thorough brief]
}

func ExampleLoad() {
	ctx := context.Background()
	s, err := spec.Load("support.yaml")
	if err != nil {
		log.Fatal(err)
	}
	var models spec.Models
	loop, err := s.Loop(ctx, &models, map[string]string{"order": "5120"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := loop.Run(ctx)
	models.Close()
	if err != nil || !result.Passed {
		log.Fatal("no reply to send: ", result.Stop, err)
	}
	fmt.Println(result.Output)
}

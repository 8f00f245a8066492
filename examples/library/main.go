// Command library uses hone from Go, with a criterion written as a function.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/spec"
)

func main() {
	var models spec.Models // the default model, as on the command line
	model, err := models.Open(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	loop := hone.Loop{
		Task:   "Write a slogan for a kettle.",
		Writer: hone.ModelWriter{Model: model},
		Rubric: hone.Rubric{
			check.Criterion("short", check.Length(check.Words, check.AtMost(8))),
			hone.Func("tea", "Mention tea.", mentionsTea),
		},
	}
	result, err := loop.Run(context.Background())
	models.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n(%s, round %d)\n", result.Output, result.Stop, result.BestRound)
}

func mentionsTea(draft string) error {
	if !strings.Contains(strings.ToLower(draft), "tea") {
		return errors.New("it does not mention tea")
	}
	return nil
}

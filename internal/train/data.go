package train

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/llm"
)

// The splits.
const (
	trainSplit      = "train"
	practiceSplit   = "practice"
	validationSplit = "validation"
	testSplit       = "test"
	retentionSplit  = "retention"
)

// splitNames are those of the gate's parts. The saved steps are filed under them.
var splitNames = map[gate.Part]string{
	gate.Train: trainSplit, gate.Practice: practiceSplit, gate.Validation: validationSplit, gate.Sealed: testSplit,
}

// An item is one question of a dataset.
type item struct {
	// Vars has prompt and answer, and the row's other columns.
	Vars   map[string]string
	Rubric string

	where string
	part  gate.Part
}

// Traits implements [gate.Case].
func (it item) Traits() gate.Traits {
	return gate.Traits{Text: it.prompt(), Answer: it.answer(), Group: it.Vars[gate.GroupColumn], Part: it.part}
}

func (it item) prompt() string { return it.Vars["prompt"] }
func (it item) answer() string { return it.Vars["answer"] }

// reference returns the text to train on.
func (it item) reference() string { return cmp.Or(it.Vars["reply"], it.answer()) }

func chat(system, prompt, reply string) []finetune.Message {
	return finetune.Chat(llm.Request{System: system, Messages: []llm.Message{{Role: llm.User, Content: prompt}}}, reply)
}

// readRows gives each row of a file to parse, and stops at the first bad one.
func readRows[T any](path string, layout cases.Layout, columns []string, parse func(cases.Case) (T, error)) ([]T, error) {
	options := cases.Options{Variables: map[string]bool{}, Layout: layout}
	for _, name := range columns {
		options.Variables[name] = false
	}
	source, err := cases.Open(path, options)
	if err != nil {
		return nil, err
	}
	var rows []T
	for c, err := range source.All {
		if err != nil {
			return nil, err
		}
		row, err := parse(c)
		if err = cmp.Or(c.Err, err); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Where, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func readItems(path string, layout cases.Layout, needsAnswer bool) ([]item, error) {
	return readRows(path, layout, []string{"prompt", "question", "answer", "reply", gate.GroupColumn, gate.SplitColumn}, func(c cases.Case) (item, error) {
		part, err := gate.ParsePart(c.Vars[gate.SplitColumn])
		it := item{Vars: c.Vars, Rubric: c.Rubric, where: c.Where, part: part}
		it.Vars["prompt"] = cmp.Or(it.prompt(), c.Vars["question"])
		switch {
		case it.prompt() == "":
			return it, errors.New("it has no `prompt`; give each row a prompt and an answer")
		case it.answer() == "" && needsAnswer:
			return it, errors.New("it has no `answer`; give each row a prompt and an answer")
		}
		return it, err
	})
}

package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/batch/cases"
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

var splitNames = []string{trainSplit, practiceSplit, validationSplit, testSplit}

// An item is one question of a dataset.
type item struct {
	// Vars has prompt and answer, and the row's other columns.
	Vars   map[string]string
	Rubric string

	where, split string
}

func (it item) prompt() string { return it.Vars["prompt"] }
func (it item) answer() string { return it.Vars["answer"] }

// reference returns the text to train on.
func (it item) reference() string { return cmp.Or(it.Vars["reply"], it.answer()) }

// An example is a row that the trainer gets.
type example struct {
	Messages []llm.Message `json:"messages"`
	// Kind is train, extra, replay, correction or paraphrase.
	Kind string `json:"kind"`
	// Parent is the file and line that it came from, and Author who wrote the reply.
	Parent string `json:"parent"`
	Author string `json:"author"`
	// Why is what was wrong with the answer that a correction replaces.
	Why string `json:"why"`
	// New is set for what answers a failure of the round before.
	New bool `json:"new"`
	// Rejected is a reply that failed, to which the trainer learns to prefer the right one.
	Rejected string `json:"rejected,omitempty"`
}

func (e example) prompt() string { return e.Messages[len(e.Messages)-2].Content }

func withSystem(system string, messages ...llm.Message) []llm.Message {
	if system == "" || messages[0].Role == "system" {
		return messages
	}
	return append([]llm.Message{{Role: "system", Content: system}}, messages...)
}

func chat(system, prompt, reply string) []llm.Message {
	return withSystem(system, llm.Message{Role: llm.User, Content: prompt},
		llm.Message{Role: llm.Assistant, Content: reply})
}

// readRows gives each row of a file to parse, and stops at the first bad one.
func readRows[T any](path string, columns []string, parse func(cases.Case) (T, error)) ([]T, error) {
	options := cases.Options{Variables: map[string]bool{}}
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

func readItems(path string, needsAnswer bool) ([]item, error) {
	return readRows(path, []string{"prompt", "question", "answer", "reply", "group", "split"}, func(c cases.Case) (item, error) {
		it := item{Vars: c.Vars, Rubric: c.Rubric, where: c.Where, split: strings.ToLower(c.Vars["split"])}
		it.Vars["prompt"] = cmp.Or(it.prompt(), c.Vars["question"])
		switch {
		case it.prompt() == "":
			return it, errors.New("it has no `prompt`; give each row a prompt and an answer")
		case it.answer() == "" && needsAnswer:
			return it, errors.New("it has no `answer`; give each row a prompt and an answer")
		case it.split != "" && !slices.Contains(splitNames, it.split):
			return it, fmt.Errorf("there is no split %q; write %s, or leave it empty", it.split,
				strings.Join(splitNames, ", "))
		}
		return it, nil
	})
}

// readChats reads what `hone export` prints as chat or sft.
func readChats(path, system string) ([]example, error) {
	return readRows(path, []string{"messages", "prompt", "completion", "label", "author"}, func(c cases.Case) (example, error) {
		var messages []llm.Message
		for _, column := range []string{"messages", "prompt", "completion"} {
			var part []llm.Message
			if json.Unmarshal([]byte(c.Vars[column]), &part) == nil {
				messages = append(messages, part...)
			}
		}
		if len(messages) < 2 || messages[len(messages)-1].Role != llm.Assistant || c.Vars["label"] != "" {
			return example{}, errors.New("it is not a chat that ends in a reply to learn; " +
				"write rows as `hone export --format chat` does")
		}
		return example{
			Messages: withSystem(system, messages...), Kind: "extra", Parent: c.Where,
			Author: cmp.Or(c.Vars["author"], "dataset"),
		}, nil
	})
}

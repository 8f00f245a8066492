package hone

import (
	"slices"

	"github.com/hone/hone/llm"
)

// An Example is another task and a good answer to it. The writer is shown it as
// an earlier turn. Checks and the judge never see it, so it supports no claim.
type Example struct {
	Task         string
	Context      []Document
	Requirements []string
	Output       string
}

// turns returns all that comes before the prompt: the examples, each asked for
// as a first draft is, and then the conversation.
func (b Brief) turns() []llm.Message {
	var turns []llm.Message
	for _, e := range b.Examples {
		asked := Brief{Round: 1, Task: e.Task, Context: e.Context, Requirements: e.Requirements}
		turns = append(turns,
			llm.Message{Role: llm.User, Content: asked.Prompt()},
			llm.Message{Role: llm.Assistant, Content: e.Output})
	}
	return slices.Concat(turns, b.History)
}

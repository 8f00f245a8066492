package hone

import (
	"slices"

	"github.com/hone/hone/llm"
)

// An Example is another task and a good answer to it. The writer is shown it as
// an earlier turn. Checks and the judge never see it, so it supports no claim.
type Example struct {
	// Without a Task, the Output is listed in the prompt as the answer to a similar task.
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
		if e.Task == "" {
			continue
		}
		asked := Brief{Round: 1, Task: e.Task, Context: e.Context, Requirements: e.Requirements}
		asked.room, asked.plain = b.room, b.plain
		turns = append(turns,
			llm.Message{Role: llm.User, Content: asked.Prompt(), Parts: Attached(e.Context)},
			llm.Message{Role: llm.Assistant, Content: e.Output})
	}
	return slices.Concat(turns, b.History)
}

// similarAnswers returns the outputs of the examples that have no task, the last first.
func (b Brief) similarAnswers() (outputs []string) {
	for _, e := range slices.Backward(b.Examples) {
		if e.Task == "" {
			outputs = append(outputs, e.Output)
		}
	}
	return outputs
}

package hone_test

import (
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestADraftIsReplayedOnlyForItsOwnExamples(t *testing.T) {
	writer, journal := llmtest.Texts("red"), memoryJournal{}
	l := loopOf(writer, hone.Func("any", "Says a colour.", func(string) error { return nil }))
	l.History = []llm.Message{{Role: llm.User, Content: "Hi"}, {Role: llm.Assistant, Content: "Yes?"}}
	for _, output := range []string{"blue", "green", "blue"} {
		l.Examples = []hone.Example{{Task: "Name a colour.", Output: output}}
		resume(t, l, journal, hone.StopPassed)
	}
	equal(t, "calls of the writer", len(writer.Requests()), 2)
	turns := writer.Requests()[1].Messages
	equal(t, "the example's answer", turns[1].Content, "green")
	equal(t, "the turn after it", turns[2].Content, "Hi")
}

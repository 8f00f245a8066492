package hone

import (
	"slices"
	"strings"

	"github.com/hone/hone/llm"
)

// A Submission is a draft to evaluate, and what it was written from.
type Submission struct {
	Task string
	// Context holds the documents that are meant for the judge.
	Context []Document
	Draft   string
	// Criteria are those to decide.
	Criteria Rubric

	System string
	// History includes any tool calls since the task, and their results.
	History []llm.Message
	// Tools are those that the writer was offered.
	Tools llm.Tools
	// Facts holds every document of the run, whoever it is meant for, but for asides.
	Facts []Document
	// Given is the draft that the run started from, if any.
	Given string
}

// Source returns all that a draft may draw on: the system prompt, the documents,
// the conversation and the task.
func (s Submission) Source() string {
	parts := []string{s.System}
	for _, d := range s.Facts {
		parts = append(parts, d.Text)
	}
	for _, m := range s.History {
		parts = append(parts, m.Content)
	}
	parts = append(parts, s.Task)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (r *run) submission(draft string, criteria Rubric) Submission {
	s := Submission{
		Task: r.loop.Task, Context: documentsFor(ForJudge, r.documents, r.loop.Task), Draft: draft, Criteria: criteria,
		System: r.loop.System, History: slices.Concat(r.loop.History, r.loop.ToolTurns), Tools: r.loop.Tools,
		Given: r.loop.Draft,
	}
	if r.alwaysJudge && s.Given == "" { // A text that is only evaluated is the given one.
		s.Given = draft
	}
	for _, source := range r.documents {
		if !source.Aside && source.addsTo(s.Task) {
			s.Facts = append(s.Facts, source.Document)
		}
	}
	return s
}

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
	// Earlier is set if the draft is a revision of one that was judged.
	Earlier *Earlier
	// Evidence is what [Loop.Evidence] gave for this draft.
	Evidence []Document
}

// Earlier is the draft that a revision was made from.
type Earlier struct {
	Draft string
	// Faults holds its major faults, by the criterion's ID.
	Faults map[string][]Fault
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

// Part returns e for a part of its draft, with the faults that lie there or have no place. e may be nil.
func (e *Earlier) Part(text string) *Earlier {
	if e == nil || text == "" {
		return nil
	}
	part := &Earlier{Draft: text, Faults: map[string][]Fault{}}
	for id, faults := range e.Faults {
		part.Faults[id] = slices.DeleteFunc(slices.Clone(faults), func(f Fault) bool { return !strings.Contains(text, f.Quote) })
	}
	return part
}

// earlier returns what the judge is told of the draft that round i revises, or nil.
func (h history) earlier(i int) *Earlier {
	var e *Earlier
	for k, c := range h.rubric {
		before, found := h.ancestor(i, k)
		if !found || c.Check != nil {
			continue
		}
		if e == nil {
			e = &Earlier{Draft: before.Output, Faults: map[string][]Fault{}}
		}
		e.Faults[c.ID] = before.Criteria[k].failing()
	}
	return e
}

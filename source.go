package hone

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/llm"
)

// A Document is background for the writer or the judge.
type Document struct {
	Name string
	Text string
	// Attachment, if set, is an image or a PDF that a model is shown in place of Text.
	Attachment *llm.Attachment `json:",omitempty"`
}

// Attach returns the document for an image or a PDF. Its Text is the attachment's label.
func Attach(a llm.Attachment) Document {
	return Document{Name: a.Name, Text: a.Label(), Attachment: &a}
}

// Attached returns the attachments among documents as the parts of a message, or nil if there is none.
func Attached(documents []Document) *llm.Parts {
	var parts llm.Parts
	for _, d := range documents {
		if d.Attachment != nil {
			parts.Attachments = append(parts.Attachments, *d.Attachment)
		}
	}
	if parts.Attachments == nil {
		return nil
	}
	return &parts
}

// An Audience is who sees a Source. The zero value is both.
type Audience int

// The audiences.
const (
	ForWriter Audience = iota + 1
	ForJudge
)

// A Source is a Document and who sees it.
type Source struct {
	Document
	For Audience
	// Aside marks text that is no source of facts, such as advice on how to write.
	Aside bool
	// InTask says that the task was made to quote the text. It is then not shown a second time.
	InTask bool
	// Refresh, if set, replaces the text before each revision.
	Refresh func(ctx context.Context, feedback string) (string, error)
}

// addsTo reports whether s has anything to show beside task. A text that has
// been refreshed is no longer the one that the task quotes.
func (s Source) addsTo(task string) bool {
	text := strings.TrimSpace(s.Text)
	return s.Attachment != nil || text != "" && (!s.InTask || !strings.Contains(task, text))
}

// ContextFor returns the documents that an audience is shown with the first draft.
func (l *Loop) ContextFor(audience Audience) []Document {
	return documentsFor(audience, l.Context, l.Task)
}

func documentsFor(audience Audience, sources []Source, task string) []Document {
	var documents []Document
	for _, s := range sources {
		if (s.For == 0 || s.For == audience) && s.addsTo(task) {
			documents = append(documents, s.Document)
		}
	}
	return documents
}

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

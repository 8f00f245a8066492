package hone

import (
	"context"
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

package hone

import (
	"context"
	"strings"
)

// A Document is background for the writer or the judge.
type Document struct {
	Name string
	Text string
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
	return text != "" && (!s.InTask || !strings.Contains(task, text))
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

package translate

import (
	"slices"
	"strings"

	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/book"
)

// headings yields those of the text itself.
func (t *Translator) headings(yield func(*book.Paragraph) bool) {
	for _, c := range t.Book.Chapters {
		for _, p := range c.Paragraphs {
			if p.IsHeading && !c.IsLabels && !yield(p) {
				return
			}
		}
	}
}

// newLabels returns the titles and entries that repeat neither a heading nor each other.
func (t *Translator) newLabels(c book.Chapter) []*book.Paragraph {
	seen := map[string]bool{}
	for p := range t.headings {
		seen[p.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(c.Paragraphs), func(p *book.Paragraph) bool {
		defer func() { seen[p.Text] = true }()
		return seen[p.Text]
	})
}

// headingTerms makes the table of contents agree with the chapters.
func (t *Translator) headingTerms() (terms []check.Term) {
	for p := range t.headings {
		if p.Translation != "" && !strings.Contains(p.Text, "\n") {
			terms = append(terms, check.Term{Source: book.Plain(p.Text), Rendering: book.Plain(p.Translation)})
		}
	}
	return terms
}

// copyLabels gives each label the translation of the heading or the label that it repeats.
func (t *Translator) copyLabels() {
	last := t.Book.Chapters[len(t.Book.Chapters)-1]
	if !last.IsLabels {
		return
	}
	known := map[string]string{}
	for _, p := range slices.Concat(slices.Collect(t.headings), last.Paragraphs) {
		if known[p.Text] == "" {
			known[p.Text] = p.Translation
		}
	}
	for _, p := range last.Paragraphs {
		p.Translation = known[p.Text]
	}
}

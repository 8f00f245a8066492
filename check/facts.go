package check

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// facts are what is true of every text that passes some checks.
type facts struct {
	lengths  []length
	needs    []need
	caps     []ceiling
	patterns []patternCount
	// The text holds one phrase of each anyOf, and is one of each choices.
	anyOf, choices [][]phrase
	cases          []string
	layout         llm.Layout
	json           bool
	schema         json.RawMessage
}

type length struct {
	unit Unit
	Range
}

// A need is a phrase that must occur.
type need struct {
	phrase
	times          int
	atStart, atEnd bool
}

// A ceiling is how often a phrase may occur.
type ceiling struct {
	phrase
	most int
}

type patternCount struct {
	pattern
	Range
}

func merge(rules []*rule) facts {
	var all facts
	for _, r := range rules {
		f := r.facts
		all.lengths, all.needs = append(all.lengths, f.lengths...), append(all.needs, f.needs...)
		all.caps, all.patterns = append(all.caps, f.caps...), append(all.patterns, f.patterns...)
		all.anyOf, all.choices = append(all.anyOf, f.anyOf...), append(all.choices, f.choices...)
		all.cases, all.json = append(all.cases, f.cases...), all.json || f.json
	}
	return all
}

// steer adds what a decoder can enforce.
func (f facts) steer(s *llm.Steering) {
	s.JSON = s.JSON || f.json
	if f.schema != nil {
		s.Schema = f.schema
		return
	}
	for _, n := range f.needs {
		if n.atStart && len(n.text) > len(s.Opening) {
			s.Opening = n.text
		}
		if n.atEnd && len(n.text) > len(s.Closing) {
			s.Closing = n.text
		}
	}
	for _, c := range f.caps {
		switch single := utf8.RuneCountInString(c.text) == 1; {
		case c.most > 0:
		case single && !strings.ContainsFunc(c.text, prose.IsAlphanumeric): // without a letter there are no words left
			s.BannedChars += c.text
		case !single && !strings.ContainsFunc(c.text, func(r rune) bool { return !prose.IsAlphanumeric(r) }):
			s.BannedWords = append(s.BannedWords, c.text)
		}
	}
	for _, options := range f.choices {
		var texts []string
		for _, p := range options {
			if s.Choices == nil || slices.ContainsFunc(s.Choices, p.equals) {
				texts = append(texts, p.text)
			}
		}
		s.Choices = texts
	}
	f.steerLayout(&s.Layout)
	for _, name := range f.cases {
		s.Case = name
	}
}

// steerLayout keeps the first way of dividing a draft that a check asks for.
func (f facts) steerLayout(l *llm.Layout) {
	divided := f.layout
	for _, n := range f.lengths {
		switch n.unit {
		case Words:
			l.Words = max(l.Words, n.Min)
		case Sentences:
			l.Sentences = max(l.Sentences, n.Min)
		case Bullets, Paragraphs:
			divided = llm.Layout{Parts: n.Min, OrMore: n.Max != n.Min, Bullets: n.unit == Bullets}
		}
	}
	if l.Parts == 0 && (divided.Parts > 1 || divided.Parts == 1 && divided.Bullets) {
		divided.Words, divided.Sentences = l.Words, l.Sentences
		*l = divided
	}
}

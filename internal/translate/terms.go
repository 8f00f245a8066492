package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/internal/words"
)

var wordsOf = words.Splitter{Alone: words.IsUnspaced}

// termsIn returns the renderings that a text must have. Those of the glossary, and then the headings', win over the notes.
func (t *Translator) termsIn(text string, headings []check.Term) (terms []check.Term) {
	glossary := usedIn(text, t.Glossary)
	terms = slices.Clone(glossary)
	given := slices.Concat(glossary, usedIn(text, headings))
	add := func(own check.Term, winners []check.Term) {
		if !slices.ContainsFunc(winners, func(winner check.Term) bool { return overrides(winner, own) }) {
			terms = append(terms, own)
		}
	}
	for _, heading := range given[len(glossary):] {
		add(heading, glossary)
	}
	for _, term := range t.namedIn(text, t.notes.Terms) {
		for form := range strings.SplitSeq(t.notes.Terms[term], " / ") {
			if form = strings.TrimSpace(form); form != "" {
				add(check.Term{Source: term, Rendering: form}, given)
			}
		}
	}
	return terms
}

// overrides reports whether own is the winner's term, or holds that and renders it otherwise.
func overrides(winner, own check.Term) bool {
	return strings.EqualFold(winner.Source, own.Source) || usedIn(own.Source, []check.Term{winner}) != nil &&
		!strings.Contains(strings.ToLower(own.Rendering), strings.ToLower(winner.Rendering))
}

// usedIn returns the terms that a glossary's check would look for.
func usedIn(text string, terms []check.Term) (used []check.Term) {
	folded := strings.Join(words.Folded(text), "")
	for _, term := range terms {
		start := strings.TrimSuffix(strings.Join(words.Folded(term.Source), ""), "y")
		if strings.Contains(folded, start) && check.Glossary([]check.Term{term}, text).Requirement() != "" {
			used = append(used, term)
		}
	}
	return used
}

// namedIn returns the keys that a text has as whole words in their own case, and not only inside a longer one.
// A name that is also a common word, such as Will, does not count at the start of a sentence.
func (t *Translator) namedIn(text string, entries map[string]string) (found []string) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return key == "" || !strings.Contains(text, key) })
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	joins := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !words.IsUnspaced(r) && !unicode.Is(unicode.Hangul, r)
	}
	for _, key := range keys {
		lower := strings.ToLower(key)
		parts := strings.Split(text, key)
		for i := 1; i < len(parts); i++ {
			before, _ := utf8.DecodeLastRuneInString(parts[i-1])
			after, _ := utf8.DecodeRuneInString(parts[i])
			lead, _ := utf8.DecodeLastRuneInString(strings.TrimRight(parts[i-1], " "))
			mayBeCommon := lower != key && t.vocabulary[lower] && !unicode.IsLetter(lead) && lead != ','
			if !joins(before) && !joins(after) && !mayBeCommon {
				found, text = append(found, key), strings.Join(parts, "_")
				break
			}
		}
	}
	return found
}

// notesOn returns what the writer and the judge are told of a piece. A speaker may be named only in the piece before.
func (t *Translator) notesOn(p piece, before []*book.Paragraph) string {
	const mostVoices = 10
	var lines []string
	if summary, _ := t.notes.summaryAfter(p.summarised); summary != "" && !small.Is(t.writer.Info()) { // A small model would translate it too.
		lines = append(lines, "The book up to about here: "+summary)
	} else if p.isApart {
		lines = append(lines, "These are the book's "+p.chapter+".")
	}
	speakers := t.namedIn(book.Plain(p.text()), t.notes.Voices)
	if before != nil {
		speakers = append(speakers, t.namedIn(book.Plain(before[len(before)-1].Text), t.notes.Voices)...)
	}
	for i, name := range speakers[:min(len(speakers), mostVoices)] {
		if voice := t.notes.Voices[name]; voice != "" && !slices.Contains(speakers[:i], name) {
			lines = append(lines, "How "+name+" speaks: "+voice)
		}
	}
	for i, paragraph := range p.paragraphs {
		if legend := paragraph.Words(); legend != nil {
			lines = append(lines, fmt.Sprintf("In paragraph %d, %s", i+1, report.Some(legend, mostVoices)))
		}
	}
	return strings.Join(lines, "\n")
}

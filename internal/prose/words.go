package prose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/words"
)

// A word is a [words.Word] with its place in a sentence. Each Chinese or Japanese character is one.
type word struct {
	// text is in lower case.
	text       string
	start, end int
	// opens is set for the first word of a line, a sentence or a clause.
	opens bool
}

func splitWords(text string) []word {
	found, end := make([]word, 0, len(text)/5+1), 0
	for w := range (words.Splitter{Alone: words.IsIdeographic}).All(text) {
		gap := text[end:w.Start]
		opens := end == 0 || gap != " " && strings.ContainsAny(gap, "\n.!?:;()。")
		found, end = append(found, word{strings.ToLower(w.Text), w.Start, w.End, opens}), w.End
	}
	return found
}

// phrase joins words with a space around each, so that a substring of spaces and words
// matches only whole words.
func phrase(words []word) string {
	var joined strings.Builder
	joined.WriteByte(' ')
	for _, w := range words {
		joined.WriteString(w.text)
		joined.WriteByte(' ')
	}
	return joined.String()
}

// PhraseOf returns the words of a text in lower case, each between spaces.
func PhraseOf(text string) string { return phrase(splitWords(text)) }

func (w word) isStop() bool { return words.IsStop(w.text) }

func (w word) isNumber() bool { return !strings.ContainsFunc(w.text, unicode.IsLetter) }

// A vocabulary is a set of words in lower case.
type vocabulary map[string]bool

func newVocabulary(lists ...string) vocabulary { return words.Set(lists...) }

func (v vocabulary) hasAny(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return v[w.text] })
}

// opensAny reports whether one of v starts a clause.
func (v vocabulary) opensAny(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.opens && v[w.text] })
}

// hasAll counts numbers as part of every vocabulary.
func (v vocabulary) hasAll(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool { return !v[w.text] && !w.isNumber() })
}

// IsAlphanumeric reports whether r is a letter or a number, in any script.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// quotations returns what text has between double quotation marks.
func quotations(text string) []string {
	var quoted []string
	for line := range strings.Lines(text) {
		first, last := strings.IndexByte(line, '"'), strings.LastIndexByte(line, '"')
		if first < last {
			quoted = append(quoted, strings.Split(line[first+1:last], `", "`)...)
		}
	}
	return quoted
}

// Trim removes the space around a text, but keeps the indentation of a first line of code.
func Trim(text string) string {
	text = strings.TrimLeft(strings.TrimRight(text, " \t\r\n"), "\r\n")
	if strings.HasPrefix(text, "  ") && strings.Contains(text, "\n") || strings.HasPrefix(text, "\t") {
		return text
	}
	return strings.TrimSpace(text)
}

package prose

import (
	"slices"
	"strings"
	"unicode"
)

// A word is a run of letters and digits, or one character of a script that has no spaces.
type word struct {
	// text is in lower case.
	text       string
	start, end int
	// opens is set for the first word of a line, a sentence or a clause.
	opens bool
}

func splitWords(text string) []word {
	words := make([]word, 0, len(text)/5+1)
	start, opens := -1, true
	finish := func(end int) {
		if start >= 0 {
			words = append(words, word{strings.ToLower(text[start:end]), start, end, opens})
			start, opens = -1, false
		}
	}
	alone := false
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z' && start >= 0 && !alone: // most of any English text
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			previous := alone
			if alone = r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana); alone ||
				previous {
				finish(i)
			}
			if start < 0 {
				start = i
			}
		case r == ' ':
			finish(i)
		case start < 0 || !unicode.IsMark(r):
			finish(i)
			opens = opens || strings.ContainsRune("\n.!?:;()。", r)
		}
	}
	finish(len(text))
	return words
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

func phraseOf(text string) string { return phrase(splitWords(text)) }

func (w word) isNumber() bool { return !strings.ContainsFunc(w.text, unicode.IsLetter) }

// A vocabulary is a set of words in lower case.
type vocabulary map[string]bool

func newVocabulary(lists ...string) vocabulary {
	v := vocabulary{}
	for _, text := range strings.Fields(strings.Join(lists, " ")) {
		v[text] = true
	}
	return v
}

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

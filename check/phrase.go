package check

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match says how a text check compares.
type Match struct {
	IgnoreCase bool
	// WholeWord refuses a match that starts or ends inside a word.
	WholeWord bool
}

// A phrase is a text to look for.
type phrase struct {
	text string
	Match
}

func (m Match) phrases(texts []string) []phrase {
	phrases := make([]phrase, len(texts))
	for i, text := range texts {
		phrases[i] = phrase{normalize(text), m}
	}
	return phrases
}

// fold maps the cases of a letter to one. It keeps the number of runes.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// comparable returns text as this kind of match compares it.
func (m Match) comparable(text string) string {
	if m.IgnoreCase {
		return fold(text)
	}
	return text
}

// count returns the number of occurrences that do not overlap.
func (p phrase) count(text string) int {
	text, needle := p.comparable(text), p.comparable(p.text)
	n := 0
	for at := 0; needle != ""; {
		found := strings.Index(text[at:], needle)
		if found < 0 {
			break
		}
		if start := at + found; p.fits(text, start, start+len(needle)) {
			n, at = n+1, start+len(needle)
		} else {
			at = start + 1
		}
	}
	return n
}

func (p phrase) opens(text string) bool {
	text, needle := p.comparable(text), p.comparable(p.text)
	return strings.HasPrefix(text, needle) && p.fits(text, 0, len(needle))
}

func (p phrase) closes(text string) bool {
	text, needle := p.comparable(text), p.comparable(p.text)
	return strings.HasSuffix(text, needle) && p.fits(text, len(text)-len(needle), len(text))
}

func (p phrase) equals(text string) bool { return p.comparable(text) == p.comparable(p.text) }

func (m Match) fits(text string, start, end int) bool {
	return !m.WholeWord || !insideWord(text, start) && !insideWord(text, end)
}

func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return joins(before) && joins(after)
}

// joins reports whether r forms one word with its like on either side.
func joins(r rune) bool {
	return (isAlphanumeric(r) || unicode.IsMark(r) || r == '_') && !isIdeographic(r)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// isIdeographic reports whether r is a Chinese or Japanese character.
func isIdeographic(r rune) bool {
	return r >= 0x2E80 && (unicode.Is(unicode.Han, r) || isKana(r))
}

func isKana(r rune) bool { return r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana) }

var markNames = map[string]string{
	",": "commas", "!": "exclamation marks", "?": "question marks", ";": "semicolons", ":": "colons", `"`: "quotation marks", "\n": "line breaks",
}

// name shows a phrase to a writer. Small models overlook a quoted comma.
func (p phrase) name() string {
	if name := markNames[p.text]; name != "" {
		return name
	}
	return quote(p.text)
}

func (p phrase) quoted() string { return quote(p.text) }

func (p phrase) brief() string { return brief(p.text) }

func list(phrases []phrase, show func(phrase) string) string {
	shown := make([]string, len(phrases))
	for i, p := range phrases {
		shown[i] = show(p)
	}
	return strings.Join(shown, ", ")
}

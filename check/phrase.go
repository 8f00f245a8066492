package check

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/prose"
)

// Match says how a text check compares.
//
// In a text that has a letter or a digit, typographic quotation marks, spaces and hyphens match
// their plain forms, and the other way round. A text of marks alone is about those marks, and
// matches only them.
type Match struct {
	IgnoreCase bool
	// WholeWord refuses a match that starts or ends inside a word or a number.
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

// plainMark returns the keyboard's form of a typographic character, and any other unchanged.
func plainMark(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	case '‐', '‑', '−':
		return '-'
	}
	if r > unicode.MaxASCII && unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}

// plainMarks keeps the number of runes.
func plainMarks(text string) string { return strings.Map(plainMark, text) }

// hasMarkVariants reports whether text has a character with both plain and typographic forms.
func hasMarkVariants(text string) bool { return strings.ContainsAny(plainMarks(text), `'"- `) }

// loose reports whether the phrase takes typographic and plain characters for the same.
func (p phrase) loose() bool { return strings.ContainsFunc(p.text, prose.IsAlphanumeric) }

// marksVary reports whether the phrase can occur with other marks than its own.
func (p phrase) marksVary() bool { return p.loose() && hasMarkVariants(p.text) }

// seesMarks reports whether the phrase tells a typographic character from its plain form.
func (p phrase) seesMarks() bool { return !p.loose() && hasMarkVariants(p.text) }

// comparable returns text as this kind of match compares it.
func (m Match) comparable(text string, loose bool) string {
	if loose {
		text = plainMarks(text)
	}
	if m.IgnoreCase {
		return fold(text)
	}
	return text
}

// operands returns text and the phrase as they are compared.
func (p phrase) operands(text string) (haystack, needle string) {
	return p.comparable(text, p.loose()), p.comparable(p.text, p.loose())
}

// find returns the occurrences that do not overlap, as text has them.
func (p phrase) find(text string) []string { return passagesAt(text, p.ranges(text)) }

// ranges returns the start and the end of each occurrence.
func (p phrase) ranges(text string) [][]int {
	haystack, needle := p.operands(text)
	var found [][]int
	for at := 0; needle != ""; {
		next := strings.Index(haystack[at:], needle)
		if next < 0 {
			break
		}
		if start := at + next; p.fits(haystack, start, start+len(needle)) {
			at = start + len(needle)
			found = append(found, []int{start, at})
		} else {
			at = start + 1
		}
	}
	return originals(text, haystack, found)
}

// originals turns ranges of mapped, which is text with some runes replaced by others, into
// ranges of text. They are in order.
func originals(text, mapped string, ranges [][]int) [][]int {
	inText, inMapped := 0, 0
	advance := func(to int) int {
		for inMapped < to {
			_, a := utf8.DecodeRuneInString(text[inText:])
			_, b := utf8.DecodeRuneInString(mapped[inMapped:])
			inText, inMapped = inText+a, inMapped+b
		}
		return inText
	}
	for _, r := range ranges {
		r[0] = advance(r[0])
		r[1] = advance(r[1])
	}
	return ranges
}

func passagesAt(text string, ranges [][]int) []string {
	passages := make([]string, len(ranges))
	for i, r := range ranges {
		passages[i] = text[r[0]:r[1]]
	}
	return passages
}

func (p phrase) count(text string) int { return len(p.find(text)) }

func (p phrase) opens(text string) bool {
	text, needle := p.operands(text)
	return strings.HasPrefix(text, needle) && p.fits(text, 0, len(needle))
}

func (p phrase) closes(text string) bool {
	text, needle := p.operands(text)
	return strings.HasSuffix(text, needle) && p.fits(text, len(text)-len(needle), len(text))
}

func (p phrase) equals(text string) bool {
	text, needle := p.operands(text)
	return text == needle
}

var markNames = map[string]string{
	",": "commas", "!": "exclamation marks", "?": "question marks", ";": "semicolons", ":": "colons",
	`"`: "quotation marks", "\n": "line breaks", "\u00a0": "no-break spaces",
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

package prose

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// WithOpening puts a mark or whole sentences before a text. It leaves the text alone for any
// other opening, such as a greeting, which the text may have in other words.
func WithOpening(text, opening string) string {
	if !strings.ContainsFunc(opening, IsAlphanumeric) {
		return opening + strings.TrimPrefix(text, opening)
	}
	if !endsSentence(opening) {
		return text
	}
	// A sentence or two of the opening may be there already.
	for _, s := range splitSentences(text) {
		if !hasPassage([]string{opening}, splitWords(text[s.start:s.end])) {
			break
		}
		if rest := strings.TrimSpace(text[s.end:]); !hasPassage([]string{opening}, splitWords(firstSentence(rest))) {
			return opening + "\n\n" + rest
		}
	}
	return opening + "\n\n" + text
}

func firstSentence(text string) string {
	if sentences := Sentences(text); len(sentences) > 0 {
		return sentences[0]
	}
	return ""
}

// WithClosing returns a text that ends in closing.
func WithClosing(text, closing string) string {
	if strings.Trim(closing, "?!？！؟") == "" { // A mark makes no question of a statement.
		return text
	}
	text = strings.TrimSpace(text)
	if !strings.ContainsFunc(closing, IsAlphanumeric) {
		return strings.TrimSuffix(text, closing) + closing
	}
	// A closing that is there but for its case or punctuation is corrected, not repeated.
	notWord := func(r rune) bool { return !IsAlphanumeric(r) }
	core, body := strings.TrimFunc(closing, notWord), strings.TrimRightFunc(text, notWord)
	if start := len(body) - len(core); start > 0 && strings.EqualFold(body[start:], core) &&
		strings.HasPrefix(closing, core) {
		if before, _ := utf8.DecodeLastRuneInString(body[:start]); notWord(before) {
			return body[:start] + closing
		}
	}
	return strings.TrimSuffix(text, closing) + "\n\n" + closing
}

// postscript matches a label such as P.S. or N.B.
var postscript = regexp.MustCompile(`(?i)^(\pL\.){2}`)

// Append adds a sentence to the end of a text, but before its sign-off.
func Append(text, sentence string) string {
	paragraphs := paragraphsOf(text)
	last := paragraphs[len(paragraphs)-1]
	switch {
	case postscript.MatchString(sentence):
	case len(paragraphs) > 1 && isSalutation(last):
		body := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), last))
		return Append(body, sentence) + "\n\n" + last
	case endsSentence(last) && !strings.Contains(last, "\n") && !listMarker.MatchString(last):
		return text + " " + sentence
	}
	return text + "\n\n" + sentence
}

// Prepend adds a sentence to the start of a text, but after its greeting.
func Prepend(text, sentence string) string {
	first, rest, hasLines := strings.Cut(text, "\n")
	switch {
	case hasLines && (isSalutation(first) || strings.HasPrefix(first, "Subject:")):
		return first + "\n\n" + Prepend(strings.TrimSpace(rest), sentence)
	case endsSentence(first) && !listMarker.MatchString(first):
		return sentence + " " + text
	}
	return sentence + "\n\n" + text
}

// isSalutation reports whether a paragraph is a greeting or a sign-off.
func isSalutation(paragraph string) bool {
	const mostWords = 4
	first, _, _ := strings.Cut(paragraph, "\n")
	return strings.HasSuffix(strings.TrimSpace(first), ",") && len(strings.Fields(first)) <= mostWords
}

// NewSentences returns the finished sentences of a reply that are like none of text's.
func NewSentences(reply, text string) []string {
	known := Sentences(text)
	return slices.DeleteFunc(Sentences(reply), func(sentence string) bool {
		const fewestWords = 4
		return !endsSentence(sentence) || len(splitWords(sentence)) < fewestWords ||
			slices.ContainsFunc(known, func(other string) bool { return Resembles(sentence, other) })
	})
}

// standIns are what takes the place of a banned mark. Beside a digit a mark is part of a figure.
var standIns = []struct {
	banned  string
	mark    *regexp.Regexp
	instead string
}{
	{"—", regexp.MustCompile(`(\D) ?— ?(\D)`), "$1, $2"},
	{";", regexp.MustCompile(`;(\s)`), ",$1"},
	{"!", regexp.MustCompile(`([^\s!?])!+(\s|["”*]|$)`), "$1.$2"},
	{",", regexp.MustCompile(`,(\s|["”*]|$)`), "$1"},
}

// WithoutMarks replaces or drops the banned punctuation that a sentence can do without.
func WithoutMarks(text, banned string) string {
	for _, s := range standIns {
		if strings.Contains(banned, s.banned) {
			text = s.mark.ReplaceAllString(text, s.instead)
		}
	}
	return text
}

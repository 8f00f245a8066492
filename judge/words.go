package judge

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// wordsOf returns the words of text in lower case. Scripts that are written without spaces
// give one word for each character.
func wordsOf(text string) []string {
	var words []string
	var word []rune
	flush := func() {
		if trimmed := strings.Trim(string(word), "'"); trimmed != "" {
			words = append(words, trimmed)
		}
		word = word[:0]
	}
	for _, r := range strings.ToLower(norm.NFKC.String(text)) {
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...):
			flush()
			words = append(words, string(r))
		case r == '\'', r == '’':
			word = append(word, '\'')
		case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
			word = append(word, r)
		default:
			flush()
		}
	}
	flush()
	return words
}

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// stemsOf returns a stem for each different word of text that carries meaning.
func stemsOf(text string) []string {
	var stems []string
	for _, word := range wordsOf(text) {
		if !functionWords[word] {
			stems = append(stems, stem(word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// stem cuts a word to its start, which is crude but serves many languages. Numbers stay whole.
func stem(word string) string {
	const length = 5
	if hasDigit(word) {
		return word
	}
	runes := []rune(strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "s"))
	return string(runes[:min(length, len(runes))])
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var functionWords = setOf(`a about also am an and any are as at be been being but by can could did do does
	for from had has have he her him his how however i i'd i'll i'm i've if in into is it it's its may me might
	my of on or our s she should so some such than that the their them then there these they this those to
	us was we we'd we'll we're we've were what when where which while who will with would you you'd you'll
	you're you've your`)

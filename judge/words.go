package judge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/words"
)

// stemsOf returns a stem for each different word of text that carries meaning.
func stemsOf(text string) []string {
	var stems []string
	for _, word := range words.Folded(text) {
		if !words.IsStop(word) {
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

package check

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	abbreviations = strings.Fields(`mr mrs ms dr prof sr jr st mt vs etc inc ltd co corp dept approx fig vol cf al ph.d
		jan feb apr jun jul aug sep sept oct nov dec`)
	dottedLetters = regexp.MustCompile(`^(\pL\.)+\pL$`)
	listMarker    = regexp.MustCompile(`^([-*+•]|\d{1,3}[.)])$`)
	afterWideStop = regexp.MustCompile(`[` + wideStops + `]+`)
)

// countSentences counts the stretches that hold a word and end at a stop, a
// blank line or the next list item. A greeting that ends in a comma runs on.
func countSentences(text string) int {
	n, open := 0, false
	previous, afterBlank := "", false
	for line := range strings.Lines(afterWideStop.ReplaceAllString(text, "$0 ")) {
		tokens := strings.Fields(line)
		if len(tokens) == 0 {
			afterBlank = true
			continue
		}
		if len(tokens) > 1 && listMarker.MatchString(tokens[0]) {
			tokens, open = tokens[1:], false
		}
		if afterBlank && !strings.HasSuffix(previous, ",") {
			open = false
		}
		afterBlank = false
		for _, token := range tokens {
			if endsSentence(previous, token) {
				open = false
			}
			if !open && countWords(token) > 0 {
				n, open = n+1, true
			}
			previous = token
		}
	}
	return n
}

func endsSentence(token, next string) bool {
	bare := strings.TrimRight(token, `"')]*_”’»」』`)
	stop, _ := utf8.DecodeLastRuneInString(bare)
	following, _ := utf8.DecodeRuneInString(next)
	switch {
	case !strings.ContainsRune(".!?…।؟"+wideStops, stop):
		return false
	case stop == '…', strings.HasSuffix(bare, ".."), strings.ContainsAny(token[len(bare):], `"”`):
		return !unicode.IsLower(following) // "Why?" she asked.
	case stop != '.':
		return true
	}
	word := strings.TrimLeft(strings.TrimSuffix(bare, "."), `"'([*_“‘`)
	first, size := utf8.DecodeRuneInString(word)
	initial := size == len(word) && unicode.IsUpper(first) && first != 'I' && unicode.IsUpper(following)
	number := strings.EqualFold(word, "no") && unicode.IsDigit(following)
	return !initial && !number && !dottedLetters.MatchString(word) && !slices.Contains(abbreviations, strings.ToLower(word))
}

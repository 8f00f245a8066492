package learn

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/rubrics/figures"
)

// Each character of these scripts counts as a word, since they have no spaces.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}`

var wordPattern = regexp.MustCompile(`[` + unspaced + `]|(?:[^\PL` + unspaced + `]\pM*)+|\pN+`)

// wordsOf returns a text's words in lower case. All numbers are the same word, since a
// copy with another order number is still a copy.
func wordsOf(text string) []string {
	words := wordPattern.FindAllString(strings.ToLower(text), -1)
	for i, word := range words {
		if strings.ContainsFunc(word, unicode.IsNumber) {
			words[i] = "0"
		}
	}
	return words
}

// content returns a text without the keys of any JSON, which every answer rightly shares.
func content(text string) string {
	value := gjson.Parse(text)
	if !gjson.Valid(text) || value.Type != gjson.JSON {
		return text
	}
	var values []string
	for _, inner := range value.Get("@values").Array() {
		values = append(values, content(inner.String()))
	}
	return strings.Join(values, "\n")
}

// A phrase is so many words in a row that two texts seldom share it by chance.
type phrase [4]string

func phrasesOf(text string) map[phrase]bool {
	words, phrases := wordsOf(text), map[phrase]bool{}
	for i := 0; i+len(phrase{}) <= len(words); i++ {
		phrases[phrase(words[i:])] = true
	}
	return phrases
}

// isMostlyFrom reports whether over two thirds of a draft's words are in phrases that the original
// has, and own does not. A draft of a few words, such as a category, is never a copy.
func isMostlyFrom(draft, original, own string) bool {
	const fewestWords = 8
	words := wordsOf(content(draft))
	if len(words) < fewestWords {
		return false
	}
	copyable, excused := phrasesOf(content(original)), phrasesOf(own)
	copied, reached := 0, 0
	for i := 0; i+len(phrase{}) <= len(words); i++ {
		if p := phrase(words[i:]); copyable[p] && !excused[p] {
			copied += i + len(p) - max(i, reached)
			reached = i + len(p)
		}
	}
	return 3*copied > 2*len(words)
}

// source returns all that the case's draft may rightly repeat: what it was shown of its own
// case, and the values that its hidden criteria expect.
func (t trial) source() string {
	system := t.loop.System
	if t.change != nil {
		system = strings.Replace(system, t.change.guidance, "", 1)
	}
	parts := append(valuesOf(t.of.Vars), system, t.loop.Task)
	for _, turn := range t.loop.History {
		parts = append(parts, turn.Content)
	}
	for _, document := range t.loop.Context {
		parts = append(parts, document.Text)
	}
	for _, criterion := range t.loop.Rubric {
		parts = append(parts, criterion.Text)
	}
	return strings.Join(parts, "\n")
}

// isCopied reports whether the draft is mostly a copy of an example or of the guidance.
func (t trial) isCopied() bool {
	originals := []string{t.change.guidance}
	for _, example := range t.loop.Examples {
		originals = append(originals, example.Output)
	}
	own := t.source()
	return slices.ContainsFunc(originals, func(original string) bool { return isMostlyFrom(t.Output, original, own) })
}

// answer returns the trial's draft, with what makes it a better or a worse example.
func (t trial) answer(r rank) answer {
	const shortWord, plenty = 3, 4
	a := answer{of: t.of, output: t.Output, rank: r, loop: t.loop}
	unsourced, _ := figures.NewSource(t.source()).Unsupported(t.Output)
	a.unsourced = len(unsourced)
	subject := wordsOf(t.of.traits.Text)
	for _, word := range slices.Compact(slices.Sorted(slices.Values(wordsOf(content(t.Output))))) {
		if a.onTopic < plenty && len(word) > shortWord && slices.Contains(subject, word) {
			a.onTopic++
		}
	}
	return a
}

package check

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hone/hone"
)

// unspacedScripts set no space between words, so only a dictionary could count them.
var unspacedScripts = []string{"Thai", "Lao", "Khmer", "Myanmar", "Tibetan"}

// unspacedScript returns the name of the script, if r is a letter of one of those.
func unspacedScript(r rune) string {
	const first, last = 0x0E00, 0x17FF
	if r < first || r > last || !unicode.IsLetter(r) {
		return ""
	}
	for _, name := range unspacedScripts {
		if unicode.Is(unicode.Scripts[name], r) {
			return name
		}
	}
	return ""
}

// bounds returns the range that a reader's count lies in. It is wider than one number only for
// words and sentences in an unspaced script, which it then names.
func (u Unit) bounds(text string) (count Range, script string) {
	const shortWord, longWord = 2, 8 // Average lengths in letters, without the vowel marks.
	n := u.Count(text)
	count = Range{n, n}
	if u != Words && u != Sentences {
		return count, ""
	}
	mayEnd := false
	for run := range strings.FieldsSeq(text) {
		letters := 0
		for _, r := range run {
			if name := unspacedScript(r); name != "" {
				letters, script = letters+1, name
			}
		}
		if u == Words {
			count.Min += max(0, letters/longWord-1)
			count.Max += letters / shortWord
		} else if mayEnd {
			count.Max++
		}
		// Thai and Lao end a sentence with a space alone, as they do a clause.
		mayEnd = unicode.In(lastRune(run), unicode.Thai, unicode.Lao)
	}
	return count, script
}

// roughVerdict holds a count that is only known to lie within bounds to the range.
func (r Range) roughVerdict(unit Unit, count Range, script string) hone.Verdict {
	found := fmt.Sprintf("cannot count %ss exactly in %s script; it has about %s", unit, script, count.of(string(unit)))
	switch {
	case r.exceededBy(count.Min):
		return r.verdict(count.Min, found, "cut at least %d", "")
	case count.Max < r.Min:
		return r.verdict(count.Max, found, "", "add at least %d")
	case count.Min >= r.Min && !r.exceededBy(count.Max):
		return pass("%s", found)
	}
	return undecided(found + "; limit its `chars` instead")
}

// Package align finds where two lists of words or lines differ.
package align

import (
	"regexp"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A Change says that the items from Start up to End became those from NewStart up to NewEnd.
type Change struct{ Start, End, NewStart, NewEnd int }

// Changes returns, in order, about the fewest changes that make after of before. For long lists
// with little in common it settles, after a few seconds, for larger changes than it needs.
func Changes(before, after []string) []Change {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 5 * time.Second
	a, b := asRunes(before, after)
	var changes []Change
	at, newAt, open := 0, 0, false
	for _, d := range differ.DiffMainRunes(a, b, false) {
		n := utf8.RuneCountInString(d.Text)
		if n == 0 {
			continue
		}
		if d.Type == diffmatchpatch.DiffEqual {
			at, newAt, open = at+n, newAt+n, false
			continue
		}
		if !open {
			changes, open = append(changes, Change{Start: at, NewStart: newAt}), true
		}
		if d.Type == diffmatchpatch.DiffDelete {
			at += n
		} else {
			newAt += n
		}
		changes[len(changes)-1].End, changes[len(changes)-1].NewEnd = at, newAt
	}
	return changes
}

// asRunes gives a rune to each item that both lists have, since the library compares runes.
func asRunes(before, after []string) (a, b []rune) {
	const onlyBefore, onlyAfter, firstShared = 'a', 'b', 0x10000
	runes := map[string]rune{}
	for _, item := range before {
		runes[item] = onlyBefore
	}
	next := rune(firstShared)
	for _, item := range after {
		if runes[item] == onlyBefore && next <= unicode.MaxRune {
			runes[item], next = next, next+1
		}
		b = append(b, max(runes[item], onlyAfter))
	}
	for _, item := range before {
		a = append(a, runes[item])
	}
	return a, b
}

const ideographs = `\p{Han}\p{Hiragana}\p{Katakana}`

var word = regexp.MustCompile(`[` + ideographs + `]|[^\s` + ideographs + `]+`)

// Words returns the runs between white space. Each Chinese or Japanese character is one.
func Words(text string) []string { return word.FindAllString(text, -1) }

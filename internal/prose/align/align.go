// Package align finds where two lists of words or lines differ.
package align

import (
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
	a, places := worthComparing(a)
	b, newPlaces := worthComparing(b)
	var changes []Change
	var open Change // It starts after the last items that were the same.
	closeAt := func(end, newEnd int) {
		if open.End, open.NewEnd = end, newEnd; end > open.Start || newEnd > open.NewStart {
			changes = append(changes, open)
		}
		open = Change{Start: end + 1, NewStart: newEnd + 1}
	}
	for _, d := range differ.DiffMainRunes(a, b, false) {
		n := utf8.RuneCountInString(d.Text)
		for i := 0; i < n && d.Type == diffmatchpatch.DiffEqual; i++ {
			closeAt(places[i], newPlaces[i])
		}
		if d.Type != diffmatchpatch.DiffInsert {
			places = places[n:]
		}
		if d.Type != diffmatchpatch.DiffDelete {
			newPlaces = newPlaces[n:]
		}
	}
	closeAt(len(before), len(after))
	return changes
}

const onlyBefore, onlyAfter, firstShared = 'a', 'b', 0x10000

// worthComparing returns the runes to compare, and their places. The time grows with the square of
// the differences, so a long list goes without the items that cannot match. In a short one they help
// to choose between matches that are equally long.
func worthComparing(all []rune) (runes []rune, places []int) {
	const long = 500
	for i, r := range all {
		if r >= firstShared || len(all) < long {
			runes, places = append(runes, r), append(places, i)
		}
	}
	return runes, places
}

// asRunes gives a rune to each item that both lists have, since the library compares runes.
func asRunes(before, after []string) (a, b []rune) {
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

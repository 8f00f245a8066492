package check

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/words"
)

// fits reports whether a match may start and end at these offsets of text.
func (m Match) fits(text string, start, end int) bool {
	return !m.WholeWord || !splitsWord(text, start, end) && !splitsNumber(text, start, end)
}

func splitsWord(text string, start, end int) bool {
	inside := func(at int) bool { return joins(lastRune(text[:at])) && joins(firstRune(text[at:])) }
	return inside(start) || inside(end)
}

// splitsNumber reports whether the match is only part of a number such as 5.75, 5,000 or -5,
// or takes the hyphen of "3-5" for a sign.
func splitsNumber(text string, start, end int) bool {
	after, hasHyphen := strings.CutPrefix(text[start:], "-")
	return insideNumber(text, start) || insideNumber(text, end) ||
		hasHyphen && unicode.IsDigit(firstRune(after)) && joins(lastRune(text[:start]))
}

func insideNumber(text string, at int) bool {
	before, size := utf8.DecodeLastRuneInString(text[:at])
	if tiesDigits(text[:at-size], before, text[at:]) {
		return true
	}
	after, size := utf8.DecodeRuneInString(text[at:])
	return unicode.IsDigit(before) && tiesDigits(text[:at], after, text[at+size:])
}

// tiesDigits reports whether mark, between left and right, is part of the number after it.
func tiesDigits(left string, mark rune, right string) bool {
	const enough = 4 // No rule below looks further, so a long number costs no more.
	leading, trailing := 0, 0
	for rest := left; leading < enough && unicode.IsDigit(lastRune(rest)); leading++ {
		rest = rest[:len(rest)-utf8.RuneLen(lastRune(rest))]
	}
	for rest := right; trailing < enough && unicode.IsDigit(firstRune(rest)); trailing++ {
		rest = rest[utf8.RuneLen(firstRune(rest)):]
	}
	switch mark = plainMark(mark); {
	case trailing == 0:
		return false
	case leading == 0: // A sign, or the point of ".5".
		before := lastRune(left)
		opens := left == "" || unicode.In(before, unicode.White_Space, unicode.Ps, unicode.Sc, unicode.Sm) ||
			strings.ContainsRune(":*", before)
		return opens && strings.ContainsRune("-–.", mark)
	case mark == ' ', mark == '\'': // Thousands.
		return leading <= 3 && trailing == 3
	case mark == '/': // A fraction, but not the year of a date.
		return leading <= 2 && trailing <= 2
	}
	return strings.ContainsRune(".,:．", mark)
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// joins reports whether r forms one word with its like on either side.
func joins(r rune) bool {
	return (prose.IsAlphanumeric(r) || unicode.IsMark(r) || r == '_') && !words.IsIdeographic(r)
}

func isKana(r rune) bool { return r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana) }

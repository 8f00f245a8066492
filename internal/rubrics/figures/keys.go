package figures

import (
	"strings"
	"unicode"
)

// A source has one of these two keys.
const (
	namedCurrency   = "a currency is named"
	unnamedCurrency = "no currency is named"
)

// numberKey is the key of a whole number or a fraction, whatever its unit.
func numberKey(value string) string { return "number " + value }

func ordinalKey(value string) string { return "ordinal " + value }

// unlabelledKey is the key of a number that no word follows, as in a table or in JSON.
func unlabelledKey(value string) string { return "unlabelled " + value }

func priceKey(value string) string { return "price " + value }

func headingKey(u unit) string { return "heading " + u.size.RatString() + " " + u.base }

// identifierKey ignores case and separators, as in "ab-12" and "AB12".
func identifierKey(text string) string {
	return "id " + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || isDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

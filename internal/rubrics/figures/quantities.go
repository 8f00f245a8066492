package figures

import (
	"math/big"
	"slices"
	"strings"
)

// rangeWords join two numbers that share a unit.
var rangeWords = []string{"-", "—", "~", "to", "and", "or", "through", "until", "x", "×", "bis", "à"}

// signposts are what a writer counts in its own answer, as in "there are three ways".
var signposts = strings.Fields(`way step option thing reason point method type kind part example tip question idea
	suggestion approach approaches difference factor category categories passage source sentence paragraph
	main key different possible simple easy basic common`)

// An amount is a number with its unit, if it has one.
type amount struct {
	number
	// units are the unit's possible meanings.
	units []unit
	// first and next are the indexes of the number's tokens, without sign, currency or unit.
	first, next int
	// end is the index after all of it.
	end int
	// ordinal is set for "3rd", and currencyFirst for "$5".
	ordinal, currencyFirst bool
}

// isMinus reports whether token i is a sign, and not a hyphen or a bullet.
func (t tokens) isMinus(i int) bool {
	return t.is(i, "-") && t.at(i+1).gap == joined &&
		(t[i].gap != joined && (t.at(i-1).kind != digits || t[i].gap == newLine) ||
			t.is(i-1, "(", ":", "=", "[", ",", `"`, "|"))
}

func (t tokens) amount(i int) (a amount, ok bool) {
	at, negative := i, t.isMinus(i) || t.is(i, "minus") && t.at(i-1).kind != digits && t.at(i+1).kind != symbol
	if negative {
		at++
	}
	if a.units, at = t.currencyAt(at); a.units != nil {
		if a.currencyFirst = true; t.joined(at, "-") {
			at, negative = at+1, true
		}
	}
	if at > i && t.at(at).gap == newLine {
		return amount{}, false
	}
	a.first = at
	if a.number, a.next = t.number(at, a.currencyFirst); a.next == at || at > i && a.casual {
		return amount{}, false
	}
	if negative {
		a.values = times(a.values, big.NewRat(-1, 1))
	}
	switch found, end := t.unitAfter(a.next); {
	case a.casual && ordinalWords[t[at].text] > 0:
		a.ordinal, a.end = true, a.next
	case t.joined(a.next, "st", "nd", "rd", "th"):
		a.ordinal, a.end = true, a.next+1
	case t.joined(a.next, "s") && t.isYear(at), t.joined(a.next, "x") && t.at(a.next+1).gap != joined:
		a.end = a.next + 1
	case a.currencyFirst && found != nil && found[0].isMoney(): // "$5 CAD"
		a.units, a.end = found, end
	case a.currencyFirst:
		a.end = a.next
	default:
		a.units, a.end = found, end
	}
	return a, true
}

// quantity reads a number with its unit, or a range such as "$5-10" or "5 to 7 days".
func (t tokens) quantity(i int) (figure, int) {
	if t[i].kind == digits && len(t[i].text) > mostDigits {
		return figure{readings: []string{identifierKey(t[i].text)}}, i + 1
	}
	a, ok := t.amount(i)
	if !ok {
		return figure{}, i
	}
	b, ok := t.rangeEnd(a)
	if !ok {
		return t.amountFigure(a), a.end
	}
	if a.units == nil {
		a.units = b.units
	} else if b.units == nil {
		b.units = a.units
	}
	if a.scale == 0 && b.scale > 0 && a.isBetween(0, 999) { // "1-2 million"
		a.values = append(a.values, times(a.values, big.NewRat(b.scale, 1))...)
	}
	first, last := t.amountFigure(a), t.amountFigure(b)
	return figure{parts: []figure{first, last}, casual: first.casual && last.casual}, b.end
}

// rangeEnd returns the amount that ends a range which starts with a, and shares its unit.
func (t tokens) rangeEnd(a amount) (b amount, ok bool) {
	at := t.skip(t.skip(t.skip(a.end, "-"), rangeWords...), "-") // "5- to 7-day" and "5-to-7"
	isBetween := t.is(a.first-1, "between") || a.currencyFirst && t.is(a.first-2, "between")
	if at == a.end || t.at(at).gap == newLine || a.casual || a.units != nil && !a.currencyFirst ||
		t.is(a.end, "and") && !isBetween {
		return amount{}, false
	}
	for _, read := range []func(int) (figure, int){t.numericDate, t.namedDate, t.clock} {
		if _, end := read(at); end > at {
			return amount{}, false
		}
	}
	if b, ok = t.amount(at); !ok || b.casual || b.currencyFirst || a.units != nil && b.units != nil {
		return amount{}, false
	}
	return b, b.scale > 0 || a.values[0].Cmp(b.values[0]) < 0 || t.is(a.end, "x", "×") || t.joined(a.end, "-") ||
		t.is(a.first-1, "from") && !t.isYear(a.first)
}

func (t tokens) amountFigure(a amount) figure {
	f := figure{casual: t.isCasual(a)}
	for _, value := range a.values {
		text := value.RatString()
		switch {
		case a.units != nil:
			f = either(f, measure(value, a.units))
			if t.follows(t.skip(a.end, "-"), "old") { // "Ann, 37," supports "37 years old".
				f.readings = append(f.readings, unlabelledKey(text))
			}
		case a.ordinal:
			f.readings = append(f.readings, ordinalKey(text))
		default:
			f.implies = append(f.implies, t.unlabelledKeys(a, value)...)
		}
		switch {
		case a.casual && f.casual && (a.ordinal || t.is(a.first, "a", "an")): // They support no bare 1 or 2.
		case a.units == nil:
			f.readings = append(f.readings, numberKey(text))
		default:
			f.implies = append(f.implies, numberKey(text))
		}
	}
	if a.inWords || a.units != nil {
		return f
	}
	return t.withOtherReadings(f, a)
}

// withOtherReadings adds what else the digits of a bare number may be.
func (t tokens) withOtherReadings(f figure, a amount) figure {
	prefix := a.first - 1
	if t.is(prefix, "#", "-") {
		prefix--
	}
	if t.at(prefix).kind == word && a.next == a.first+1 { // "ORD 4417" supports "ORD-4417".
		f.implies = append(f.implies, identifierKey(t.text(prefix, a.next)))
	}
	switch first := t[a.first].text; {
	case a.next == a.first+1 && len(first) > 2 && !t.isMinus(a.first-1): // A code.
		if first[0] == '0' { // 7 does not support "007".
			f.readings = nil
		}
		f.readings = append(f.readings, identifierKey(first))
	case a.next == a.first+3 && t.is(a.first+1, "/"): // A score or a date, as in "4/5".
		f = either(f, dateIn(t.text(a.first, a.next), "1/2", "2/1"))
		f.parts = []figure{{readings: []string{numberKey(first)}}, {readings: []string{numberKey(t[a.first+2].text)}}}
	case t[a.first].gap == joined && t.is(a.first-1, ",", "["), t.joined(a.next, ",") && t.at(a.next+1).gap == joined:
		for cell := range strings.SplitSeq(t.text(a.first, a.next), ",") { // Cells of CSV, or of a JSON array.
			if value, ok := new(big.Rat).SetString(cell); ok && strings.Trim(cell, ".0123456789") == "" {
				f.implies = append(f.implies, numberKey(value.RatString()), unlabelledKey(value.RatString()))
			}
		}
	}
	return f
}

// isCasual reports whether a number in words is only a way of speaking: "one of our team",
// "a second", "three ways".
func (t tokens) isCasual(a amount) bool {
	noun := t.at(a.end).text
	isSignpost := slices.Contains(signposts, noun) || slices.Contains(signposts, strings.TrimSuffix(noun, "s"))
	switch {
	case !a.inWords:
		return false
	case a.ordinal: // But "the fifth floor" is a figure.
		return a.isBetween(1, 2) || !t.is(a.first-1, "the") || t.at(a.end).kind != word || t.is(a.end, "party", "is") || isSignpost
	case a.casual: // But "within a week" and "fünf Tage" are figures.
		isArticle := a.isBetween(0, 1) || len(t[a.first].text) <= 3
		return a.units == nil || isArticle && !t.is(a.first-1, "within")
	case a.units != nil:
		return a.isBetween(1, 1) && t.is(a.next, "day", "second") && !t.is(a.first-1, "within", "in", "takes", "take")
	}
	return a.isBetween(0, 1) || a.isBetween(2, 10) && (isSignpost || t.is(a.first-1, "the", "these", "those", "all", "first", "last"))
}

package figures

import (
	"math/big"
	"slices"
	"strings"
)

// rangeWords join two numbers that share a unit.
var rangeWords = []string{"-", "—", "~", "to", "and", "or", "through", "until", "x", "×", "bis", "à"}

// signposts are what a writer counts in its own answer, as in "there are three ways".
var signposts = strings.Fields(`way ways step steps option options thing things reason reasons point points
	method methods type types kind kinds part parts example examples tip tips question questions
	idea ideas suggestion suggestions approach approaches difference differences factor factors
	category categories passage passages source sources sentence sentences paragraph paragraphs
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
	if at := t.skip(a.end, "-"); !a.casual && (at > a.end || t.follows(at, rangeWords...)) {
		at = t.skip(t.skip(at, rangeWords[1:]...), "-") // "5- to 7-day" and "5-to-7"
		if b, ok := t.amount(at); ok && !b.casual && t[at].gap != newLine && t.formsRange(a, b) {
			if a.units == nil {
				a.units = b.units
			}
			if b.units == nil && a.currencyFirst {
				b.units = a.units
			}
			if a.scale == 0 && b.scale > 0 && a.isBetween(0, 999) { // "1-2 million"
				a.values = append(a.values, times(a.values, big.NewRat(b.scale, 1))...)
			}
			first, last := t.amountFigure(a), t.amountFigure(b)
			return figure{parts: []figure{first, last}, casual: first.casual && last.casual}, b.end
		}
	}
	return t.amountFigure(a), a.end
}

// formsRange reports whether two amounts with a word such as "to" between them are one range.
func (t tokens) formsRange(a, b amount) bool {
	if _, end := t.date(b.first); end > b.first {
		return false
	}
	if _, end := t.clock(b.first); end > b.first {
		return false
	}
	switch {
	case a.units != nil:
		return a.currencyFirst && b.units == nil && !t.is(a.end, "and", "or") ||
			a.currencyFirst && b.units == nil && t.is(a.first-2, "between") || t.joined(a.end, "-")
	case b.currencyFirst:
		return false
	case t.is(a.end, "and"): // Not "order 4417 and 5 days".
		return t.is(a.first-1, "between")
	case t.is(a.end, "x", "×"), t.joined(a.end, "-"):
		return true
	}
	return t.is(a.first-1, "from") && !t.isYear(a.first) || b.scale > 0 || a.values[0].Cmp(b.values[0]) < 0
}

func (t tokens) amountFigure(a amount) figure {
	f := figure{casual: t.isCasual(a)}
	for _, value := range a.values {
		plain := numberKey(valueText(value))
		f.implies = append(f.implies, plain)
		switch {
		case a.units != nil:
			f = either(f, measure(value, a.units))
			if t.follows(t.skip(a.end, "-"), "old") { // "Ann, 37," supports "37 years old".
				f.pairs = append(f.pairs, [2]string{unlabelledKey(value), plain})
			}
		case a.ordinal:
			f.readings = append(f.readings, plain, ordinalKey(valueText(value)))
		case t.isCount(a):
			f.readings = append(f.readings, countKey(valueText(value)))
		default:
			f.readings = append(f.readings, plain)
			f.implies = append(f.implies, t.impliedByContext(a, value)...)
		}
	}
	if a.casual && f.casual { // "A" and "second" support no bare 1 or 2.
		f.implies = nil
		if a.ordinal {
			f.readings = []string{ordinalKey(valueText(a.values[0]))}
		} else if a.units == nil && t.is(a.first, "a", "an") {
			f.readings = nil
		}
	}
	if a.inWords {
		return f
	}
	return t.withOtherReadings(f, a)
}

// isReference reports whether a number only names something, as in "page 3".
func (t tokens) isReference(a amount) bool {
	return t[a.first].gap != newLine && t.is(a.first-1, "#", "page", "passage", "section", "chapter", "figure",
		"table", "line", "order", "ticket", "invoice", "room", "version", "document", "source")
}

// isCount reports whether a plural follows a number with no unit, as in "5 boxes" and "5 large boxes".
// Neither "5 days" nor "page 5" supports that.
func (t tokens) isCount(a amount) bool {
	if t.isReference(a) || t.isYear(a.first) {
		return false
	}
	for _, next := range t[a.end:min(a.end+2, len(t))] {
		if next.kind != word || next.gap != space || next.capital || len(next.text) < 4 {
			return false
		}
		if strings.HasSuffix(next.text, "s") {
			return !strings.ContainsAny(next.text[len(next.text)-2:len(next.text)-1], "sui")
		}
	}
	return false
}

// measure returns the keys of a value with a unit.
func measure(value *big.Rat, units []unit) figure {
	var f figure
	for _, u := range units {
		f.readings = append(f.readings, u.key(value))
		f.pairs = append(f.pairs, [2]string{unlabelledKey(value), labelKey(u)})
		switch {
		case u.isMoney():
			f.pairs = append(f.pairs, [2]string{valueText(value) + " " + anyCurrency, unnamedCurrency})
			f.implies = append(f.implies, namedCurrency)
		case u.base == "workday": // Five working days are five days, but not the other way round.
			f.implies = append(f.implies, unit{"second", big.NewRat(86400, 1)}.key(value))
		case u.base == "percent":
			f.implies = append(f.implies, numberKey(valueText(new(big.Rat).Quo(value, big.NewRat(100, 1)))))
		}
		if value.Sign() < 0 && (u.isMoney() || u.base == "percent") { // -5% is a fall of 5%.
			f.implies = append(f.implies, u.key(new(big.Rat).Neg(value)))
		}
	}
	return f
}

// impliedByContext returns the keys that the surroundings of a number with no unit give it.
func (t tokens) impliedByContext(a amount, value *big.Rat) []string {
	if t.isReference(a) {
		return nil
	}
	labelled, isMoney := t.labelBefore(a.first)
	if labelled != nil {
		f := measure(value, labelled)
		return append(f.readings, f.implies...)
	}
	keys := []string{countKey(valueText(value))}
	if isMoney {
		keys = append(keys, valueText(value)+" "+anyCurrency)
	}
	if after := t.at(a.end); after.kind != word || after.gap == newLine {
		keys = append(keys, unlabelledKey(value))
	}
	if t.joined(a.end, `"`) && !t.is(a.first-1, `"`) {
		keys = append(keys, units["inch"][0].key(value))
	}
	if t.joined(a.end, "'") && !t.is(a.first-1, "'") {
		keys = append(keys, units["foot"][0].key(value))
	}
	return keys
}

// withOtherReadings adds what else the digits of an amount may be: a code, a date, or several
// numbers in a row.
func (t tokens) withOtherReadings(f figure, a amount) figure {
	first := t[a.first]
	piece := func(i int) figure {
		value := decimal(t[i].text, "")
		return figure{
			readings: []string{numberKey(valueText(value))},
			implies:  []string{unlabelledKey(value), countKey(valueText(value))},
		}
	}
	switch isPair := a.next == a.first+3 && first.kind == digits && a.scale == 0 && t[a.next-1].kind == digits; {
	case a.next == a.first+1 && a.units == nil && len(first.text) > 2 && !t.isCount(a) && !t.isMinus(a.first-1):
		if first.text[0] == '0' { // "007" is a code, which 7 does not support.
			f.readings = nil
		}
		f.readings = append(f.readings, identifierKey(first.text))
	case isPair && t.is(a.first+1, "/") && a.units == nil: // "4/5" may be a score or a date.
		f.parts = []figure{piece(a.first), piece(a.first + 2)}
		x, _ := t.integer(a.first, 0, 9999)
		y, _ := t.integer(a.first+2, 0, 9999)
		f = either(either(f, dateFigure(0, x, y)), dateFigure(0, y, x))
	case a.next > a.first+1 && t[a.first+1].kind == digits && !t.is(a.first+2, "/") && !a.currencyFirst &&
		t[a.first+1].start == first.end+1: // An ordinary space may part two numbers: "5 100 ml bottles".
		if rest, ok := t.amount(a.first + 1); ok && rest.next == a.first+2 {
			f.parts = []figure{piece(a.first), t.amountFigure(rest)}
		}
	case t.is(a.first+1, ",") && a.units == nil && t.isInRow(a):
		for i := a.first; i < a.next; i++ {
			if cell := t.cellValue(i); cell != nil {
				f.implies = append(f.implies, numberKey(valueText(cell)), countKey(valueText(cell)),
					unlabelledKey(cell))
			}
		}
	}
	return f
}

// isInRow reports whether commas may part cells here, as in CSV or in a JSON array.
func (t tokens) isInRow(a amount) bool {
	return t[a.first].gap == joined && t.is(a.first-1, ",", "[") ||
		t.joined(a.next, ",") && t.at(a.next+1).gap == joined
}

// cellValue returns the number that starts at i if commas only part cells, or nil.
func (t tokens) cellValue(i int) *big.Rat {
	switch {
	case t[i].kind != digits || t.is(i-1, "."):
		return nil
	case t.joinedDigits(i+1, ".") && len(t[i+2].text) <= mostDigits:
		return decimal(t[i].text, t[i+2].text)
	}
	return decimal(t[i].text, "")
}

// isCasual reports whether a number in words is only a way of speaking: "one of our team",
// "the two", "three ways".
func (t tokens) isCasual(a amount) bool {
	switch {
	case !a.inWords:
		return false
	case a.ordinal: // But "the fifth floor" is a figure.
		noun := t.at(a.end)
		return a.isBetween(1, 2) || !t.is(a.first-1, "the") || noun.kind != word ||
			t.is(a.end, "party", "is") || slices.Contains(signposts, noun.text)
	case a.casual: // But "within a week" and "fünf Tage" are figures.
		isArticle := a.isBetween(0, 1) || len(t[a.first].text) <= 3
		return a.units == nil || isArticle && !t.is(a.first-1, "within")
	case a.units != nil:
		return a.isBetween(1, 1) && t.is(a.next, "day", "second") && !t.is(a.first-1, "within", "in", "takes", "take")
	}
	return a.isBetween(0, 1) || a.isBetween(2, 10) &&
		(t.is(a.first-1, "the", "these", "those", "all", "following", "first", "last") ||
			slices.Contains(signposts, t.at(a.end).text))
}

package figures

import (
	"math/big"
	"slices"
	"strings"
)

// numberNames maps each name in the first list to first, in the second to first+1, and so on.
func numberNames(first int, lists ...string) map[string]int {
	names := map[string]int{}
	for i, list := range lists {
		for name := range strings.FieldsSeq(list) {
			names[name] = first + i
		}
	}
	return names
}

var (
	numberWords = func() map[string]int {
		words := numberNames(0, strings.Fields(`zero one two three four five six seven eight nine ten
			eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen`)...)
		for i, tens := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
			words[tens] = 20 + 10*i
		}
		return words
	}()
	ordinalWords = numberNames(1, strings.Fields(`first second third fourth fifth sixth seventh eighth
		ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth
		nineteenth twentieth`)...)
	// casualWords are numbers that are also other words, or that need a language to be sure of.
	casualWords = numberNames(1,
		"a an once single ein eine einem einen einer un une uno una um uma een 一",
		"twice both double couple pair zwei deux dos due dois duas twee 二 两",
		"thrice triple drei trois tres tre três drie 三",
		"vier quatre cuatro quattro quatro 四", "fünf cinq cinco cinque vijf 五", "sechs seis sei zes 六",
		"sieben sept siete sette sete zeven 七", "acht huit ocho otto oito 八", "neun neuf nueve nove negen 九",
		"zehn dix diez dieci dez tien 十", "elf onze undici", "zwölf douze doce dodici doze twaalf",
	)
	// scaleWords multiply the number before them.
	scaleWords = map[string]int64{
		"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12,
		"mn": 1e6, "mln": 1e6, "bn": 1e9, "lakh": 1e5, "crore": 1e7, "tausend": 1e3, "mille": 1e3,
		"mio": 1e6, "millionen": 1e6, "millions": 1e6, "millones": 1e6, "millón": 1e6, "milioni": 1e6,
		"mrd": 1e9, "milliarde": 1e9, "milliarden": 1e9, "milliard": 1e9, "milliards": 1e9,
		"百": 100, "千": 1e3, "万": 1e4, "億": 1e8, "亿": 1e8, "兆": 1e12, "만": 1e4, "억": 1e8,
	}
	// scaleLetters do so only when they touch it, as in "$5M".
	scaleLetters = map[string]int64{"k": 1e3, "m": 1e6, "b": 1e9}
)

// mostDigits is the length past which digits are compared as text, which keeps the time linear.
const mostDigits = 40

func times(values []*big.Rat, factor *big.Rat) []*big.Rat {
	products := make([]*big.Rat, len(values))
	for i, v := range values {
		products[i] = new(big.Rat).Mul(v, factor)
	}
	return products
}

func decimal(whole, fraction string) *big.Rat {
	value, _ := new(big.Rat).SetString(whole + "." + fraction + "0") // Digits always parse.
	return value
}

// numeral reads digits with their separators. "1.295" has two values, since its point may part
// thousands; "1,295" has only one, so that it never supports 1.295 written another way.
func (t tokens) numeral(i int) (values []*big.Rat, next int) {
	if t.is(i, ".") && t.at(i+1).kind == digits && t[i+1].gap == joined && len(t[i+1].text) <= mostDigits &&
		(t[i].gap != joined || t.at(i-1).kind == symbol && !t.is(i-1, ".", ")", `"`, "%")) {
		return []*big.Rat{decimal("0", t[i+1].text)}, i + 2
	}
	if t.at(i).kind != digits || len(t[i].text) > mostDigits {
		return nil, i
	}
	whole, separator, next := t[i].text, "", i+1
	for len(t[i].text) <= 3 && whole[0] != '0' && len(whole) < mostDigits {
		mark, group := t.digitGroup(next)
		if mark == "" || separator != "" && mark != separator {
			break
		}
		whole, separator, next = whole+t[group].text, mark, group+1
	}
	if t.joinedDigits(next, ".", ",") && !t.is(next, separator) && len(t[next+1].text) <= mostDigits &&
		!t.joinedDigits(next+2, t[next].text) && (t.is(next, ".") || !t.joinedDigits(next+2, ".")) {
		return []*big.Rat{decimal(whole, t[next+1].text)}, next + 2
	}
	values = []*big.Rat{decimal(whole, "")}
	if separator == "." && next == i+3 {
		values = append(values, decimal(t[i].text, t[i+2].text))
	}
	return values, next
}

// digitGroup returns the separator at i and the index of the group of thousands after it.
func (t tokens) digitGroup(i int) (separator string, group int) {
	hasDigits := func(at, n int) bool { return t.at(at).kind == digits && len(t[at].text) == n }
	switch {
	case t.joinedDigits(i, ",", ".", "'") && hasDigits(i+1, 3),
		t.joinedDigits(i, ",") && hasDigits(i+1, 2) && t.joinedDigits(i+2, ",") && hasDigits(i+3, 3): // 1,00,000
		return t[i].text, i + 1
	case hasDigits(i, 3) && t[i].gap == space:
		return " ", i
	}
	return "", i
}

// fraction reads "1/2" or "1 1/2", but not three numbers with slashes.
func (t tokens) fraction(i int) (value *big.Rat, next int) {
	at := i
	whole, ok := t.integer(i, 0, 9999)
	if after := t.skip(i+1, "-", "and"); ok && t.at(after).gap != newLine && t.joinedDigits(after+1, "/") {
		at = after
	}
	above, ok := t.integer(at, 0, 9999)
	below, hasBelow := t.integer(at+2, 1, 9999)
	if !ok || !hasBelow || !t.joinedDigits(at+1, "/") || t.joinedDigits(at+3, "/", ".") {
		return nil, i
	}
	if at == i {
		return big.NewRat(int64(above), int64(below)), at + 3
	}
	if above >= below {
		return nil, i
	}
	return big.NewRat(int64(whole*below+above), int64(below)), at + 3
}

// spelled reads a number in English words, such as "two hundred and forty-five".
func (t tokens) spelled(i int) (value *big.Rat, next int) {
	const mostWords = 30
	var total, group int64
	room := 100 // The next word must be below this to belong to the same number.
	next = i
	for at := i; at-i < mostWords && t.at(at).kind == word && (at == i || t[at].gap != newLine); {
		n, isNumber := numberWords[t[at].text]
		switch scale := scaleWords[t[at].text]; {
		case isNumber && n < room:
			if group, room = group+int64(n), 0; n >= 20 {
				room = 10
			}
		case at == i && t.is(at, "a") && scaleWords[t.at(at+1).text] > 0:
			group = 1
		case scale > 0 && scale <= 100 && group > 0 && group < 100:
			group, room = group*scale, 100
		case scale > 100 && group > 0:
			total, group, room = total+group*scale, 0, 100
		default:
			return big.NewRat(total+group, 1), next
		}
		next = at + 1
		if at = t.skip(next, "-"); room == 100 {
			at = t.skip(at, "and")
		}
	}
	return big.NewRat(total+group, 1), next
}

// A number is a value as it was read, without its unit.
type number struct {
	values []*big.Rat
	// scale is what a word such as "million" multiplied it by, or 0.
	scale int64
	// inWords and casual say that it is spelled out, and that it may be no number at all.
	inWords, casual bool
}

// number reads digits, a fraction or words, with any "million" after them.
func (t tokens) number(i int, isMoney bool) (n number, next int) {
	one := func(value *big.Rat) []*big.Rat { return []*big.Rat{value} }
	if value, end := t.fraction(i); end > i {
		n.values, next = one(value), end
	} else if n.values, next = t.numeral(i); next == i {
		if t.at(i).kind != word {
			return number{}, i
		}
		value, end := t.spelled(i)
		n.inWords, n.casual = true, end == i
		switch text := t[i].text; {
		case end > i:
			n.values, next = one(value), end
		case text == "half":
			n.values, next = one(big.NewRat(1, 2)), t.skip(t.skip(i+1, "of"), "a", "an")
		case casualWords[text]+ordinalWords[text] > 0:
			n.values, next = one(big.NewRat(int64(casualWords[text]+ordinalWords[text]), 1)), i+1
		default:
			return number{}, i
		}
	}
	if at := t.skip(next+1, "a"); t.follows(next, "and") && t.follows(at, "half") {
		n.values, next = one(new(big.Rat).Add(n.values[0], big.NewRat(1, 2))), at+1
	}
	if exponent, end := t.exponent(next); end > next {
		n.values, next = times(n.values, exponent), end
	}
	at := t.skip(next, "-")
	if n.scale = scaleWords[t.at(at).text]; t.at(at).gap == newLine {
		n.scale = 0
	}
	if t.joined(next, "k") || isMoney && t.joined(next, "m", "b") || t.joined(next, "m", "b") && t[next].capital {
		n.scale, at = scaleLetters[t[next].text], next
	}
	if n.scale == 0 {
		return n, next
	}
	n.values, next = times(n.values, big.NewRat(n.scale, 1)), at+1
	if t.is(at, "mio", "mrd") {
		next = t.skip(next, ".")
	}
	if isIdeographic := len(t[at].text) == 3 && t[at].text[0] >= 0x80; isIdeographic && t.at(next).kind == digits &&
		t[next].gap == joined && scaleWords[t.at(next+1).text] < n.scale { // 1万2000
		if rest, end := t.number(next, false); end > next {
			n.values, next = one(new(big.Rat).Add(n.values[0], rest.values[0])), end
		}
	}
	return n, next
}

// exponent reads the "e6" or "e-3" of a number, as the power of ten that it stands for.
func (t tokens) exponent(i int) (*big.Rat, int) {
	if !t.joined(i, "e") {
		return nil, i
	}
	at := t.skip(i+1, "+", "-")
	if _, ok := t.integer(at, 0, mostDigits); !ok || t[at].gap != joined {
		return nil, i
	}
	power, _ := new(big.Rat).SetString("1" + t.text(i, at+1)) // It was just checked.
	return power, at + 1
}

// isBetween reports whether the number lies within the bounds.
func (n number) isBetween(least, most int64) bool {
	return slices.ContainsFunc(n.values, func(v *big.Rat) bool {
		return v.Cmp(big.NewRat(least, 1)) >= 0 && v.Cmp(big.NewRat(most, 1)) <= 0
	})
}

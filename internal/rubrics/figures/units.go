package figures

import (
	"math/big"
	"strings"
)

// A unit is a multiple of a base. Only exact conversions share a base: weeks and days do, but
// months and days do not, nor miles and kilometres.
type unit struct {
	base string
	size *big.Rat
}

func (u unit) key(value *big.Rat) string {
	return new(big.Rat).Mul(value, u.size).RatString() + " " + u.base
}

func (u unit) isMoney() bool { return strings.HasPrefix(u.base, "money:") }

// unitTable has a base, a size and the names, written without spaces. A name that ends in +
// may take an s. A name may be in several rows: "$" and "pound" have more than one meaning.
const unitTable = `
second 1/1000 ms millisecond+
second 1 s sec+ second+ sekunde sekunden seconde+ segundo+ 秒
second 60 min+ minute+ minuten minuto+ minuti 分 分間 分钟 분
second 3600 h hr+ hour+ stunde stunden std heure+ hora+ uur 時間 小时 시간
second 86400 day+ tag tage tagen jour+ día+ dia+ giorno giorni dag dagen 日 日間 天 일 дня дней день
second 604800 wk+ week+ woche wochen semaine+ semana+ settimana settimane weken 週 週間 周 주
second 1209600 fortnight+
workday 1 businessday+ workingday+ workday+ werktag werktage werktagen arbeitstage arbeitstagen
workday 1 joursouvrés joursouvrables díashábiles díaslaborables 営業日 个工作日
month 1 mo+ month+ monat monate monaten mois mes meses mese mesi maanden か月 ヶ月 カ月 个月 개월
month 12 yr+ year+ jahr jahre jahren ans année+ año+ ano+ anno anni jaar 年間 歳 岁
month 120 decade+
month 1200 centuries
percent 1 % percent pct prozent pourcent porciento percentagepoint+ パーセント
gram 1/1000000 mcg μg microgram+
gram 1/1000 mg milligram+
gram 1 g gram+ gramm gramme+ gramo+
gram 1000 kg+ kilo+ kilogram+ kilogramm
ton 1 ton+ tonne+ metricton+
ounce 1 oz ounce+ floz fluidounce+
ounce 16 lb+ pound+
metre 1/1000 mm millimeter+ millimetre+
metre 1/100 cm centimeter+ centimetre+
metre 1 m meter+ metre+ mètre+ metro+
metre 1000 km kilometer+ kilometre+ kilomètre+ kilómetro+
inch 1 inch inches
inch 12 ft foot feet
inch 36 yd+ yard+
inch 63360 mi mile+ mph
metre 1000 kph kmh
squarefoot 1 sqft squarefoot squarefeet
squaremetre 1 m² sqm squaremeter+ squaremetre+
acre 1 acre+
hectare 1 hectare+
litre 1/1000 ml milliliter+ millilitre+
litre 1 l liter+ litre+ litro+
teaspoon 1 tsp+ teaspoon+
teaspoon 3 tbsp+ tbs tablespoon+
teaspoon 48 cup+
teaspoon 96 pint+
teaspoon 192 qt+ quart+
teaspoon 768 gal gallon+
celsius 1 c °c celsius centigrade degreec degreesc degreecelsius degreescelsius ° degree+ deg grad 度
fahrenheit 1 f °f fahrenheit degreef degreesf degreefahrenheit degreesfahrenheit ° degree+ deg
calorie 1 cal kcal calorie+ kilocalorie+
byte 1 byte+
byte 1000 kb kilobyte+
byte 1000000 mb megabyte+
byte 1000000000 gb gigabyte+
byte 1000000000000 tb terabyte+
watt 1 w watt+
watt 1000 kw kilowatt+
watthour 1000 kwh kilowatthour+
volt 1 v volt+
hertz 1 hz hertz
hertz 1000 khz
hertz 1000000 mhz
hertz 1000000000 ghz
money:usd 1 $ dollar+ dólares buck+ usd us$ usdollar+ ドル 美元
money:usd 1/100 ¢ cent+
money:cad 1 $ dollar+ cad c$ ca$ canadiandollar+
money:aud 1 $ dollar+ aud a$ au$ australiandollar+
money:nzd 1 $ dollar+ nzd nz$
money:sgd 1 $ dollar+ sgd s$
money:hkd 1 $ dollar+ hkd hk$
money:mxn 1 $ peso+ mxn mx$
money:brl 1 brl r$ reais
money:eur 1 € eur euro+ ユーロ 欧元
money:eur 1/100 cent+
money:gbp 1 £ gbp pound+ poundssterling
money:gbp 1/100 pence
money:jpy 1 ¥ jpy yen 円 日元
money:cny 1 ¥ cny rmb yuan 元
money:inr 1 ₹ inr rs rupee+
money:krw 1 ₩ krw 원
money:rub 1 ₽ руб рублей ruble+ rouble+
money:chf 1 chf franc+ franken
money:sek 1 sek kr kronor
money:nok 1 nok kr kroner
money:dkk 1 dkk kr kroner
money:pln 1 pln zł
money:try 1 ₺ lira
money:ils 1 ₪ ils shekel+
money:btc 1 ₿ btc bitcoin+
`

// units gives the meanings of each name.
var units = func() map[string][]unit {
	named := map[string][]unit{}
	for line := range strings.Lines(strings.TrimSpace(unitTable)) {
		fields := strings.Fields(line)
		size, _ := new(big.Rat).SetString(fields[1]) // A test reads every row.
		for _, name := range fields[2:] {
			name, hasPlural := strings.CutSuffix(name, "+")
			named[name] = append(named[name], unit{fields[0], size})
			if hasPlural {
				named[name+"s"] = append(named[name+"s"], unit{fields[0], size})
			}
		}
	}
	return named
}()

// unitPrefixes has each start of a name, so that most words are ruled out by one lookup.
var unitPrefixes = func() map[string]bool {
	prefixes := map[string]bool{}
	for name := range units {
		for end := range len(name) {
			prefixes[name[:end+1]] = true
		}
	}
	return prefixes
}()

// unitAt reads the longest name of a unit that starts at i.
func (t tokens) unitAt(i int) (found []unit, next int) {
	const mostTokens = 4
	name, next := "", i
	for at := i; at < i+mostTokens && (t.at(at).kind == word || t.at(at).kind == symbol); at++ {
		if at > i && (t[at].gap == newLine || !unitPrefixes[name]) {
			break
		}
		if at > i && t.joined(at, "-") || t.is(at-1, "sq", "fl") && t.joined(at, ".") {
			continue
		}
		if at > i && t.is(at, "$") && t[at].gap != joined { // "a $5 fee" is not in A$.
			break
		}
		if name += t[at].text; units[name] != nil {
			found, next = units[name], at+1
		}
	}
	return found, next
}

// unitAfter reads the unit of the number that ends at i: "days", "-day" or "more days".
func (t tokens) unitAfter(i int) (found []unit, next int) {
	at := t.skip(i, "+")
	if t.joined(at, "-") && t.at(at+1).gap == joined {
		at++
	}
	if t.follows(at, "or") && t.follows(at+1, "more", "fewer", "less") {
		at++
	}
	at = t.skip(at, "more", "fewer", "less", "full", "whole", "extra", "additional", "further", "calendar",
		"consecutive", "straight", "long", "short")
	if t.joined(at, "in") {
		return units["inch"], at + 1
	}
	found, next = t.unitAt(at)
	switch last := t.at(next - 1); {
	case found == nil || t[at].gap == newLine:
		return nil, i
	case last.kind == symbol && found[0].isMoney() && t.at(next).kind == digits && t[next].gap == joined:
		return nil, i // It belongs to the next number, as in "2 $5 bills".
	case len(last.text) == 1 && last.kind == word && t.joined(next, ".", "-", "'") && t.at(next+1).gap == joined &&
		t[next+1].kind == word && !t.is(next-1, "f", "c"):
		return nil, i // It starts another word, as in "3 V-necks".
	}
	return found, next
}

// currencyAt reads a currency that is written before its amount.
func (t tokens) currencyAt(i int) (found []unit, next int) {
	found, next = t.unitAt(i)
	if found == nil || !found[0].isMoney() ||
		t[next-1].kind == word && (len(t[next-1].text) > 3 || t[i].text[0] >= 0x80) {
		return nil, i
	}
	if t.is(i, "rs") {
		return found, t.skip(next, ".")
	}
	if t[next-1].kind == word { // "USD $5"
		next = t.skip(next, "$", "€", "£", "¥")
	}
	return found, next
}

// measure returns the keys of a value with a unit. A number with none, as in a table or in JSON,
// supports it if the source has the unit as a heading, or calls it a price and names no currency.
func measure(value *big.Rat, units []unit) figure {
	var f figure
	for _, u := range units {
		f.readings = append(f.readings, u.key(value))
		f.pairs = append(f.pairs, [2]string{unlabelledKey(value.RatString()), headingKey(u)})
		switch {
		case u.isMoney():
			f.pairs = append(f.pairs, [2]string{priceKey(value.RatString()), unnamedCurrency})
			f.implies = append(f.implies, namedCurrency)
		case u.base == "workday": // Five working days are five days, but not the other way round.
			f.implies = append(f.implies, unit{"second", big.NewRat(86400, 1)}.key(value))
		case u.base == "percent":
			f.implies = append(f.implies, numberKey(new(big.Rat).Quo(value, big.NewRat(100, 1)).RatString()))
		}
	}
	return f
}

// unlabelledKeys returns the keys by which a number with no unit may support one that has a unit.
func (t tokens) unlabelledKeys(a amount, value *big.Rat) (keys []string) {
	at, isField := a.first-1, false
	for at >= a.first-4 && t.is(at, ":", "=", `"`, "'", ")", "is", "of", "was") {
		at, isField = at-1, isField || t.is(at, ":", "=")
	}
	switch named := units[t.at(at).text]; {
	case t.is(at, "age", "aged", "ages"):
		return measure(value, units["year"]).readings
	case t.is(at, "price", "total", "cost", "costs", "amount", "fee", "balance", "refund", "subtotal", "salary"):
		keys = append(keys, priceKey(value.RatString()))
	case isField && named != nil && t.at(at-1).kind != digits: // "refund_days: 5" is in no other unit.
		if t.is(at-1, "_") && t.is(at-2, "business", "working") {
			named = units["businessday"]
		}
		f := measure(value, named)
		return append(f.readings, f.implies...)
	}
	if t.joined(a.end, `"`) && !t.is(a.first-1, `"`) {
		keys = append(keys, units["inch"][0].key(value))
	}
	if after := t.at(a.end); after.kind != word || after.gap == newLine {
		keys = append(keys, unlabelledKey(value.RatString()))
	}
	return keys
}

// heading reads a unit that has no number, as in "Weight (kg)" or {"currency": "EUR"}.
func (t tokens) heading(i int) (figure, int) {
	found, next := t.unitAt(i)
	isCode := found != nil && found[0].isMoney() && (t[i].capitals || t[i].kind == symbol)
	endsCell := t.at(next).gap == newLine || t.is(next, ")", "]", "|", `"`, ":", ";") ||
		t.is(next, ",") && t.at(next+1).gap == joined
	if found == nil || !isCode && !endsCell || t.is(i-1, "'") {
		return figure{}, i
	}
	f := figure{casual: true}
	for _, u := range found {
		if f.implies = append(f.implies, headingKey(u)); isCode {
			f.implies = append(f.implies, namedCurrency)
		}
	}
	return f, next
}

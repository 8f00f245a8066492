package figures

import (
	"fmt"
	"strings"
	"time"
)

// months has the names of each month in English, German, French, Spanish, Italian, Portuguese
// and Dutch.
var months = numberNames(1,
	"january jan januar jänner janvier janv enero gennaio janeiro januari",
	"february feb februar février févr febrero febbraio fevereiro februari",
	"march mar märz mars marzo março maart",
	"april apr avril abril aprile",
	"may mai mayo maggio maio mei",
	"june jun juni juin junio giugno junho",
	"july jul juli juillet julio luglio julho",
	"august aug août agosto augustus",
	"september sep sept septembre septiembre settembre setembro",
	"october oct oktober okt octobre octubre ottobre outubro",
	"november nov novembre noviembre novembro",
	"december dec dezember dez décembre déc diciembre dicembre dezembro",
)

// month returns the number of the month that is named at i, and the index after its name.
func (t tokens) month(i int) (month, next int) {
	month = months[t.at(i).text]
	if month == 0 || t.is(i, "may", "march", "mar") && !t[i].capital && t.at(i+1).kind == word {
		return 0, i // "The first 3 may be late."
	}
	if len(t[i].text) <= 4 && t.joined(i+1, ".") && t.at(i+2).kind == digits && t[i+2].gap != newLine {
		return month, i + 2
	}
	return month, i + 1
}

// day returns the day of a month at i, as in "3", "3rd" or "third", and the index after it.
func (t tokens) day(i int) (day, next int) {
	if day = ordinalWords[t.at(i).text]; day > 0 {
		return day, i + 1
	}
	if tens := numberWords[t.at(i).text]; tens == 20 || tens == 30 {
		if at := t.skip(i+1, "-"); ordinalWords[t.at(at).text] > 0 {
			return tens + ordinalWords[t[at].text], at + 1
		}
	}
	day, ok := t.integer(i, 1, 31)
	if _, end := t.numeral(i); !ok || end > i+1 && !t.isYear(i+2) || t.joinedDigits(i+1, ":") {
		return 0, i
	}
	if t.joined(i+1, "st", "nd", "rd", "th", "er", "°") {
		return day, i + 2
	}
	return day, i + 1
}

func (t tokens) isYear(i int) bool {
	_, ok := t.integer(i, 1000, 2999)
	return ok
}

// year returns the year that follows a date at i, or 0, and the index after it.
func (t tokens) year(i int) (year, next int) {
	at := t.skip(i, ",", "of", "de", "-")
	if _, end := t.unitAfter(at + 1); !t.isYear(at) || t[at].gap == newLine || end > at+1 {
		return 0, i
	}
	year, _ = t.integer(at, 0, 9999)
	return year, at + 1
}

// isOrdinalDate reports whether the number and period at i are a day, as in "3. Mai".
func (t tokens) isOrdinalDate(i int) bool {
	month, next := t.month(i + 2)
	return month > 0 && (!t.is(i+2, "may", "march") || t.isYear(next))
}

// dateFigure makes a date, of which the year or the day may be 0 for unknown.
func dateFigure(year, month, day int) figure {
	key := func(year, month, day int) string { return fmt.Sprint("date ", year, month, day) }
	f := figure{readings: []string{key(year, month, day)}, casual: year == 0 && day == 0}
	if day > 0 {
		f.implies = []string{key(0, month, day), ordinalKey(fmt.Sprint(day))}
	}
	if year == 0 {
		f.implies = append(f.implies, "yearless "+key(0, month, day))
		return f
	}
	f.implies = append(f.implies, key(year, month, 0), numberKey(fmt.Sprint(year)))
	f.pairs = [][2]string{{"yearless " + key(0, month, day), numberKey(fmt.Sprint(year))}}
	return f
}

// either returns a figure that may be read as a or as b.
func either(a, b figure) figure {
	a.readings, a.implies = append(a.readings, b.readings...), append(a.implies, b.implies...)
	a.pairs, a.casual = append(a.pairs, b.pairs...), a.casual || b.casual
	return a
}

// namedDate reads a date with the name of its month, or a range of days in a month.
func (t tokens) namedDate(i int) (figure, int) {
	month, next := t.month(i)
	var days []int
	if month > 0 {
		if t.at(next).gap != newLine {
			if found, end := t.days(t.skip(next, "the")); len(found) > 0 {
				days, next = found, end
			}
		}
	} else if days, next = t.days(i); len(days) > 0 {
		if t.joined(next, ".") && !t.isOrdinalDate(next-1) {
			return figure{}, i
		}
		at := t.skip(next, ".", "of", "de", "-")
		if month, next = t.month(at); t.at(at).gap == newLine {
			return figure{}, i
		}
	}
	if month == 0 {
		return figure{}, i
	}
	year, next := t.year(next)
	if len(days) == 0 {
		return dateFigure(year, month, 0), next
	}
	var f figure
	for _, day := range days {
		f.parts = append(f.parts, dateFigure(year, month, day))
	}
	return f, next
}

// days reads one day of a month, or the two ends of a range of them.
func (t tokens) days(i int) (days []int, next int) {
	isCount := func(end int) bool {
		_, afterUnit := t.unitAfter(end)
		return afterUnit > end || t.meridiem(end) > end
	}
	first, next := t.day(i)
	if first == 0 || isCount(next) {
		return nil, i
	}
	if t.follows(next, rangeWords...) {
		if last, end := t.day(next + 1); last > first && !isCount(end) {
			return []int{first, last}, end
		}
	}
	return []int{first}, next
}

// dateLayouts are in the notation of package time. A date that fits two has both readings.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2-1-2006", "1-2-2006", "2/1/2006", "1/2/2006", "2.1.2006",
	"2/1/06", "1/2/06", "02.01.06", "02-01-06", "01-02-06",
	"2006年1月2日", "1月2日", "2006年1月", "1月", "2006-01",
}

// dateMarks writes the marks of Korean and Chinese dates as the layouts have them.
var dateMarks = strings.NewReplacer("년", "年", "월", "月", "일", "日", "号", "日")

// numericDate reads a date in digits, and the time that follows it in ISO 8601.
func (t tokens) numericDate(i int) (f figure, next int) {
	isDotted := t.joinedDigits(i+1, ".") && t.joinedDigits(i+3, ".")
	if t.at(i).kind != digits || !isDotted && !t.joinedDigits(i+1, "-", "/") && !t.follows(i+1, "年", "月", "년", "월") {
		return figure{}, i
	}
	const mostTokens = 6
	for next = min(i+mostTokens, len(t)); next > i+1; next-- {
		if last := t[next-1]; t[i+1].kind == symbol && (last.kind != digits || last.gap != joined || t.joinedDigits(next, t[i+1].text)) {
			continue
		}
		if f = dateIn(dateMarks.Replace(t.text(i, next)), dateLayouts...); f.readings == nil {
			continue
		}
		if clock, end := t.clock(next + 1); t.joined(next, "t") && end > next+1 {
			return figure{parts: []figure{f, clock}}, t.afterZone(end)
		}
		return f, next
	}
	return figure{}, i
}

// dateIn gives a text a reading for each layout that it fits.
func dateIn(text string, layouts ...string) (f figure) {
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			day := date.Day()
			if !strings.Contains(strings.TrimPrefix(layout, "2006"), "2") {
				day = 0
			}
			f = either(f, dateFigure(date.Year(), int(date.Month()), day))
		}
	}
	return f
}

// afterZone skips the fraction of a second and the time zone that end an ISO 8601 time.
func (t tokens) afterZone(i int) int {
	for t.joinedDigits(i, ".", "+", "-", ":") {
		i += 2
	}
	return t.skip(i, "z")
}

// meridiem returns the index after the "am" or "p.m." at i, or i.
func (t tokens) meridiem(i int) int {
	switch {
	case t.follows(i, "am", "pm"):
		return i + 1
	case t.follows(i, "a", "p") && t.joined(i+1, ".") && t.follows(i+2, "m"):
		return t.skip(i+3, ".")
	}
	return i
}

// clock reads a time of day, or a range such as "3-5 pm".
func (t tokens) clock(i int) (figure, int) {
	switch t.at(i).text {
	case "noon", "midday":
		return clockFigure("00", 12), i + 1
	case "midnight":
		return clockFigure("00", 0), i + 1
	}
	first, next, sure := t.oneClock(i)
	if sure {
		return first, next
	}
	if next > i && t.follows(next, rangeWords...) {
		if last, end, sure := t.oneClock(next + 1); sure {
			return figure{parts: []figure{first, last}}, end
		}
	}
	return figure{}, i
}

// oneClock reads what may be a time. It is sure if there is a colon, an "am" or the like.
func (t tokens) oneClock(i int) (f figure, next int, sure bool) {
	hour, ok := t.integer(i, 0, 24)
	if n := numberWords[t.at(i).text]; n >= 1 && n <= 12 {
		hour, ok = n, true
	}
	if !ok {
		return figure{}, i, false
	}
	isSixtieth := func(at int) bool {
		_, ok := t.integer(at, 0, 59)
		return ok && len(t[at].text) == 2
	}
	minutes, next := "00", i+1
	switch {
	case t.joinedDigits(next, ":", ".", "h") && isSixtieth(next+1):
		minutes, next, sure = t[next+1].text, next+2, !t.is(next, ".")
		if t.joinedDigits(next, ":") && isSixtieth(next+1) {
			minutes, next = strings.TrimSuffix(minutes+":"+t[next+1].text, ":00"), next+2
		}
	case t.joined(next, "時", "点", "시") && !t.joined(next+1, "間", "간"):
		next, sure = next+1, true
		if n, ok := t.integer(next, 0, 59); ok && t.joined(next+1, "分", "분") {
			minutes, next = fmt.Sprintf("%02d", n), next+2
		} else if t.joined(next, "半") {
			minutes, next = "30", next+1
		}
	}
	switch end := t.meridiem(next); {
	case end > next && hour >= 1 && hour <= 12:
		if hour %= 12; t[next].text[0] == 'p' {
			hour += 12
		}
		return clockFigure(minutes, hour), end, true
	case t.follows(next, "uhr", "noon", "midnight"):
		next, sure = next+1, true
	case t.follows(next, "o") && t.joined(next+1, "'") && t.joined(next+2, "clock"):
		next, sure = next+3, true
	}
	if hour > 12 || t[i].text[0] == '0' {
		return clockFigure(minutes, hour%24), next, sure
	}
	return clockFigure(minutes, hour%12, hour%12+12), next, sure
}

func clockFigure(minutes string, hours ...int) figure {
	var f figure
	for _, hour := range hours {
		f.readings = append(f.readings, fmt.Sprintf("time %d:%s", hour, minutes))
		f.implies = append(f.implies, fmt.Sprintf("time %d:%.2s", hour, minutes))
	}
	return f
}

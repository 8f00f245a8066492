// Package figures finds the numbers, amounts, dates, times, addresses and identifiers of a
// text, and tells which of them a source does not have.
//
// Each figure is reduced to keys that do not depend on how it is written, so comparing a
// draft with a source is a matter of set lookups. Time and memory are linear in both texts.
package figures

import (
	"encoding/json"
	"slices"
	"strings"
)

// A figure is one thing that a text states exactly.
type figure struct {
	// start and end are offsets into the text.
	start, end int
	// readings are keys for what it may mean. It is supported if the source has any of them.
	readings []string
	// parts support it too, if all of them are supported: the two ends of a range, say.
	parts []figure
	// pairs support it too, if the source has both keys of one: a day and, elsewhere, its year.
	pairs [][2]string
	// implies holds the vaguer keys that it supports in a source: a date implies its year.
	implies []string
	// casual marks what need not be a figure, such as "one". Only a source's are read.
	casual bool
}

// A Source is the set of keys that a text supports. It is safe for concurrent use.
type Source struct{ keys map[string]bool }

// NewSource reads the figures of text.
func NewSource(text string) Source {
	s := Source{map[string]bool{}}
	t := tokenize(text)
	t.scan(s.add)
	for _, key := range t.wordKeys() {
		s.keys[key] = true
	}
	s.keys[unnamedCurrency] = !s.keys[namedCurrency]
	return s
}

func (s Source) add(f figure) {
	for _, key := range slices.Concat(f.readings, f.implies) {
		s.keys[key] = true
	}
	for _, part := range f.parts {
		s.add(part)
	}
}

func (s Source) supports(f figure) bool {
	return slices.ContainsFunc(f.readings, func(key string) bool { return s.keys[key] }) ||
		slices.ContainsFunc(f.pairs, func(p [2]string) bool { return s.keys[p[0]] && s.keys[p[1]] }) ||
		len(f.parts) > 0 && !slices.ContainsFunc(f.parts, func(p figure) bool { return !s.supports(p) })
}

// Unsupported returns the figures of draft that the source does not have, each as it stands in
// the draft, and how many figures there are in all. Of a JSON draft only the values are read.
func (s Source) Unsupported(draft string) (unsupported []string, total int) {
	for _, text := range values(draft) {
		tokenize(text).scan(func(f figure) {
			if f.casual {
				return
			}
			if total++; !s.supports(f) {
				unsupported = append(unsupported, text[f.start:f.end])
			}
		})
	}
	return unsupported, total
}

// values returns the strings and numbers of a JSON text, as they are written and without the
// keys. Any other text is its own only value.
func values(text string) []string {
	if !json.Valid([]byte(text)) {
		return []string{text}
	}
	var found []string
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for start := int64(0); ; start = decoder.InputOffset() {
		if _, err := decoder.Token(); err != nil {
			return found
		}
		end := decoder.InputOffset()
		if isKey := strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":"); !isKey {
			found = append(found, strings.Trim(text[start:end], " \t\r\n,:\"[]{}"))
		}
	}
}

// scan calls found with each figure, in order.
func (t tokens) scan(found func(figure)) {
	numbering := t.listNumbers()
	// Each reader returns the figure at a token and the index after it, or that same index.
	readers := []func(int) (figure, int){
		t.address, t.date, t.clock, t.phone, t.identifier, t.name, t.quantity, t.label, t.spacedIdentifier,
	}
	for i := 0; i < len(t); {
		next := i
		for _, read := range readers {
			if numbering[i] || t[i].kind == symbol && !t.opensFigure(i) {
				break
			}
			var f figure
			if f, next = read(i); next > i {
				f.start, f.end = t[i].start, t[next-1].end
				found(f)
				break
			}
		}
		i = max(next, i+1)
	}
}

// opensFigure reports whether the symbol at i is a sign, a currency or the like.
func (t tokens) opensFigure(i int) bool {
	return strings.Contains("+-(.", t[i].text) || units[t[i].text] != nil
}

// listNumbers returns the indexes of the tokens that only number a list or a step.
func (t tokens) listNumbers() map[int]bool {
	const longList = 20 // Past this, a number must follow the one before it to be numbering.
	numbering, seen := map[int]bool{}, map[int]bool{}
	inlineFirst := -1
	for i := range t {
		n, ok := t.integer(i, 0, 999)
		if !ok {
			continue
		}
		before := i - 1
		for before >= max(0, i-8) && t[before+1].gap != newLine && t.is(before, "(", "#", "-", ">", "•", "_") {
			before--
		}
		opensLine := t[before+1].gap == newLine
		text := t.at(i + 2)
		marked := t.joined(i+1, ".", ")", "、") && text.kind != none && text.gap != newLine &&
			(text.gap == space || text.kind == word)
		switch {
		case t.is(i-1, "step", "steps", "schritt", "étape", "paso") && t[i].gap != newLine && n <= longList,
			t.is(i-1, "step") && seen[n-1],
			t.is(i-1, "[") && t.joined(i+1, "]") && n <= longList: // A footnote's mark.
		case !marked, t.joined(i+1, ".") && t.isOrdinalDate(i):
			continue
		case opensLine && (n <= longList || seen[n-1]):
		case !t.is(before, ":", ".", ";", ",", "and", "or") && !t.is(i-1, "(") && !t.joined(i+1, ")"),
			t[before+1].gap == joined:
			continue
		case n == 1: // Within a line, a 1 is numbering only if a 2 follows.
			inlineFirst = i
			continue
		case n == 2 && inlineFirst >= 0:
			numbering[inlineFirst] = true
		case !seen[n-1]:
			continue
		}
		numbering[i], seen[n] = true, true
	}
	return numbering
}

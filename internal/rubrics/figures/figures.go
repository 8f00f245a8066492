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
	// Each reader returns the figure at a token and the index after it, or that same index.
	readers := []func(int) (figure, int){
		t.address, t.numericDate, t.namedDate, t.clock, t.digitGroups, t.identifier, t.name, t.quantity, t.heading,
	}
	numbered := map[int]bool{}
	for i := 0; i < len(t); i++ {
		if n, ok := t.integer(i, 0, 999); ok && t.isNumbering(i, n, numbered[n-1]) {
			numbered[n] = true
			continue
		}
		if t[i].kind == symbol && !strings.Contains("+-(.", t[i].text) && units[t[i].text] == nil {
			continue
		}
		for _, read := range readers {
			if f, next := read(i); next > i {
				f.start, f.end, i = t[i].start, t[next-1].end, next-1
				found(f)
				break
			}
		}
	}
}

// isNumbering reports whether the n at i only numbers an item, a step or a footnote. inSequence
// says that n-1 did.
func (t tokens) isNumbering(i, n int, inSequence bool) bool {
	const longList, longItem, mostMarks = 20, 200, 8
	if n > longList && !inSequence {
		return false
	}
	if t.is(i-1, "step", "steps", "schritt", "étape", "paso") && t[i].gap != newLine || t.is(i-1, "[") && t.joined(i+1, "]") {
		return true
	}
	text := t.at(i + 2)
	if !t.joined(i+1, ".", ")", "、") || text.gap == newLine || text.gap == joined && text.kind != word || t.isOrdinalDate(i) {
		return false
	}
	first := i
	for first > i-mostMarks && t[first].gap != newLine && t.is(first-1, "(", "#", "-", ">", "•", "_") {
		first--
	}
	switch {
	case t[first].gap == newLine:
		return true
	case t[first].gap == joined, !t.is(i+1, ")") && !t.is(first-1, ":", ".", ";", ",", "and", "or"):
		return false
	case n == 1: // Within a line, a 1 is numbering only if a 2 follows.
		return slices.ContainsFunc(t[i:min(i+longItem, len(t))], func(later token) bool { return later.text == "2" })
	}
	return inSequence
}

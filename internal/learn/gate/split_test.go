package gate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A text is a case with nothing else to it.
type text string

func (t text) Traits() Traits { return Traits{Text: string(t)} }

// A described is any value, with its traits.
type described[T any] struct {
	value  T
	traits Traits
}

func (d described[T]) Traits() Traits { return d.traits }

func describeAll[T any](values []T, describe func(T) Traits) (all []described[T]) {
	for _, value := range values {
		all = append(all, described[T]{value, describe(value)})
	}
	return all
}

func splitBy[T any](values []T, describe func(T) Traits) Splits[described[T]] {
	return Split(describeAll(values, describe))
}

func ofText(text string) Traits { return Traits{Text: text} }

func partsOf[T comparable](s Splits[described[T]]) map[T]Part {
	found := map[T]Part{}
	for part, cases := range map[Part][]described[T]{Train: s.Train, Validation: s.Validation, Sealed: s.Sealed} {
		for _, c := range cases {
			found[c.value] = part
		}
	}
	return found
}

func tickets(n int) []string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("Hello, my order %d has still not arrived and I want my money back.", 100+i))
	}
	return all
}

func TestACaseKeepsItsPartWhateverIsAdded(t *testing.T) {
	sentences := rapid.SliceOfN(rapid.StringMatching(`([a-f]{2} ){1,9}`), 0, 60)
	rapid.Check(t, func(t *rapid.T) {
		first, added := sentences.Draw(t, "first"), sentences.Draw(t, "added")
		before := splitBy(first, ofText)
		reordered := splitBy(rapid.Permutation(first).Draw(t, "reordered"), ofText)
		if !reflect.DeepEqual(before.Sealed, reordered.Sealed) || !reflect.DeepEqual(before.Train, reordered.Train) {
			t.Fatalf("the order of the cases matters: %v, %v", before, reordered)
		}
		after := partsOf(splitBy(slices.Concat(added, first), ofText))
		for c, part := range partsOf(before) {
			if now, kept := after[c]; kept && now != part {
				t.Fatalf("%q went from part %d to %d", c, part, now)
			}
		}
	})
}

func TestDuplicatesNeverStraddleAndAreScoredOnce(t *testing.T) {
	variants := []func(string) string{
		strings.ToUpper,
		func(s string) string { return "  " + strings.ReplaceAll(s, " ", ",\u00a0") + "?!" },
		func(s string) string { return s + " thanks" },
		func(s string) string { return "Ticket 77: " + s },
	}
	type row struct {
		original int
		text     string
		part     Part
	}
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		for i := range 30 {
			words := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{3}`), 9, 14, rapid.ID).Draw(t, "words")
			text := strings.Join(words, fmt.Sprintf("%c%c ", 'a'+i/10, 'a'+i%10))
			given := rapid.SampledFrom([]Part{0, 0, Train, Validation, Sealed})
			vary := rapid.SampledFrom(variants).Draw(t, "variant")
			rows = append(rows, row{i, text, given.Draw(t, "part")}, row{i, vary(text), given.Draw(t, "part")})
		}
		seen := map[int]Part{}
		for r, part := range partsOf(splitBy(rows, func(r row) Traits { return Traits{Text: r.text, Part: r.part} })) {
			if other, both := seen[r.original]; both && (part != Train || other != Train) {
				t.Fatalf("%q is in part %d, and its twin in part %d", r.text, part, other)
			}
			seen[r.original] = part
		}
		if len(seen) != 30 {
			t.Fatalf("only %d of 30 different cases are left", len(seen))
		}
	})
}

func TestNearDuplicatesWithoutSpaces(t *testing.T) {
	rows := []Traits{
		{Text: "注文した商品がまだ届いていません。配送状況を教えてください", Part: Sealed},
		{Text: "注文した商品がまだ届いていません。配送状況を教えてくださいませ", Part: Train},
		{Text: "カードの暗証番号を忘れました", Part: Train},
	}
	if s := splitBy(rows, func(t Traits) Traits { return t }); len(s.Train) != 1 || s.Train[0].value.Text != rows[2].Text {
		t.Errorf("got %+v", s)
	}
}

func TestATemplateFilledInDifferentlyGivesDifferentCases(t *testing.T) {
	c := splitBy(tickets(1000), ofText).Counts()
	if c.Duplicates > 0 || c.Train < 300 || c.Validation < 200 || c.Sealed < 350 {
		t.Errorf("got %v", c)
	}
}

func TestAGroupStaysTogether(t *testing.T) {
	group := func(text string) string { return text[16:18] }
	s := splitBy(tickets(200), func(text string) Traits { return Traits{Text: text, Group: group(text)} })
	groups := map[string]Part{}
	for text, part := range partsOf(s) {
		if other, seen := groups[group(text)]; seen && other != part {
			t.Fatalf("group %s is in two parts", group(text))
		}
		groups[group(text)] = part
	}
	if len(groups) != 20 || s.Enough() != nil {
		t.Errorf("%d groups gave %v", len(groups), s.Counts())
	}
}

func TestTooFewCases(t *testing.T) {
	for _, cases := range [][]string{nil, tickets(10), slices.Repeat(tickets(5), 40)} {
		if err := splitBy(cases, ofText).Enough(); err == nil || !strings.Contains(err.Error(), "about 40") {
			t.Errorf("%d cases: got %v", len(cases), err)
		}
	}
	if err := splitBy(tickets(40), ofText).Enough(); err != nil {
		t.Error(err)
	}
}

func TestATaughtCaseKeepsItsNearDuplicatesOutOfTheHeldOutParts(t *testing.T) {
	const taught = "my new card has not arrived after three long weeks of waiting at home"
	s := splitBy([]string{taught + " today", strings.ToUpper(taught), taught, "a loan"}, func(text string) Traits {
		if text == taught {
			return Traits{Text: text, Part: Train, Taught: true}
		}
		return Traits{Text: text, Part: Sealed}
	})
	if !maps.Equal(partsOf(s), map[string]Part{taught: Train, "a loan": Sealed}) {
		t.Errorf("%+v", s)
	}
}

func TestTooFewGroups(t *testing.T) {
	s := numbered(8, 40)
	s.Train = s.Validation
	for i := range s.Sealed {
		s.Sealed[i].group = fmt.Sprint(i % 5)
	}
	if err := s.Enough(); err == nil || !strings.Contains(err.Error(), "40 sealed cases are in 5") {
		t.Errorf("got %v", err)
	}
}

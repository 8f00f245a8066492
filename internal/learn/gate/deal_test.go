package gate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func dealTraits(all []Traits, holdOut string) (map[Part][]described[Traits], string) {
	return Deal(describeAll(all, func(t Traits) Traits { return t }), holdOut)
}

func TestDealHoldsOutPhrasingsOfFactsAndWholeSkills(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts := rapid.Bool().Draw(t, "facts")
		var all []Traits
		for group, size := range rapid.SliceOfN(rapid.IntRange(2, 6), 4, 12).Draw(t, "sizes") {
			for n := range size {
				answer := fmt.Sprint(group, map[bool]int{false: n}[facts])
				name := fmt.Sprint(rapid.SampledFrom([]string{"team", "Team"}).Draw(t, "spelling"), group)
				all = append(all, Traits{Text: fmt.Sprint(group, n), Answer: answer, Group: name})
			}
		}
		dealt, how := dealTraits(all, "")
		if (how == HoldOutPhrasings) != facts {
			t.Fatal(how)
		}
		if shuffled, _ := dealTraits(rapid.Permutation(all).Draw(t, "order"), ""); !reflect.DeepEqual(dealt, shuffled) {
			t.Fatal("the split depends on the order")
		}
		places, total := map[string][]Part{}, 0
		for part, members := range dealt {
			for _, c := range members {
				group := strings.ToLower(c.traits.Group)
				places[group], total = append(places[group], part), total+1
			}
		}
		for group, parts := range places {
			if total != len(all) || facts && !slices.Contains(parts, Train) || !facts && len(slices.Compact(parts)) > 1 {
				t.Fatalf("%d of %d cases; group %s is in %v", total, len(all), group, parts)
			}
		}
	})
}

// A stored training resumes only if its rows are dealt as they were. These are the released version's splits.
func TestReleasedTrainingsAreDealtAlike(t *testing.T) {
	var all []Traits
	for n := range 21 {
		all = append(all, Traits{Text: fmt.Sprintf("<%d>?", n), Answer: "a", Group: fmt.Sprint("G", n/3)})
	}
	for holdOut, want := range map[string]string{
		HoldOutPhrasings: "16 19 20 12 2 7 8 9 4 5 | 17 13 0 6 11 | 18 1 3 | 15 14 10 | ",
		HoldOutGroups:    "16 15 17 7 8 6 9 10 11 | 2 0 1 4 3 5 | 12 13 14 | 19 18 20 | ",
	} {
		dealt, _ := dealTraits(all, holdOut)
		got := ""
		for _, part := range []Part{Train, Practice, Validation, Sealed} {
			for _, c := range dealt[part] {
				got += strings.Trim(c.traits.Text, "<>?") + " "
			}
			got += "| "
		}
		if got != want {
			t.Errorf("%s: got %q", holdOut, got)
		}
	}
}

func TestDuplicatePrompts(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"Who leads Harbour?", "ｗho  leads harbour"}: true,
		{"What is 2+3?", "What is 2-3?"}:             false,
		{"Round 1.5", "Round 1 5"}:                   false,
		{"首都はどこ？", "首都はどこ"}:                          true,
	} {
		if (Key(pair[0]) == Key(pair[1])) != same {
			t.Errorf("%q: want same = %v", pair, same)
		}
	}
}

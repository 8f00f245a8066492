package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/stats"
)

// A Part is what a case is used for. The zero value leaves that to [Split].
type Part int

// The parts, from the least guarded to the most.
const (
	// Train cases are what candidates are made from.
	Train Part = iota + 1
	// Practice cases are learned from only once they are failed. [Split] counts them as Train.
	Practice
	// Validation cases pick among the candidates.
	Validation
	// Sealed cases score the one that was picked.
	Sealed
)

// The columns with which a file of cases places them.
const GroupColumn, SplitColumn = "group", "split"

// ParsePart reads the value of a `split` column, which may be blank.
func ParsePart(name string) (Part, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "":
		return 0, nil
	case "train":
		return Train, nil
	case "practice":
		return Practice, nil
	case "validation":
		return Validation, nil
	case "test", "sealed":
		return Sealed, nil
	}
	return 0, fmt.Errorf("the split %q is unknown; write train, practice, validation or test, or leave it blank", name)
}

// parts gives each part's percentage of the cases, and the fewest that it needs.
// With fewer sealed cases, only a nearly perfect score could win beyond chance.
var parts = map[Part]struct{ percent, fewest int }{Train: {35, 3}, Validation: {25, 3}, Sealed: {40, 8}}

// A Case is anything that can be learned from and scored, such as a ticket, a question or a label.
type Case interface{ Traits() Traits }

// Traits are all that this package knows of a case.
type Traits struct {
	// Text is what a model would be shown of it, less what every case has.
	Text string
	// Values, if set, are those of which Text is made.
	Values []string
	// Answer is the right one, if it is known.
	Answer string
	// Group, if set, keeps it in one part with the others of that group, and they count as one in a test.
	Group string
	// Part, if set, is the user's choice.
	Part Part
	// Taught marks a training case that the holder has learned from already.
	// It is always kept, and its held-out near-duplicates are left out.
	Taught bool
}

// key is equal for exact duplicates.
func (t Traits) key() string { return cmp.Or(Key(t.Text), t.Text) }

// part depends on no other case, so that adding cases moves none.
func (t Traits) part(gist string) Part {
	if t.Part == Practice {
		return Train
	} else if t.Part != 0 {
		return t.Part
	}
	return Shares{parts[Train].percent, parts[Validation].percent}.PartOf(cmp.Or(Key(t.Group), gist, t.Text))
}

// Shares are percentages of the cases. The rest are sealed.
type Shares struct{ Train, Validation int }

// PartOf returns the part of all cases that have this key.
func (s Shares) PartOf(key string) Part { return s.At(int(hash("part", key) % 100)) }

// At returns the part at a place from 0 to 99.
func (s Shares) At(place int) Part {
	switch {
	case place < s.Train:
		return Train
	case place < s.Train+s.Validation:
		return Validation
	}
	return Sealed
}

func hash(purpose, text string) uint64 {
	sum := sha256.Sum256([]byte(purpose + "\x00" + text))
	return binary.BigEndian.Uint64(sum[:])
}

// Splits holds each part's cases in a shuffled order, so that the first few are a fair sample.
type Splits[C Case] struct {
	Train, Validation, Sealed []C
	// Duplicates is the number of cases that were left out.
	Duplicates int
}

// Split deals cases to the parts by a hash of their content. A case keeps its
// part whatever other cases there are, now or later, and in whatever order.
//
// Of exact duplicates only the first is kept. A near-duplicate of a held-out case
// is left out too, so that none is learned from, and none is scored twice.
func Split[C Case](cases []C) Splits[C] {
	type entry struct {
		value            C
		key, gist, group string
		part             Part
		order            uint64
		// priority says which of two near-duplicates is kept.
		priority Part
	}
	entries := make([]entry, len(cases))
	for i, c := range cases {
		t := c.Traits()
		key, gist := t.key(), Gist(t.Text)
		part := t.part(gist)
		entries[i] = entry{c, key, gist, Key(t.Group), part, hash("order", key), part}
		if t.Taught {
			entries[i].priority = Sealed + 1
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.order, b.order))
	})
	seen := map[string]bool{}
	var distinct []entry
	var gists []string
	for _, e := range entries {
		if !seen[e.key] {
			seen[e.key], distinct, gists = true, append(distinct, e), append(gists, e.gist)
		}
	}

	finder := newTwinFinder(gists)
	kept, gistPart := map[Part][]C{}, map[string]Part{}
	for i, e := range distinct {
		isHeldOutFirst := func(at int) bool {
			other := distinct[at]
			together := e.group != "" && e.group == other.group && e.part == other.part
			return at < i && (other.part != Train || e.part != Train) && !together
		}
		gistPart[e.gist] = cmp.Or(gistPart[e.gist], e.part)
		straddles := e.gist != "" && gistPart[e.gist] != e.part
		if !straddles && !slices.ContainsFunc(finder.twins(i), isHeldOutFirst) {
			kept[e.part] = append(kept[e.part], e.value)
		}
	}
	s := Splits[C]{Train: kept[Train], Validation: kept[Validation], Sealed: kept[Sealed]}
	s.Duplicates = len(cases) - s.Counts().total()
	return s
}

// Counts are the sizes of the parts.
type Counts struct {
	Train      int `json:"train"`
	Validation int `json:"validation"`
	Sealed     int `json:"sealed"`
	Duplicates int `json:"duplicates"`
}

// Counts returns the sizes of the parts.
func (s Splits[C]) Counts() Counts {
	return Counts{len(s.Train), len(s.Validation), len(s.Sealed), s.Duplicates}
}

func (c Counts) total() int { return c.Train + c.Validation + c.Sealed }

func (c Counts) String() string {
	text := fmt.Sprintf("%d to learn from, %d for validation and %d sealed", c.Train, c.Validation, c.Sealed)
	if c.Duplicates > 0 {
		text += fmt.Sprintf("; %d left out as duplicates", c.Duplicates)
	}
	return text
}

// Enough returns an error that says how many cases are needed, if there are too
// few to show that anything is better. Call it before spending anything.
func (s Splits[C]) Enough() error {
	// Chance leaves a part short in about one set of this size in a hundred.
	const usuallyEnough = 40
	c, more := s.Counts(), 0
	for part, have := range map[Part]int{Train: c.Train, Validation: c.Validation, Sealed: c.Sealed} {
		// Twice the expected number allows for chance.
		more = max(more, 2*100*(parts[part].fewest-have)/parts[part].percent)
	}
	if more == 0 {
		return s.enoughGroups()
	}
	if groups := groupsIn(slices.Concat(s.Train, s.Validation, s.Sealed)); groups > 0 && 2*groups <= c.total() && groups < usuallyEnough {
		return fmt.Errorf("too few groups: the %d give %s. It needs at least %d, %d and %d, so give about 30 groups or more",
			groups, c, parts[Train].fewest, parts[Validation].fewest, parts[Sealed].fewest)
	}
	needed := usuallyEnough
	if c.total() >= usuallyEnough*3/4 {
		needed = c.total() + max(more, usuallyEnough/4)
	}
	return fmt.Errorf("too few cases: that is %s. It needs at least %d, %d and %d, so give about %d "+
		"different cases; 100 or more can show a smaller gain",
		c, parts[Train].fewest, parts[Validation].fewest, parts[Sealed].fewest, needed)
}

// enoughGroups returns an error if a candidate could win every sealed group and still not win beyond chance.
func (s Splits[C]) enoughGroups() error {
	if groups, fewest := groupsIn(s.Sealed), Look(1).fewestWins(); groups < fewest {
		return fmt.Errorf("too few groups: the %d sealed cases are in %d, and a gain can show only in %d or more; "+
			"give about 30 groups", len(s.Sealed), groups, fewest)
	}
	return nil
}

// groupsIn counts a case without a group as one.
func groupsIn[C Case](cases []C) int {
	var tally stats.Tally
	for _, c := range cases {
		tally.Add(Key(c.Traits().Group), false, false)
	}
	return cmp.Or(tally.Pairs().Groups.Count, len(cases))
}

// PartsOfGroups returns the part that the user gave to each group, by its [Key], or an error if one was given two.
func PartsOfGroups[C Case](cases []C) (map[string]Part, error) {
	given := map[string]Part{}
	for _, c := range cases {
		t := c.Traits()
		if group := Key(t.Group); group != "" && t.Part != 0 {
			if given[group] = cmp.Or(given[group], t.part("")); given[group] != t.part("") {
				return nil, fmt.Errorf("the column `split` divides the group %q, whose cases would then be both learned from and scored; "+
					"give them one split, or remove a column", t.Group)
			}
		}
	}
	return given, nil
}

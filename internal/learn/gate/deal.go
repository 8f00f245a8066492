package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// What [Deal] holds out.
const (
	// HoldOutPhrasings trains on one case of every group, and holds out others that ask for the same fact.
	HoldOutPhrasings = "phrasings"
	// HoldOutGroups holds out whole groups. A case with no group is a group by itself.
	HoldOutGroups = "groups"
	// HoldOutGiven means that every case named its part.
	HoldOutGiven = "given"
)

// turns are the orders in which phrasings or groups are dealt, round and round.
var turns = map[string][]Part{
	HoldOutPhrasings: {Sealed, Practice, Validation, Train, Practice},
	HoldOutGroups:    {Train, Sealed, Validation, Practice, Train, Train, Practice},
}

// Deal is the split for a fixed set of cases. Unlike [Split] it gives the parts exact shares, so
// adding a case can move others. The order of the cases does not matter.
//
// A case with no part of its own goes to Train, or to a part that no case names. Of such cases that
// are exact duplicates, the first is kept. If holdOut is "", it goes by the cases; how is what it did.
func Deal[C Case](cases []C, holdOut string) (dealt map[Part][]C, how string) {
	dealt = map[Part][]C{}
	groups, seen, groupOf := map[string][]C{}, map[string]bool{}, groupNames(cases)
	for _, c := range cases {
		if t := c.Traits(); t.Part != 0 {
			dealt[t.Part] = append(dealt[t.Part], c)
		} else if key := Key(t.Text); !seen[key] {
			name := shuffled(cmp.Or(groupOf(t), key))
			seen[key], groups[name] = true, append(groups[name], c)
		}
	}
	if len(groups) == 0 {
		return dealt, HoldOutGiven
	}
	how = cmp.Or(holdOut, holdOutFor(groups))
	order := slices.DeleteFunc(slices.Clone(turns[how]), func(part Part) bool { return part != Train && dealt[part] != nil })
	turn := 0
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		slices.SortFunc(group, func(a, b C) int { return cmp.Compare(shuffled(a.Traits().Text), shuffled(b.Traits().Text)) })
		if how == HoldOutPhrasings {
			dealt[Train], group = append(dealt[Train], group[0]), group[1:]
		}
		for i, c := range group {
			to := order[turn%len(order)]
			if dealt[to] = append(dealt[to], c); how == HoldOutPhrasings || i == len(group)-1 {
				turn++
			}
		}
	}
	return dealt, how
}

// shuffled returns a sort key that shuffles texts. Stored trainings depend on its order.
func shuffled(text string) string {
	data, _ := json.Marshal(text) // A string always encodes.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// groupNames gives a group one name, in whichever letter cases it was typed.
func groupNames[C Case](cases []C) func(Traits) string {
	key := func(t Traits) string { return strings.ToLower(strings.TrimSpace(t.Group)) }
	names := map[string]string{}
	for _, c := range cases {
		t := c.Traits()
		names[key(t)] = max(names[key(t)], t.Group)
	}
	return func(t Traits) string { return names[key(t)] }
}

// holdOutFor tells facts, whose groups are several phrasings with one answer, from skills.
func holdOutFor[C Case](groups map[string][]C) string {
	facts, others := 0, 0
	for _, group := range groups {
		differs := func(c C) bool { return Key(c.Traits().Answer) != Key(group[0].Traits().Answer) }
		if len(group) > 1 && !slices.ContainsFunc(group, differs) {
			facts += len(group)
		} else {
			others += len(group)
		}
	}
	if facts > others {
		return HoldOutPhrasings
	}
	return HoldOutGroups
}

package train

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/learn/gate"
)

// The ways in which a dataset is split.
const (
	byPhrasings = "phrasings"
	byGroups    = "groups"
	asGiven     = "given"
)

// Rows or groups are dealt to the splits in these orders, round and round.
var dealing = map[string][]string{
	byPhrasings: {testSplit, practiceSplit, validationSplit, trainSplit, practiceSplit},
	byGroups:    {trainSplit, testSplit, validationSplit, practiceSplit, trainSplit, trainSplit, practiceSplit},
}

// split gives each item that has no split one of those that the dataset does
// not name, or train. The result does not depend on the items' order.
func split(items []item, holdOut string) (splits map[string][]item, how string, err error) {
	splits, groups := map[string][]item{}, map[string][]item{}
	open, groupOf := map[string]item{}, groupNames(items)
	for _, it := range items {
		twin, repeated := open[gate.Key(it.prompt())]
		switch {
		case it.split != "":
			splits[it.split] = append(splits[it.split], it)
		case repeated && gate.Key(twin.answer()) != gate.Key(it.answer()):
			return nil, "", fmt.Errorf("%s has the prompt of %s and another answer; keep one", it.where, twin.where)
		case !repeated:
			open[gate.Key(it.prompt())] = it
			name := digest(cmp.Or(groupOf(it), gate.Key(it.prompt())))
			groups[name] = append(groups[name], it)
		}
	}
	if how = cmp.Or(holdOut, holdOutFor(groups)); len(groups) == 0 {
		how = asGiven
	}
	order := slices.DeleteFunc(slices.Clone(dealing[how]), func(name string) bool { return name != trainSplit && splits[name] != nil })
	turn := 0
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		slices.SortFunc(group, func(a, b item) int { return cmp.Compare(digest(a.prompt()), digest(b.prompt())) })
		if how == byPhrasings { // every fact is taught
			splits[trainSplit], group = append(splits[trainSplit], group[0]), group[1:]
		}
		for i, it := range group {
			to := order[turn%len(order)]
			if splits[to] = append(splits[to], it); how == byPhrasings || i == len(group)-1 {
				turn++
			}
		}
	}
	for _, name := range []string{validationSplit, testSplit} {
		if splits[name] == nil {
			return nil, "", fmt.Errorf("no row is left for the split %s; add rows, in several groups, "+
				"or give each a `split`", name)
		}
	}
	return splits, how, nil
}

// groupNames gives a group one name, in whichever letter cases it was typed.
func groupNames(items []item) func(item) string {
	key := func(it item) string { return strings.ToLower(strings.TrimSpace(it.Vars["group"])) }
	names := map[string]string{}
	for _, it := range items {
		names[key(it)] = max(names[key(it)], it.Vars["group"])
	}
	return func(it item) string { return names[key(it)] }
}

// holdOutFor tells facts, whose groups are several phrasings with one answer,
// from skills.
func holdOutFor(groups map[string][]item) string {
	facts, others := 0, 0
	for _, group := range groups {
		differs := func(it item) bool { return gate.Key(it.answer()) != gate.Key(group[0].answer()) }
		if len(group) > 1 && !slices.ContainsFunc(group, differs) {
			facts += len(group)
		} else {
			others += len(group)
		}
	}
	if facts > others {
		return byPhrasings
	}
	return byGroups
}

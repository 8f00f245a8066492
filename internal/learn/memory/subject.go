package memory

import (
	"regexp"
	"slices"
	"strings"
)

var word = regexp.MustCompile(`[\pL\pN_]+`)

func wordsOf(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

// Subject returns a task less the words that most other tasks have too. Such
// words would make every lesson match, and a writer copies what it is shown.
func Subject(task string, others []string) string {
	const fewestOthers = 5 // fewer may all be about one thing
	others = slices.Compact(slices.Sorted(slices.Values(others)))
	others = slices.DeleteFunc(others, func(other string) bool { return other == task })
	if len(others) < fewestOthers {
		return task
	}
	tasksWith := map[string]int{}
	for _, other := range others {
		for _, w := range slices.Compact(slices.Sorted(slices.Values(wordsOf(other)))) {
			tasksWith[w]++
		}
	}
	return strings.Join(slices.DeleteFunc(wordsOf(task), func(w string) bool { return 2*tasksWith[w] > len(others) }), " ")
}

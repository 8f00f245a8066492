package check

import (
	"strings"

	"github.com/hone/hone"
)

// Feedback stays short however much is wrong.
const (
	mostNamed = 8
	mostSpans = 50
)

// someOf lists the first few items, and says how many more there are.
func someOf[T any](items []T, show func(T) string) string {
	var shown []string
	for _, item := range items[:min(mostNamed, len(items))] {
		shown = append(shown, show(item))
	}
	return strings.Join(shown, ", ") + andMore(len(items)-mostNamed)
}

// distinct returns texts without repeats, in order.
func distinct(texts []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			kept, seen[text] = append(kept, text), true
		}
	}
	return kept
}

// spans returns the first of the passages at fault, each once.
func spans(passages []string) *hone.Spans {
	passages = distinct(passages)
	return hone.NewSpans(passages[:min(mostSpans, len(passages))]...)
}

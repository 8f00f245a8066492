package check

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone"
)

// Feedback stays short however much is wrong.
const (
	mostNamed = 8
	mostSpans = 50
)

func list[T any](items []T, show func(T) string) string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return strings.Join(shown, ", ")
}

// someOf lists the first few items, and says how many more there are.
func someOf[T any](items []T, show func(T) string) string {
	return list(items[:min(mostNamed, len(items))], show) + andMore(len(items)-mostNamed)
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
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

// blaming returns v, with the passages as its spans if it is a failure.
func blaming(v hone.Verdict, passages []string) hone.Verdict {
	if v.Outcome == hone.Fail {
		v.Spans = spans(passages)
	}
	return v
}

// asWritten undoes the normalisation of spans, so that they can be found in the draft.
func asWritten(draft string, normalized *hone.Spans) *hone.Spans {
	var texts []string
	for _, text := range normalized.Texts() {
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		forms := []string{text, windows, norm.NFD.String(text), norm.NFD.String(windows)}
		at := slices.IndexFunc(forms, func(form string) bool { return strings.Contains(draft, form) })
		if at >= 0 && text != "" {
			texts = append(texts, forms[at])
		}
	}
	return hone.NewSpans(texts...)
}

// spans returns the first of the passages at fault, each once.
func spans(passages []string) *hone.Spans {
	passages = distinct(passages)
	return hone.NewSpans(passages[:min(mostSpans, len(passages))]...)
}

// inOrder sorts passages by where text first has them.
func inOrder(text string, passages []string) []string {
	passages = distinct(passages)
	passages = passages[:min(mostSpans, len(passages))]
	first := map[string]int{}
	for _, passage := range passages {
		first[passage] = strings.Index(text, passage)
	}
	slices.SortStableFunc(passages, func(a, b string) int { return first[a] - first[b] })
	return passages
}

package check

import (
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

package ui

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/hone/hone"
)

// A piece is a stretch of a draft. Its Kind is "", "quote", "removed" or "added".
type piece struct{ Kind, Text, About string }

// withQuotes cuts a draft at the passages that verdicts rest on.
func withQuotes(draft string, verdicts []hone.Verdict) []piece {
	start := func(v hone.Verdict) int { return strings.Index(draft, v.Quote) }
	var pieces []piece
	done := 0
	for _, v := range slices.SortedStableFunc(slices.Values(verdicts), func(a, b hone.Verdict) int { return cmp.Compare(start(a), start(b)) }) {
		if from, to := max(start(v), done), start(v)+len(v.Quote); start(v) >= 0 && from < to {
			pieces, done = append(pieces, piece{Text: draft[done:from]}, piece{"quote", draft[from:to], v.ID}), to
		}
	}
	return append(pieces, piece{Text: draft[done:]})
}

var wordOrGap = regexp.MustCompile(`\s*(?:[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+)|\s+`)

// changes compares two drafts word by word. A word or two between changes joins
// them, which reads better than a patchwork.
func changes(before, after string) []piece {
	const fewestKept = 3
	old, now := wordOrGap.FindAllString(before, -1), wordOrGap.FindAllString(after, -1)
	var edits []lcs.Diff
	for _, d := range lcs.DiffLines(old, now) {
		if last := len(edits) - 1; last >= 0 && d.Start-edits[last].End < fewestKept {
			edits[last].End, edits[last].ReplEnd = d.End, d.ReplEnd
		} else {
			edits = append(edits, d)
		}
	}
	var pieces []piece
	add := func(kind string, words []string) {
		if len(words) > 0 {
			pieces = append(pieces, piece{Kind: kind, Text: strings.Join(words, "")})
		}
	}
	done := 0
	for _, d := range edits {
		add("", old[done:d.Start])
		add("removed", old[d.Start:d.End])
		add("added", now[d.ReplStart:d.ReplEnd])
		done = d.End
	}
	add("", old[done:])
	return pieces
}

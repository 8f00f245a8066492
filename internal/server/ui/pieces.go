package ui

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/hone/hone"
)

// A piece is a stretch of a draft. Its Kind is "", "fault", "minor", "removed" or "added".
type piece struct{ Kind, Text, About string }

// A passage is where a piece lies in its draft.
type passage struct {
	piece
	from int
}

// markedUp cuts a draft at the passages that failed verdicts blame, and names those verdicts.
func markedUp(draft string, verdicts []hone.Verdict) (pieces []piece, faults []string) {
	var blamed []passage
	for _, v := range verdicts {
		texts := v.Spans.Texts()
		if texts == nil {
			texts = []string{v.Quote}
		}
		found := find(draft, texts, v.ID)
		if v.Faults != nil {
			found = nil
		}
		for _, f := range v.Faults.All() {
			places := find(draft, []string{f.Quote}, v.ID+": "+f.Problem)
			if f.Severity != hone.Minor {
				found = append(found, places...)
			} else if places != nil {
				places[0].Kind = "minor"
				blamed = append(blamed, places[0])
			}
		}
		if v.Outcome == hone.Fail && found != nil {
			blamed, faults = append(found, blamed...), append(faults, v.ID)
		}
	}
	slices.SortStableFunc(blamed, func(a, b passage) int { return cmp.Compare(a.from, b.from) })
	done := 0
	for _, p := range blamed {
		if from, to := max(p.from, done), p.from+len(p.Text); from < to {
			pieces, done = append(pieces, piece{Text: draft[done:from]}, piece{p.Kind, draft[from:to], p.About}), to
		}
	}
	return append(pieces, piece{Text: draft[done:]}), faults
}

// find locates texts that come in the draft's order. It prefers a place where a text is
// not part of a longer word or number, so that a blamed 5 does not mark the one in 4517.
func find(draft string, texts []string, id string) (found []passage) {
	next := 0
	for _, text := range texts {
		if text == "" {
			continue
		}
		at := indexApart(draft, text, next)
		if at < 0 {
			at = indexApart(draft, text, 0)
		}
		if at < 0 {
			at = strings.Index(draft, text)
		}
		if at >= 0 {
			found, next = append(found, passage{piece{"fault", text, id}, at}), at+len(text)
		}
	}
	return found
}

func indexApart(draft, text string, from int) int {
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for {
		at := strings.Index(draft[from:], text)
		if at < 0 {
			return -1
		}
		before, _ := utf8.DecodeLastRuneInString(draft[:from+at])
		after, _ := utf8.DecodeRuneInString(draft[from+at+len(text):])
		if !isInWord(before) && !isInWord(after) {
			return from + at
		}
		from += at + len(text)
	}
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

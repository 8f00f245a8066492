package hone

import (
	"regexp"
	"slices"
	"strings"
)

// A gap is something that a draft lacks, and that can be written without the draft and added
// to it. A small model that is shown its draft copies it, so it is asked for just that piece.
type gap struct {
	kind gapKind
	// criterion is the index of the one that the gap fails.
	criterion int
}

type gapKind int

const (
	noGap gapKind = iota
	// gapBody is all that should follow a fixed opening.
	gapBody
	// gapPart is one more part, after a separator.
	gapPart
	gapTitle
	// gapSentence is a sentence with some missing text in it.
	gapSentence
	// gapAct is a sentence that does what a judged criterion asks, such as apologising.
	gapAct
)

const (
	// anyWords stands in a missing text for words of the writer's own.
	anyWords = "…"
	// A draft that lacks more texts than this is better written again.
	mostMissing = 4
	// A gap is given up after this many pieces that did not help.
	triesForAGap = 2
)

var (
	aboutTitle = regexp.MustCompile(`(?i)\b(title|heading|headline|subject)\b`)
	// singleAct matches a criterion that one sentence can meet.
	singleAct = regexp.MustCompile(`(?i)^(apologi[sz]e|thank|acknowledge|ask|tell|say|state|mention|name|give|offer|` +
		`invite|suggest|recommend|explain|speak|(end|close|open|start|begin)s? with)s?\b`)
	aboutWhole = regexp.MustCompile(`(?i)\b(no|not|nothing|never|only|without|every|each|all|throughout)\b|n['’]t\b`)
	comesFirst = regexp.MustCompile(`(?i)^(apologi[sz]e|thank|acknowledge|open|start|begin)`)
)

// nextGap returns the gap to fill next, and the round that has it. There is one only if all
// that the latest draft fails can be added to it.
func (a smallAid) nextGap(h history) (g gap, base int) {
	if !a.tiny || !a.writesProse || h.strategy != Auto {
		return gap{}, 0
	}
	for i, r := range h.rounds {
		if r.Move != MoveAdd || h.helped(r, h.rounds[base]) {
			base = i
		}
	}
	draft := h.rounds[base]
	switch {
	case len(h.rounds)-1-base >= triesForAGap, draft.Move == MoveGiven:
		return gap{}, 0
	case !draft.Complete():
		if draft.flaw().Missing != nil && base == len(h.rounds)-1 {
			return gap{kind: gapBody}, base
		}
		return gap{}, 0
	}
	for i := range h.rubric {
		if draft.Criteria[i].Outcome != Fail || h.waived[i] {
			continue
		}
		kind := h.gapIn(i, draft.Criteria[i])
		if kind == gapPart { // More text may also meet whatever else fails.
			return gap{kind, i}, base
		}
		if kind == noGap {
			return gap{}, 0
		}
		if g.kind == noGap {
			g = gap{kind, i}
		}
	}
	return g, base
}

// helped reports whether a piece improved a draft. A judge's growing confidence does not count,
// or sentences would pile up.
func (h history) helped(with, without Round) bool {
	first := slices.IndexFunc(without.Criteria, func(v Verdict) bool { return v.Outcome == Fail })
	if without.Complete() && first >= 0 && h.rubric[first].Check == nil {
		return h.passedShare(with) > h.passedShare(without)
	}
	return h.compare(with, without) > 0
}

// gapIn says what would meet criterion i, which failed with v.
func (s standard) gapIn(i int, v Verdict) gapKind {
	c, missing := s.rubric[i], v.Missing.Texts()
	switch {
	case c.Hidden, c.Review, c.isNarrowed():
		return noGap
	case c.Check == nil && v.Spans == nil && singleAct.MatchString(c.Text) && !aboutWhole.MatchString(c.Text):
		return gapAct
	case len(missing) == 0, len(missing) > mostMissing:
		return noGap
	case strings.HasSuffix(missing[0], "\n"+anyWords):
		return gapPart
	case slices.ContainsFunc(missing, hasBlank) && aboutTitle.MatchString(c.Text):
		return gapTitle
	}
	return gapSentence
}

func hasBlank(text string) bool { return strings.Contains(text, anyWords) }

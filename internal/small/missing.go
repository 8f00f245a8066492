package small

import (
	"regexp"
	"slices"
	"strings"
)

// A Gap is something that a draft lacks, and that can be written without the draft and added
// to it. A tiny model that is shown its draft copies it, so it is asked for just that piece.
type Gap struct {
	Kind GapKind
	// requirement is the criterion that the gap fails, and missing the texts that would meet it.
	requirement string
	missing     []string
}

// A GapKind says what piece would fill a gap.
type GapKind int

// The kinds of gap.
const (
	NoGap GapKind = iota
	// Body is all that should follow a fixed opening.
	Body
	// Part is one more part, after a separator.
	Part
	title
	// sentence has some missing text in it.
	sentence
	// act is a sentence that does what a judged criterion asks, such as apologising.
	act
)

const (
	// anyWords stands in a missing text for words of the writer's own.
	anyWords = "…"
	// A draft that lacks more texts than this is better written again.
	mostMissing = 4
)

var (
	aboutTitle = regexp.MustCompile(`(?i)\b(title|heading|headline|subject)\b`)
	// singleAct matches a criterion that one sentence can meet.
	singleAct = regexp.MustCompile(`(?i)^(apologi[sz]e|thank|acknowledge|ask|tell|say|state|mention|name|give|offer|` +
		`invite|suggest|recommend|explain|speak|(end|close|open|start|begin)s? with)s?\b`)
	aboutWhole = regexp.MustCompile(`(?i)\b(no|not|nothing|never|only|without|every|each|all|throughout)\b|n['’]t\b`)
	comesFirst = regexp.MustCompile(`(?i)^(apologi[sz]e|thank|acknowledge|open|start|begin)`)
)

// GapIn returns what would meet a failed criterion. isOpen says that a judge failed it, and blamed no passage.
func GapIn(requirement string, isOpen bool, missing []string) Gap {
	g := Gap{sentence, requirement, missing}
	switch {
	case isOpen && singleAct.MatchString(requirement) && !aboutWhole.MatchString(requirement):
		g.Kind = act
	case len(missing) == 0, len(missing) > mostMissing:
		g.Kind = NoGap
	case strings.HasSuffix(missing[0], "\n"+anyWords):
		g.Kind = Part
	case slices.ContainsFunc(missing, hasBlank) && aboutTitle.MatchString(requirement):
		g.Kind = title
	}
	return g
}

func hasBlank(text string) bool { return strings.Contains(text, anyWords) }

package book

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose/markdown"
)

// A span is a token that is not prose, and its place.
type span struct {
	markdown.Range
	token
}

var (
	// softEnd takes in the next line's indentation and quotation marks.
	softEnd    = regexp.MustCompile(`[ \t]*\r?\n[ \t>]*`)
	hardEnd    = regexp.MustCompile(`^(?: {2,}|\\)$`)
	entity     = regexp.MustCompile(`^&#?\w+;$`)
	partingEnd = regexp.MustCompile(`(?i)^</(?:p|div|td|th|li|dd|dt)\b`)
	// pairing matches a mark that may have a partner: a tag, or one that is the same at both ends.
	pairing = regexp.MustCompile(`^<(/?)([A-Za-z][\w.:-]*)(?s:.*[^/])?>$|^(?:~~|==|\^\^)$`)
)

func markdownTokens(d *markdown.Document, r markdown.Range) (tokens []token) {
	if r.Start >= r.End {
		return nil
	}
	wrapped, done := mayBeWrapped(r.Of(d.Source)), r.Start
	addProse := func(end int) {
		addText := func(to int) {
			if markup := d.Source[done:to]; markup != "" {
				tokens = append(tokens, token{markup: markup, text: escapedMark.ReplaceAllString(markup, "$1")})
			}
		}
		start := done
		for _, at := range softEnd.FindAllStringIndex(d.Source[start:end], -1) {
			from, to := start+at[0], start+at[1]
			addText(from)
			t := softBreak(d.Source[from:to], d.Source[strings.LastIndexByte(d.Source[:from], '\n')+1:from], d.Source[to:], wrapped)
			if last := len(tokens) - 1; last >= 0 && tokens[last].kind == lineBreak {
				t.kind, t.text = lineBreak, ""
			}
			tokens, done = append(tokens, t), to
		}
		addText(end)
	}
	for _, s := range paired(spansIn(d, r)) {
		addProse(s.Start)
		tokens, done = append(tokens, s.token), s.End
	}
	addProse(r.End)
	return tokens
}

// spansIn returns a block's markup in order. A pair that lies in a piece, as in maths, is part of that.
func spansIn(d *markdown.Document, r markdown.Range) (spans []span) {
	taken := map[markdown.Range]bool{}
	isFree := func(mark markdown.Range) bool {
		pieces := d.PiecesIn(mark)
		return mark.End <= r.End && (len(pieces) == 0 || pieces[0].Range == mark)
	}
	for i, p := range d.PairsIn(r) {
		if !isFree(p.Open) || !isFree(p.Close) {
			continue
		}
		end := p.Close.Of(d.Source)
		if end == "]" || end == "][]" { // The text is also the name of the link's definition.
			end = "][" + softEnd.ReplaceAllString(d.Source[p.Open.End:p.Close.Start], " ") + "]"
		}
		taken[p.Open], taken[p.Close] = true, true
		spans = append(spans, span{p.Open, token{kind: opening, markup: p.Open.Of(d.Source), pair: i + 1}},
			span{p.Close, token{kind: closing, markup: end, pair: i + 1}})
	}
	for _, p := range d.PiecesIn(r) {
		if taken[p.Range] {
			continue
		}
		s := span{Range: markdown.Range{Start: max(p.Start, r.Start), End: min(p.End, r.End)}}
		switch s.markup = s.Of(d.Source); {
		case entity.MatchString(s.markup) && html.UnescapeString(s.markup) != s.markup:
			s.text = html.UnescapeString(s.markup)
		case p.Kind == markdown.Word:
			s.kind, s.text = word, s.markup
		case p.Kind != markdown.Mark, hardEnd.MatchString(s.markup), partingEnd.MatchString(s.markup):
			s.kind = lineBreak
		default:
			s.kind = mark
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return a.Start - b.Start })
	return spans
}

// paired joins the marks that open and close alike, as tags of HTML do, where they nest among the other pairs.
func paired(spans []span) []span {
	var open []int
	nameOf := func(s span) string {
		if m := pairing.FindStringSubmatch(s.markup); s.kind == mark && m != nil && m[2] != "" {
			return strings.ToLower(m[2])
		} else if s.kind == mark && m != nil {
			return s.markup
		}
		return ""
	}
	for i, s := range spans {
		name, at := nameOf(s), len(open)-1
		for at >= 0 && spans[open[at]].kind != opening && (name == "" || nameOf(spans[open[at]]) != name) {
			at--
		}
		mayClose := name != "" && (name == s.markup || strings.HasPrefix(s.markup, "</"))
		switch {
		case s.kind == closing && at >= 0:
			open = open[:at]
		case mayClose && at >= 0 && spans[open[at]].kind == mark:
			first := &spans[open[at]]
			first.kind, first.pair, spans[i].kind, spans[i].pair, open = opening, -1-i, closing, -1-i, open[:at]
		case s.kind == opening || name != "" && !strings.HasPrefix(s.markup, "</"):
			open = append(open, i)
		}
	}
	return spans
}

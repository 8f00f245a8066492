package check

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// A shape is a simple pattern as a person would describe it: fixed text, or fixed text around
// any words or before a number.
type shape struct {
	before, after string
	words, number bool
}

// shapeOf reports false for a pattern that is not that simple.
func (p pattern) shapeOf() (shape, bool) {
	tree, err := syntax.Parse(p.source, syntax.Perl)
	if err != nil {
		return shape{}, false
	}
	parts := slices.DeleteFunc(sequence(tree), isAssertion)
	var s shape
	for ; len(parts) > 0 && fixedText(parts[0]) != ""; parts = parts[1:] {
		s.before += fixedText(parts[0])
	}
	for ; len(parts) > 0 && fixedText(parts[len(parts)-1]) != ""; parts = parts[:len(parts)-1] {
		s.after = fixedText(parts[len(parts)-1]) + s.after
	}
	takes := func(filling string) bool {
		sample := s.before + filling + s.after
		return p.re.FindString(sample) == sample
	}
	switch {
	case s.before == "":
		return shape{}, false
	case len(parts) == 0:
	case takes("Some words"):
		s.words = true
	case s.after == "" && takes(" 1"):
		s.before, s.number = s.before+" ", true
	case s.after == "" && takes("1"):
		s.number = true
	default:
		return shape{}, false
	}
	return s, true
}

// fixedText returns the only text that re matches, or "".
func fixedText(re *syntax.Regexp) string {
	if re.Op == syntax.OpRepeat && re.Min == re.Max {
		return strings.Repeat(fixedText(re.Sub[0]), re.Min)
	}
	if re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0 {
		return string(re.Rune)
	}
	return ""
}

func (s shape) String() string {
	switch {
	case s.number:
		return quote(strings.TrimSpace(s.before)) + " with a number"
	case s.words && s.after == "":
		return "text after " + quote(s.before)
	case s.words:
		return "text between " + quote(s.before) + " and " + quote(s.after)
	}
	return quote(s.before)
}

// isSeparator reports whether the shape is a rule such as --- or ***.
func (s shape) isSeparator() bool {
	const shortest = 3
	return !s.words && !s.number && len(s.before) >= shortest && strings.ContainsAny(s.before[:1], "*-=_~#") &&
		strings.Trim(s.before, s.before[:1]) == ""
}

// layout returns what follows from having the shape a number of times.
func (s shape) layout(in Range) llm.Layout {
	const longestHeading = 20
	switch {
	case in.Min > 0 && s.isSeparator():
		return llm.Layout{Parts: in.Min + 1, OrMore: in.Max != in.Min, Separator: s.before}
	case in.Min > 1 && s.number && strings.HasSuffix(s.before, " ") && len(s.before) <= longestHeading:
		return llm.Layout{Parts: in.Min, OrMore: in.Max != in.Min, Heading: s.before}
	}
	return llm.Layout{}
}

// missing returns what a draft that has the shape too few times could add.
func (s shape) missing(times int) *hone.Spans {
	text := s.before
	switch {
	case s.number, !s.words && utf8.RuneCountInString(text) < 2: // One character is no word to write about.
		return nil
	case s.words:
		text += "…" + s.after
	case s.isSeparator():
		text += "\n…"
	}
	return hone.NewSpans(slices.Repeat([]string{text}, max(0, min(times, mostSpans)))...)
}

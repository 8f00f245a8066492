package check

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone"
)

// A pattern is a regular expression to look for.
type pattern struct {
	source string
	re     *regexp.Regexp
	Match
}

func compile(m Match, source string) (pattern, error) {
	source = norm.NFC.String(source)
	flags := ""
	if m.IgnoreCase {
		flags = "(?i)"
	}
	re, err := regexp.Compile(flags + source)
	if err != nil {
		return pattern{}, fmt.Errorf("%w (the syntax is RE2, which has no lookaround or backreferences)", err)
	}
	if m.WholeWord {
		re.Longest() // so that "cat|cats" can match the whole of "cats"
	}
	return pattern{source, re, m}, nil
}

func (p pattern) matches(text string) []string {
	var found []string
	for _, at := range p.re.FindAllStringIndex(text, -1) {
		if p.fits(text, at[0], at[1]) {
			found = append(found, text[at[0]:at[1]])
		}
	}
	return found
}

// Regex passes a draft in which the number of matches of an RE2 expression
// is in range: AtLeast(1) requires one, and AtMost(0) forbids any.
func Regex(m Match, expression string, in Range) (Check, error) {
	p, err := compile(m, expression)
	if err != nil {
		return nil, err
	}
	shown := "the pattern /" + p.source + "/"
	r := &rule{requirement: "Match " + shown + " " + in.of("time") + ".", facts: p.facts(in)}
	switch in {
	case AtLeast(1):
		r.requirement = "Include text that matches " + shown + "."
	case AtMost(0):
		r.requirement = "Include nothing that matches " + shown + "."
	}
	r.test = func(text string) hone.Verdict {
		found := p.matches(text)
		if len(found) == 0 {
			return in.verdict(0, "nothing matches "+shown, "", "add at least %d that does")
		}
		reason := fmt.Sprintf("matches %s %s, first at %s", shown, plural(len(found), "time"), brief(found[0]))
		return in.verdict(len(found), reason, "remove or reword at least %d", "add at least %d more")
	}
	return r, nil
}

// Keeps passes a draft that has the same matches of an RE2 expression as the
// text from, each as often.
func Keeps(m Match, from, expression string) (Check, error) {
	p, err := compile(m, expression)
	if err != nil {
		return nil, err
	}
	wanted := p.matches(normalize(from))
	r := &rule{requirement: "Include nothing that matches the pattern /" + p.source + "/."}
	if len(wanted) > 0 {
		r.requirement = "Keep each of these unchanged, and add no others like them: " + list(m.phrases(wanted), phrase.quoted) + "."
	}
	times := map[string]int{}
	for _, text := range wanted {
		times[m.comparable(text)]++
	}
	for _, kept := range m.phrases(wanted) {
		if kept.text != "" {
			r.facts.needs = append(r.facts.needs, need{phrase: kept, times: times[m.comparable(kept.text)]})
		}
	}
	r.test = func(text string) hone.Verdict {
		found := p.matches(text)
		missing, extra := m.without(wanted, found), m.without(found, wanted)
		var reasons, fixes []string
		if len(missing) > 0 {
			reasons, fixes = append(reasons, "missing "+list(missing, phrase.brief)), append(fixes, "put back what is missing, unchanged")
		}
		if len(extra) > 0 {
			reasons, fixes = append(reasons, "adds "+list(extra, phrase.brief)), append(fixes, "remove what was added")
		}
		if reasons == nil {
			return pass("keeps all %d", len(wanted))
		}
		return fail(strings.Join(reasons, "; "), strings.Join(fixes, "; "), 1/float64(1+len(missing)+len(extra)))
	}
	return r, nil
}

// without returns what is left of texts once each of others has cancelled one.
func (m Match) without(texts, others []string) []phrase {
	credit := map[string]int{}
	for _, other := range others {
		credit[m.comparable(other)]++
	}
	return m.phrases(slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		credit[m.comparable(text)]--
		return credit[m.comparable(text)] >= 0
	}))
}

// facts returns what follows from the expression matching a number of times.
func (p pattern) facts(in Range) facts {
	f := facts{patterns: []patternCount{{p, in}}}
	tree, err := syntax.Parse(p.re.String(), syntax.Perl)
	if err != nil {
		return f
	}
	if in.Max >= 0 && tree.Op == syntax.OpLiteral && !p.WholeWord {
		f.caps = []ceiling{{literal(tree), in.Max}}
	}
	if in.Min == 0 {
		return f
	}
	parts := sequence(tree)
	for i, part := range parts {
		if part.Op == syntax.OpLiteral {
			f.needs = append(f.needs, need{
				phrase: literal(part), times: in.Min,
				atStart: i > 0 && parts[i-1].Op == syntax.OpBeginText,
				atEnd:   i+1 < len(parts) && parts[i+1].Op == syntax.OpEndText,
			})
		}
	}
	f.lengths = []length{{Chars, AtLeast(in.Min * fewestChars(tree))}}
	return f
}

func literal(re *syntax.Regexp) phrase {
	if re.Flags&syntax.FoldCase != 0 {
		return phrase{fold(string(re.Rune)), Match{IgnoreCase: true}}
	}
	return phrase{text: string(re.Rune)}
}

// sequence returns the parts that every match goes through in turn.
func sequence(re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	var parts []*syntax.Regexp
	for _, sub := range re.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}

// fewestChars returns a lower bound on the characters of a match.
func fewestChars(re *syntax.Regexp) int {
	subs := make([]int, len(re.Sub))
	total := 0
	for i, sub := range re.Sub {
		subs[i] = fewestChars(sub)
		total += subs[i]
	}
	switch re.Op {
	case syntax.OpLiteral:
		return solidChars(string(re.Rune))
	case syntax.OpCharClass:
		if len(re.Rune) > 0 && re.Rune[0] >= ' ' && re.Rune[len(re.Rune)-1] <= '~' {
			return 1
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return total
	case syntax.OpRepeat:
		return re.Min * total
	case syntax.OpAlternate:
		return slices.Min(subs)
	}
	return 0
}

// ignoresContext reports whether a match inside a text is still a match
// whatever surrounds that text.
func (p pattern) ignoresContext() bool {
	tree, err := syntax.Parse(p.re.String(), syntax.Perl)
	return err == nil && !p.WholeWord && !hasAssertion(tree)
}

func hasAssertion(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary || slices.ContainsFunc(re.Sub, hasAssertion)
}

package check

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose"
)

// A pattern is a regular expression to look for.
type pattern struct {
	source string
	re     *regexp.Regexp
	Match
	// loose says that it is matched against the text with its marks made plain.
	loose bool
	// anyDigits says that it matches every run of digits, and so also those of 5.75.
	anyDigits bool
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
	const digits = "9876543210"
	anyDigits := re.FindString(digits) == digits && re.FindString("0") == "0"
	return pattern{source, re, m, isAboutWords(source), anyDigits}, nil
}

// namesCharacters matches what a pattern needs to tell typographic marks from plain ones.
var namesCharacters = regexp.MustCompile(`\\[xpP]|\[:|-~`)

// isAboutWords reports whether a pattern spells out a letter or a digit, and singles out no
// typographic character.
func isAboutWords(source string) bool {
	var spells func(*syntax.Regexp) bool
	spells = func(re *syntax.Regexp) bool {
		return re.Op == syntax.OpLiteral && slices.ContainsFunc(re.Rune, prose.IsAlphanumeric) ||
			slices.ContainsFunc(re.Sub, spells)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	return err == nil && spells(tree) && plainMarks(source) == source && !namesCharacters.MatchString(source)
}

// searched returns text as the pattern sees it.
func (p pattern) searched(text string) string {
	if p.loose {
		return plainMarks(text)
	}
	return text
}

func (p pattern) matches(text string) []string { return passagesAt(text, p.ranges(text)) }

// ranges returns the start and the end of each match.
func (p pattern) ranges(text string) [][]int {
	searched := p.searched(text)
	return originals(text, searched, p.fitting(searched, p.re.FindAllStringIndex(searched, -1)))
}

func (p pattern) fitting(searched string, found [][]int) [][]int {
	return slices.DeleteFunc(found, func(at []int) bool {
		if p.anyDigits {
			return p.WholeWord && splitsWord(searched, at[0], at[1])
		}
		return !p.fits(searched, at[0], at[1])
	})
}

// replacing returns each match, with the template filled in from its groups as text has them.
func (p pattern) replacing(text, template string) (faults []Fault) {
	searched := p.searched(text)
	groups := p.fitting(searched, p.re.FindAllStringSubmatchIndex(searched, -1))
	for i, at := range p.ranges(text) {
		match, start := text[at[0]:at[1]], groups[i][0]
		for k, offset := range groups[i] {
			if offset >= 0 {
				groups[i][k] = originals(match, searched[start:], [][]int{{0, offset - start}})[0][1]
			}
		}
		filled := string(p.re.ExpandString(nil, template, match, groups[i]))
		faults = append(faults, Fault{at[0], at[1], p.inCaseOf(match, filled)})
	}
	return faults
}

// Regex passes a draft in which the number of matches of an RE2 expression
// is in range: AtLeast(1) requires one, and AtMost(0) forbids any.
func Regex(m Match, expression string, in Range) (Check, error) {
	p, err := compile(m, expression)
	if err != nil {
		return nil, err
	}
	shown := "the pattern /" + p.source + "/"
	r := &rule{requirement: "Match " + shown + " " + in.of("time") + ".", facts: p.facts(in), markBlind: p.loose}
	switch in {
	case AtLeast(1):
		r.requirement = "Include text that matches " + shown + "."
	case AtMost(0):
		r.requirement, r.replacing = "Include nothing that matches "+shown+".", p.replacing
	}
	r.locate = func(text string) []Fault { return in.excess(p.ranges(text)) }
	// Feedback does not repeat the expression: a small model would copy it into its draft.
	form, simple := p.shapeOf()
	if simple {
		r.facts.layout = form.layout(in)
	}
	r.test = func(text string) hone.Verdict {
		found := p.matches(text)
		var v hone.Verdict
		switch {
		case len(found) > 0:
			reason := fmt.Sprintf("matches %s, first at %s", plural(len(found), "time"), brief(found[0]))
			v = in.matchesVerdict(found, reason, "remove or reword at least %d")
		case simple:
			v = in.verdict(0, "has no "+form.String(), "", "add at least %d")
		default:
			v = in.verdict(0, "nothing matches", "", "add at least %d that does")
		}
		if simple {
			v.Missing = form.missing(in.Min - len(found))
		}
		return v
	}
	return r, nil
}

// facts returns what follows from the expression matching a number of times.
func (p pattern) facts(in Range) facts {
	f := facts{patterns: []patternCount{{p, in}}}
	tree, err := syntax.Parse(p.re.String(), syntax.Perl)
	if err != nil {
		return f
	}
	if in.Max >= 0 && tree.Op == syntax.OpLiteral && !p.WholeWord && (p.loose || !literal(tree).marksVary()) {
		f.caps = []ceiling{{literal(tree), in.Max}}
	}
	if in.Min == 0 {
		return f
	}
	parts := sequence(tree)
	for i, part := range parts {
		if part.Op == syntax.OpLiteral && p.guarantees(literal(part)) {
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

// guarantees reports whether a text has the phrase wherever the pattern has seen it.
func (p pattern) guarantees(seen phrase) bool { return !p.loose || !seen.seesMarks() }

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
	return isAssertion(re) || slices.ContainsFunc(re.Sub, hasAssertion)
}

func isAssertion(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary
}

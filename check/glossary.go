package check

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone"
)

// A Term is a word or a phrase, and how a translation must render it.
type Term struct{ Source, Rendering string }

// Glossary passes a translation that has the rendering of each term that the text from has. A
// term that is listed more than once may have any of its renderings.
//
// A term is found as whole words or with a plural s, in any case unless it is like "IT", and
// not inside a longer term. A rendering is found in any case, and also inside an inflected or
// compound word. The requirement names only the terms that were found.
func Glossary(terms []Term, from string) Check {
	used := termsIn(normalize(from), terms)
	backwards := used == nil && isBackwards(normalize(from), terms)
	r := &rule{caseBlind: true, markBlind: true}
	var asked []string
	for _, e := range used {
		asked = append(asked, e.String())
		r.markBlind = r.markBlind && !slices.ContainsFunc(e.renderings, phrase.seesMarks)
		if len(e.renderings) == 1 {
			r.facts.needs = append(r.facts.needs, need{phrase: e.renderings[0], times: 1})
		}
	}
	if asked != nil {
		r.requirement = "Translate " + strings.Join(asked, ", ") + "."
	}
	r.test = func(text string) hone.Verdict {
		missing := slices.DeleteFunc(slices.Clone(used), func(e glossaryEntry) bool {
			return slices.ContainsFunc(e.renderings, func(p phrase) bool { return p.count(text) > 0 })
		})
		switch {
		case backwards:
			return undecided("the source has the glossary's renderings and none of its terms; " +
				"put the column of terms first, or give their order with `columns`")
		case len(used) == 0:
			return pass("the source has none of the terms")
		case len(missing) == 0:
			return pass("renders %s", plural(len(used), "term"))
		}
		return fail("does not render "+someOf(missing, glossaryEntry.String), "use the glossary's words",
			1-float64(len(missing))/float64(len(used)))
	}
	return r
}

// A glossaryEntry is a term with all of its renderings.
type glossaryEntry struct {
	term       phrase
	renderings []phrase
	// first is where the source has the term.
	first int
}

func (e glossaryEntry) String() string {
	texts := make([]string, len(e.renderings))
	for i, p := range e.renderings {
		texts[i] = p.quoted()
	}
	return e.term.quoted() + " as " + strings.Join(texts, " or ")
}

// termsIn returns the entries whose term the source has, in its order.
func termsIn(source string, terms []Term) (used []glossaryEntry) {
	entries := entriesOf(terms)
	slices.SortStableFunc(entries, func(a, b glossaryEntry) int { return cmp.Compare(len(b.term.text), len(a.term.text)) })
	source = plainMarks(strings.Join(strings.Fields(source), " "))
	folded, taken := fold(source), make([]bool, len(source))
	for _, e := range entries {
		if !strings.Contains(folded, fold(plainMarks(e.term.text))) {
			continue
		}
		e.first = len(source)
		for _, ending := range []string{"", "s", "es"} {
			for _, at := range (phrase{e.term.text + ending, e.term.Match}).ranges(source) {
				if slices.Contains(taken[at[0]:at[1]], false) {
					e.first = min(e.first, at[0])
				}
				for i := at[0]; i < at[1]; i++ {
					taken[i] = true
				}
			}
		}
		if e.first < len(source) {
			used = append(used, e)
		}
	}
	slices.SortStableFunc(used, func(a, b glossaryEntry) int { return a.first - b.first })
	return used
}

func entriesOf(terms []Term) (entries []glossaryEntry) {
	index := map[string]int{}
	for _, t := range terms {
		text := strings.Join(strings.Fields(normalize(t.Source)), " ")
		term := phrase{text, Match{IgnoreCase: !isAbbreviation(text), WholeWord: standsApart(text)}}
		key := term.comparable(text, true)
		if _, seen := index[key]; !seen {
			index[key], entries = len(entries), append(entries, glossaryEntry{term: term})
		}
		e, rendering := &entries[index[key]], phrase{strings.TrimSpace(normalize(t.Rendering)), Match{IgnoreCase: true}}
		if !slices.Contains(e.renderings, rendering) {
			e.renderings = append(e.renderings, rendering)
		}
	}
	return entries
}

func isAbbreviation(term string) bool {
	const longest = 4
	return term == strings.ToUpper(term) && utf8.RuneCountInString(term) <= longest
}

// isBackwards reports whether a source that has no term has several renderings. One may be chance.
func isBackwards(source string, terms []Term) bool {
	reversed := make([]Term, len(terms))
	for i, t := range terms {
		reversed[i] = Term{t.Rendering, t.Source}
	}
	return len(termsIn(source, reversed)) > 1
}

// standsApart is false in scripts that join a word to its neighbours or to particles.
func standsApart(term string) bool {
	return !strings.ContainsFunc(term, func(r rune) bool {
		return unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
			unicode.Hangul, unicode.Arabic, unicode.Hebrew)
	})
}

package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone"
)

// Contains passes a draft in which every text occurs.
func Contains(m Match, texts ...string) Check {
	phrases := m.phrases(texts)
	r := &rule{requirement: "Include " + list(phrases, phrase.quoted) + ".", caseBlind: m.IgnoreCase}
	for _, p := range phrases {
		r.facts.needs = append(r.facts.needs, need{phrase: p, times: 1})
	}
	r.test = func(text string) hone.Verdict {
		missing := slices.DeleteFunc(slices.Clone(phrases), func(p phrase) bool { return p.count(text) > 0 })
		if len(missing) == 0 {
			return pass("has %s", list(phrases[:min(3, len(phrases))], phrase.brief)+andMore(len(phrases)-3))
		}
		fix := "add it, exactly as written"
		if len(missing) > 1 {
			fix = "add each, exactly as written"
		}
		return fail("missing "+list(missing, phrase.brief), fix, 1-float64(len(missing))/float64(len(phrases)))
	}
	return r
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
}

// NotContains passes a draft in which none of the texts occurs.
func NotContains(m Match, texts ...string) Check {
	phrases := m.phrases(texts)
	r := &rule{requirement: "Do not use " + list(phrases, phrase.name) + ".", caseBlind: m.IgnoreCase}
	for _, p := range phrases {
		r.facts.caps = append(r.facts.caps, ceiling{p, 0})
	}
	r.test = func(text string) hone.Verdict {
		var found []string
		total := 0
		for _, p := range phrases {
			if n := p.count(text); n > 0 {
				found, total = append(found, p.brief()+" "+plural(n, "time")), total+n
			}
		}
		if total == 0 {
			return pass("has no banned text")
		}
		return fail("has "+strings.Join(found, ", "), "remove or reword every one", 1/float64(total+1))
	}
	return r
}

// ContainsAny passes a draft in which one of the texts occurs.
func ContainsAny(m Match, texts ...string) Check {
	phrases := m.phrases(texts)
	return &rule{
		requirement: "Include one of: " + list(phrases, phrase.quoted) + ".",
		caseBlind:   m.IgnoreCase,
		facts:       facts{anyOf: [][]phrase{phrases}},
		test: func(text string) hone.Verdict {
			if at := slices.IndexFunc(phrases, func(p phrase) bool { return p.count(text) > 0 }); at >= 0 {
				return pass("has %s", phrases[at].brief())
			}
			return fail("has none of "+list(phrases, phrase.brief), "add one, exactly as written", 0)
		},
	}
}

// OneOf passes a draft that is one of the texts and nothing else.
func OneOf(m Match, texts ...string) Check {
	phrases := m.phrases(texts)
	for i := range phrases {
		phrases[i].text = strings.TrimSpace(phrases[i].text)
	}
	wanted := list(phrases, phrase.quoted)
	if len(phrases) > 1 {
		wanted = "one of " + wanted
	}
	return &rule{
		requirement: "Reply with only " + wanted + ", and nothing else.",
		caseBlind:   m.IgnoreCase,
		facts:       facts{choices: [][]phrase{phrases}},
		test: func(text string) hone.Verdict {
			if slices.ContainsFunc(phrases, func(p phrase) bool { return p.equals(text) }) {
				return pass("is %s", brief(text))
			}
			return fail("is "+brief(text), "reply with only "+wanted, 0)
		},
	}
}

// StartsWith passes a draft that opens with the text.
func StartsWith(m Match, opening string) Check {
	p := phrase{strings.TrimSpace(normalize(opening)), m}
	return &rule{
		requirement: "Start with " + p.quoted() + ".",
		caseBlind:   m.IgnoreCase,
		facts:       facts{needs: []need{{phrase: p, times: 1, atStart: true}}},
		test: func(text string) hone.Verdict {
			if p.opens(text) {
				return pass("starts with %s", p.brief())
			}
			return fail("starts with "+brief(text), "start with "+p.brief()+", with nothing before it", 0)
		},
	}
}

// EndsWith passes a draft that closes with the text.
func EndsWith(m Match, closing string) Check {
	p := phrase{strings.TrimSpace(normalize(closing)), m}
	return &rule{
		requirement: "End with " + p.quoted() + ".",
		caseBlind:   m.IgnoreCase,
		facts:       facts{needs: []need{{phrase: p, times: 1, atEnd: true}}},
		test: func(text string) hone.Verdict {
			if p.closes(text) {
				return pass("ends with %s", p.brief())
			}
			ending := []rune(text)
			return fail("ends with "+brief(string(ending[max(0, len(ending)-40):])), "end with "+p.brief()+", with nothing after it", 0)
		},
	}
}

// Count passes a draft in which the number of occurrences is in range.
func Count(m Match, counted string, in Range) Check {
	p := phrase{normalize(counted), m}
	r := &rule{requirement: "Use " + p.quoted() + " " + in.of("time") + ".", caseBlind: m.IgnoreCase}
	if in.Min > 0 {
		r.facts.needs = []need{{phrase: p, times: in.Min}}
	}
	if in.Max >= 0 {
		r.facts.caps = []ceiling{{p, in.Max}}
	}
	r.test = func(text string) hone.Verdict {
		n := p.count(text)
		return in.verdict(n, "has "+p.brief()+" "+plural(n, "time"), "remove at least %d", "add at least %d more")
	}
	return r
}

// Lowercase passes a draft that has cased letters and no capital.
func Lowercase() Check {
	return caseRule("lower", "Write only in lowercase, with no capital letters.")
}

// Uppercase passes a draft that has cased letters, all of them capitals.
func Uppercase() Check { return caseRule("upper", "Write only in CAPITAL LETTERS.") }

// breaksCase returns the test for a letter that is not in the named case.
func breaksCase(name string) func(rune) bool {
	if name == "lower" {
		return func(r rune) bool { return unicode.IsUpper(r) || unicode.IsTitle(r) }
	}
	return func(r rune) bool { return unicode.IsLower(r) || unicode.IsTitle(r) }
}

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

func caseRule(name, requirement string) Check {
	breaks := breaksCase(name)
	return &rule{requirement: requirement, facts: facts{cases: []string{name}}, test: func(text string) hone.Verdict {
		words := strings.Fields(text)
		wrong := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !strings.ContainsFunc(w, breaks) })
		switch {
		case len(wrong) > 0:
			reason := fmt.Sprintf("%s not in %scase, such as %s", plural(len(wrong), "word"), name, brief(wrong[0]))
			return fail(reason, "write every letter in "+name+"case", 1-float64(len(wrong))/float64(len(words)))
		case !strings.ContainsFunc(text, isCased):
			return fail("has no cased letters", "write it in "+name+"case letters", 0)
		}
		return pass("all %scase", name)
	}}
}

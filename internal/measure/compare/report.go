package compare

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// A Report compares B with A on the cases that both have scored.
type Report struct {
	A     Totals `json:"a"`
	B     Totals `json:"b"`
	Cases int    `json:"cases"`
	// These name cases. Changed ones have other variables in B, but are still compared.
	OnlyInA  []string `json:"only_in_a"`
	OnlyInB  []string `json:"only_in_b"`
	Unscored []string `json:"unscored"`
	Changed  []string `json:"changed"`
	// Error says why the first of the unscored cases is.
	Error string `json:"error,omitempty"`

	FirstDraft Measure     `json:"first_draft"`
	Final      Measure     `json:"final"`
	Criteria   []Criterion `json:"criteria"`
	Rubrics    Rubrics     `json:"rubrics"`
	Flips      []Flip      `json:"flips"`
	Preference *Preference `json:"preference,omitempty"`

	Gate Gate `json:"gate"`
	Decision
}

// Totals are what one side spent on the compared cases. A nil figure is not known.
type Totals struct {
	Name           string    `json:"name"`
	Writer         string    `json:"writer,omitempty"`
	MeanRounds     float64   `json:"mean_rounds"`
	Usage          llm.Usage `json:"usage"`
	TokensPerPass  *float64  `json:"tokens_per_pass"`
	CostPerPass    *float64  `json:"cost_per_pass"`
	SecondsPerPass *float64  `json:"seconds_per_pass"`
}

// A Measure is how often each side passed, and B's rate less A's.
type Measure struct {
	A           stats.Estimate `json:"a"`
	B           stats.Estimate `json:"b"`
	Difference  stats.Estimate `json:"difference"`
	stats.Pairs `json:"pairs"`
}

func measure(p stats.Pairs) Measure {
	return Measure{stats.Rate(p.PassedA(), p.Cases()), stats.Rate(p.PassedB(), p.Cases()), p.Difference(), p}
}

// A Flip is a case that only one side passed.
type Flip struct {
	Case string            `json:"case"`
	Vars map[string]string `json:"vars"`
	// FirstDraft says that these are the first drafts, and not the final ones.
	FirstDraft bool  `json:"first_draft"`
	A          Draft `json:"a"`
	B          Draft `json:"b"`
}

// A Draft is one side of a flip.
type Draft struct {
	Passed bool     `json:"passed"`
	Output string   `json:"output"`
	Failed []string `json:"failed"`
}

// New compares b with a.
func New(a, b *Side, gate Gate) Report {
	r := Report{Gate: gate, Unscored: []string{}, Changed: []string{}}
	var matched, scored []pair
	matched, r.OnlyInA, r.OnlyInB = match(a, b)
	var first, final, worstCase stats.Tally
	for _, p := range matched {
		worstCase.Add(p.group, !p.a.scored || gate.of(p.a).passed, p.b.scored && gate.of(p.b).passed)
		if !p.a.scored || !p.b.scored {
			r.Unscored, r.Error = append(r.Unscored, p.b.name), cmp.Or(r.Error, p.a.failure(), p.b.failure())
			continue
		}
		if p.a.content() != p.b.content() {
			r.Changed = append(r.Changed, p.b.name)
		}
		scored = append(scored, p)
		first.Add(p.group, p.a.first.passed, p.b.first.passed)
		final.Add(p.group, p.a.final.passed, p.b.final.passed)
		r.A.add(p.a)
		r.B.add(p.b)
	}
	r.Cases, r.FirstDraft, r.Final = len(scored), measure(first.Pairs()), measure(final.Pairs())
	r.A.finish(a, r.Final.PassedA(), r.Cases)
	r.B.finish(b, r.Final.PassedB(), r.Cases)
	r.Rubrics = compareRubrics(a, b)
	r.Criteria, r.Flips = measureCriteria(scored, !a.fromCSV && !b.fromCSV), flips(scored, gate)
	if r.Decision = r.decide(worstCase.Pairs()); gate.Prefer {
		r.Preference = newPreference(scored, gate)
		r.Decision = r.Preference.amend(r.Decision, gate)
	}
	return r
}

func (o *outcome) failure() string {
	if o.scored {
		return ""
	}
	return o.err
}

func (t *Totals) add(o *outcome) {
	t.MeanRounds, t.Usage = t.MeanRounds+float64(o.rounds), t.Usage.Add(o.usage)
}

func (t *Totals) finish(s *Side, passed, cases int) {
	t.Name, t.Writer, t.MeanRounds = s.Name, s.Writer, t.MeanRounds/float64(max(cases, 1))
	t.TokensPerPass, t.CostPerPass = stats.PerPass(t.Usage, passed)
	if passed > 0 && !s.fromCSV {
		t.SecondsPerPass = new(t.Usage.Seconds / float64(passed))
	}
}

// flips puts first those that the gate counts, and of these the cases that B lost.
func flips(pairs []pair, gate Gate) []Flip {
	var groups [4][]Flip
	for _, p := range pairs {
		for stage, g := range []Gate{gate, {FirstDraft: !gate.FirstDraft}} {
			a, b := g.of(p.a), g.of(p.b)
			if a.passed == b.passed {
				continue
			}
			group := 2 * stage
			if b.passed {
				group++
			}
			groups[group] = append(groups[group], Flip{
				Case: p.b.name, Vars: p.b.vars, FirstDraft: g.FirstDraft,
				A: Draft{a.passed, a.text, a.failed()}, B: Draft{b.passed, b.text, b.failed()},
			})
			break
		}
	}
	return append([]Flip{}, slices.Concat(groups[:]...)...)
}

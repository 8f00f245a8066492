package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/measure/stats"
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

	FirstDraft Measure     `json:"first_draft"`
	Final      Measure     `json:"final"`
	Criteria   []Criterion `json:"criteria"`
	Rubrics    Rubrics     `json:"rubrics"`
	Flips      []Flip      `json:"flips"`

	Gate Gate `json:"gate"`
	Decision
}

// Totals are what one side spent on the compared cases. A nil figure is not known.
type Totals struct {
	Name           string    `json:"name"`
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

// A Criterion is measured on the cases where both sides have a verdict on it.
type Criterion struct {
	ID         string  `json:"id"`
	FirstDraft Measure `json:"first_draft"`
	Final      Measure `json:"final"`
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
	var first, final, worstCase stats.Pairs
	for _, p := range matched {
		if !p.a.unrunnable || !p.b.unrunnable {
			worstCase.Add(!p.a.scored || gate.of(p.a).passed, p.b.scored && gate.of(p.b).passed)
		}
		if !p.a.scored || !p.b.scored {
			r.Unscored = append(r.Unscored, p.b.name)
			continue
		}
		if p.a.content() != p.b.content() {
			r.Changed = append(r.Changed, p.b.name)
		}
		scored = append(scored, p)
		first.Add(p.a.first.passed, p.b.first.passed)
		final.Add(p.a.final.passed, p.b.final.passed)
		r.A.add(p.a)
		r.B.add(p.b)
	}
	r.Cases, r.FirstDraft, r.Final = len(scored), measure(first), measure(final)
	r.A.finish(a, final.PassedA(), r.Cases)
	r.B.finish(b, final.PassedB(), r.Cases)
	r.Rubrics = compareRubrics(a, b)
	r.Criteria, r.Flips = criteria(scored, a, b), flips(scored, gate)
	r.Decision = r.decide(worstCase)
	return r
}

func (t *Totals) add(o *outcome) {
	t.MeanRounds, t.Usage = t.MeanRounds+float64(o.rounds), t.Usage.Add(o.usage)
}

func (t *Totals) finish(s *Side, passed, cases int) {
	t.Name, t.MeanRounds = s.Name, t.MeanRounds/float64(max(cases, 1))
	t.TokensPerPass, t.CostPerPass = stats.PerPass(t.Usage, passed)
	if passed > 0 && !s.fromCSV {
		t.SecondsPerPass = new(t.Usage.Seconds / float64(passed))
	}
}

// criteria returns the id of each of the side's criteria, with its digest if that is known.
func (s *Side) criteria() map[string]string {
	hashes := map[string]string{}
	for _, o := range s.outcomes {
		for _, v := range o.final.verdicts {
			hashes[v.id] = ""
		}
	}
	if delete(hashes, completeID); s.standard != nil {
		maps.Copy(hashes, s.standard.Criteria)
	}
	return hashes
}

// criteria puts those that B lost most on first.
func criteria(pairs []pair, a, b *Side) []Criterion {
	type tally struct{ first, final stats.Pairs }
	tallies := map[string]*tally{}
	for _, p := range pairs {
		for _, v := range slices.Concat(p.a.first.verdicts, p.a.final.verdicts, p.b.first.verdicts, p.b.final.verdicts) {
			tallies[v.id] = cmp.Or(tallies[v.id], &tally{})
		}
	}
	delete(tallies, completeID)
	count := func(into *stats.Pairs, id string, a, b attempt) {
		inA, inB := a.outcomeOf(id), b.outcomeOf(id)
		if (inA == hone.Pass || inA == hone.Fail) && (inB == hone.Pass || inB == hone.Fail) {
			into.Add(inA == hone.Pass, inB == hone.Pass)
		}
	}
	all := []Criterion{}
	for _, id := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[id]
		for _, p := range pairs {
			// CSV has only those first drafts that were also the last, which is no fair sample.
			if count(&t.final, id, p.a.final, p.b.final); !a.fromCSV && !b.fromCSV {
				count(&t.first, id, p.a.first, p.b.first)
			}
		}
		if t.first.Cases()+t.final.Cases() > 0 {
			all = append(all, Criterion{id, measure(t.first), measure(t.final)})
		}
	}
	slices.SortStableFunc(all, func(x, y Criterion) int {
		return cmp.Or(cmp.Compare(x.Final.Difference.Value, y.Final.Difference.Value),
			cmp.Compare(x.FirstDraft.Difference.Value, y.FirstDraft.Difference.Value))
	})
	return all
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

// Rubrics says how B's standard differs from A's.
type Rubrics struct {
	Differ bool `json:"differ"`
	// Known is false for results that do not record the rubric. Only ids can then be compared.
	Known   bool     `json:"known"`
	OnlyInA []string `json:"only_in_a"`
	OnlyInB []string `json:"only_in_b"`
	Changed []string `json:"changed"`
	// These are set if that part differs.
	PassMark bool `json:"pass_mark"`
	Judge    bool `json:"judge"`
}

func compareRubrics(a, b *Side) Rubrics {
	r := Rubrics{Known: a.standard != nil && b.standard != nil, OnlyInA: []string{}, OnlyInB: []string{}, Changed: []string{}}
	inA, inB := a.criteria(), b.criteria()
	for _, id := range slices.Sorted(maps.Keys(inA)) {
		if hash, found := inB[id]; !found && !b.fromCSV {
			r.OnlyInA = append(r.OnlyInA, id)
		} else if r.Known && hash != inA[id] {
			r.Changed = append(r.Changed, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inB)) {
		if _, found := inA[id]; !found && !a.fromCSV {
			r.OnlyInB = append(r.OnlyInB, id)
		}
	}
	if r.Known {
		r.PassMark, r.Judge = a.standard.Pass != b.standard.Pass, a.standard.Judge != b.standard.Judge
	}
	r.Differ = len(r.OnlyInA)+len(r.OnlyInB)+len(r.Changed) > 0 || r.PassMark || r.Judge
	return r
}

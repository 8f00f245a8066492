package hone

import (
	"cmp"
	"math"
	"slices"
)

// A standard scores and orders rounds. A round's verdicts are in the
// rubric's order, followed by `complete` if that failed.
type standard struct {
	rubric   Rubric
	passMark float64
	conflict Conflict
	// waived is indexed like rubric.
	waived []bool
}

func newStandard(rubric Rubric, pass float64, conflict *Conflict) standard {
	s := standard{rubric: rubric, passMark: cmp.Or(pass, 100), waived: make([]bool, len(rubric))}
	if conflict != nil {
		s.conflict = *conflict
	}
	for i, c := range rubric {
		s.waived[i] = slices.Contains(s.conflict.Waived, c.ID)
	}
	return s
}

// unjudged reports whether the judge could still be asked about r.
func (s standard) unjudged(r Round) bool {
	for i, c := range s.rubric {
		if c.Gate && c.Check != nil && r.Criteria[i].Outcome != Pass && s.applies(i, r) {
			return false
		}
	}
	for i, c := range s.rubric {
		if c.Check == nil && r.Criteria[i].Outcome == Skipped {
			return r.Complete() && s.applies(i, r)
		}
	}
	return false
}

// share is the weighted percentage that met accepts of the criteria that apply to r.
func (s standard) share(r Round, met func(i int) bool) float64 {
	var got, total float64
	for i, c := range s.rubric {
		if !s.applies(i, r) {
			continue
		}
		if total += c.Worth(); met(i) {
			got += c.Worth()
		}
	}
	if total == 0 {
		return 100 * oneIf(r.Complete())
	}
	return 100 * got / total
}

func (s standard) score(r Round) float64 {
	exact := s.share(r, func(i int) bool { return r.Criteria[i].Outcome == Pass })
	return math.Floor(exact*100+1e-6) / 100 // down, so that only a full pass shows 100
}

// suffices reports whether a draft of r's kind that passes just these criteria passes.
func (s standard) suffices(r Round, met func(i int) bool) bool {
	for i, c := range s.rubric {
		if (c.Required || c.Review || s.passMark == 100) && s.applies(i, r) && !met(i) {
			return false
		}
	}
	return s.share(r, met) >= s.passMark-1e-9
}

func (s standard) passes(r Round) bool {
	for i := range s.rubric {
		if s.applies(i, r) && !r.Criteria[i].decided() {
			return false
		}
	}
	return r.Complete() && s.suffices(r, func(i int) bool { return r.Criteria[i].Outcome == Pass })
}

// impossible reports whether the waived criteria put a pass out of reach.
func (s standard) impossible() bool {
	return !s.suffices(Round{}, func(i int) bool { return !s.waived[i] })
}

// meetsAim reports whether r passes all that was not waived.
func (s standard) meetsAim(r Round) bool {
	for i := range s.rubric {
		if !s.waived[i] && r.Criteria[i].Outcome != Pass && s.applies(i, r) {
			return false
		}
	}
	return r.Complete()
}

func (s standard) needsReview(r Round) bool {
	var failed, malformed, mendable bool
	for i, c := range s.rubric {
		v := r.Criteria[i]
		switch {
		case v.Outcome != Fail:
		case !c.Review:
			mendable = true
		case v.Malformed:
			malformed = true
		default:
			failed = true
		}
	}
	return failed || malformed && !mendable
}

// assumeJudgePasses returns r as it would be if the judge passed all that it was not asked.
func (s standard) assumeJudgePasses(r Round) Round {
	if !s.unjudged(r) {
		return r
	}
	r.Criteria = slices.Clone(r.Criteria)
	for i, c := range s.rubric {
		if c.Check == nil && r.Criteria[i].Outcome == Skipped {
			r.Criteria[i].Outcome = Pass
		}
	}
	return r
}

// A rank orders drafts; earlier elements matter more.
type rank [7]float64

func (s standard) rank(r Round) rank {
	var required, aimed, nearness float64
	for i, c := range s.rubric {
		switch v := r.Criteria[i]; {
		case v.Outcome == Pass:
			required += oneIf(c.Required)
			aimed += oneIf(!s.waived[i]) * c.Worth()
		case v.Outcome == Fail && !s.waived[i]:
			nearness += v.Nearness * c.Worth()
		}
	}
	return rank{oneIf(s.passes(r)), oneIf(r.Complete()), oneIf(r.Output != ""), required, s.score(r), aimed, nearness}
}

// compare is positive when a is the better draft.
func (s standard) compare(a, b Round) int {
	x, y := s.rank(a), s.rank(b)
	return slices.Compare(x[:], y[:])
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

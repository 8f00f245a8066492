package hone

import (
	"cmp"
	"math"
	"slices"
	"strings"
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

// share is the weighted mean, in percent, of the credit for each criterion that applies to r.
func (s standard) share(r Round, credit func(i int) float64) float64 {
	var got, total float64
	for i, c := range s.rubric {
		if !s.applies(i, r) {
			continue
		}
		got, total = got+credit(i)*c.Worth(), total+c.Worth()
	}
	if total == 0 {
		return 100 * oneIf(r.Complete())
	}
	return 100 * got / total
}

func (s standard) passedShare(r Round) float64 {
	return s.share(r, func(i int) float64 { return oneIf(r.Criteria[i].Outcome == Pass) })
}

// score gives a criterion that missed on its scale the share that it got. That must not lift a
// failing draft to the pass mark, so it is left out where the mark is below 100.
func (s standard) score(r Round) float64 {
	exact := s.share(r, func(i int) float64 {
		v, scale := r.Criteria[i], s.rubric[i].Scale
		if v.Outcome == Fail && v.Score != nil && scale != nil && *v.Score < scale.Of && s.passMark == 100 {
			return max(0, *v.Score/scale.Of)
		}
		return oneIf(v.Outcome == Pass)
	})
	return math.Floor(exact*100+1e-6) / 100 // down, so that only a full pass shows 100
}

// suffices reports whether a draft of r's kind that passes just these criteria passes.
func (s standard) suffices(r Round, met func(i int) bool) bool {
	for i, c := range s.rubric {
		if (c.Required || c.Review || s.passMark == 100) && s.applies(i, r) && !met(i) {
			return false
		}
	}
	return s.share(r, func(i int) float64 { return oneIf(met(i)) }) >= s.passMark-1e-9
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
type rank [9]float64

func (h history) rank(r Round) rank {
	var required, aimed, faults, nearness float64
	for i, c := range h.rubric {
		switch v := r.Criteria[i]; {
		case v.Outcome == Pass:
			required += oneIf(c.Required)
			aimed += oneIf(!h.waived[i]) * c.Worth()
		case v.Outcome == Fail && !h.waived[i]:
			nearness += v.Nearness * c.Worth()
			faults += oneIf(c.Check == nil) * float64(h.countFaults(i, v)) * c.Worth()
		case v.Outcome != Fail && c.Check == nil && h.applies(i, r): // Not to be judged is no merit.
			faults = math.Inf(1)
		}
	}
	return rank{
		oneIf(h.passes(r)), oneIf(r.Complete()), oneIf(r.Output != ""), required, h.score(r), aimed,
		-oneIf(h.lacksPart(r)), -faults, nearness,
	}
}

// countFaults counts those of a failed verdict on criterion i. One that lists none is taken for as bad
// as the worst that does.
func (h history) countFaults(i int, v Verdict) int {
	n := max(1, len(v.failing()))
	for k := 0; v.Faults == nil && k < len(h.rounds); k++ {
		n = max(n, len(h.rounds[k].Criteria[i].Faults.Major()))
	}
	return n
}

// lacksPart reports whether a draft that fails has lost text, beside another whose faults all lie in
// passages: it is under half as long, or it has fewer paragraphs and the judge misses something. That
// is worse than a few more faults.
func (h history) lacksPart(r Round) bool {
	return slices.ContainsFunc(h.rounds, func(other Round) bool {
		isHalved := len(other.Output) >= shortestEdited && 2*len(r.Output) < len(other.Output) && h.isMendable(other) && h.failsOnlyJudge(other)
		lacksParagraph := len(other.Output) >= longDraft && missesSomething(r) && strings.Count(other.Output, "\n\n") > strings.Count(r.Output, "\n\n")
		return (isHalved || lacksParagraph) && isDecided(other) && !missesSomething(other) && !h.passes(r)
	})
}

func missesSomething(r Round) bool {
	return slices.ContainsFunc(r.Criteria, func(v Verdict) bool {
		return !v.Ungrounded && slices.ContainsFunc(v.Faults.Major(), func(f Fault) bool { return f.Quote == "" })
	})
}

func (s standard) failsOnlyJudge(r Round) bool {
	for i, c := range s.rubric {
		if c.Check != nil && r.Criteria[i].Outcome == Fail {
			return false
		}
	}
	return true
}

// isDecided reports whether r has a verdict on every criterion.
func isDecided(r Round) bool {
	return !slices.ContainsFunc(r.Criteria, func(v Verdict) bool { return !v.decided() })
}

// compare is positive when a is the better draft.
func (h history) compare(a, b Round) int {
	x, y := h.rank(a), h.rank(b)
	return slices.Compare(x[:], y[:])
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

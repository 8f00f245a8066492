package hone

import "slices"

// trade returns the criteria that round i fixed and broke, if it did both.
// It is measured against the round before and, failing that, against the best
// so far.
func (h history) trade(i int) []int {
	if i == 0 {
		return nil
	}
	for _, before := range []Round{h.known[i-1], h.known[h.best(i)]} {
		var fixed, broken []int
		for k := range h.rubric {
			switch was, is := before.Criteria[k].Outcome, h.known[i].Criteria[k].Outcome; {
			case h.waived[k]:
			case was == Fail && is == Pass:
				fixed = append(fixed, k)
			case was == Pass && is == Fail:
				broken = append(broken, k)
			}
		}
		if len(fixed) > 0 && len(broken) > 0 {
			return append(fixed, broken...)
		}
	}
	return nil
}

// traded returns the criteria that took part in at least n trades and have
// never all passed together, or nil if there are not two such.
func (h history) traded(n int) []int {
	counts := make([]int, len(h.rubric))
	for i := range h.rounds {
		for _, k := range h.trade(i) {
			counts[k]++
		}
	}
	var traded []int
	for k, count := range counts {
		if count >= n {
			traded = append(traded, k)
		}
	}
	reconciled := slices.ContainsFunc(h.known, func(r Round) bool {
		return !slices.ContainsFunc(traded, func(k int) bool { return r.Criteria[k].Outcome != Pass })
	})
	if len(traded) < 2 || reconciled {
		return nil
	}
	return traded
}

// relapses returns the faults against criterion k that came back after a cure, each as a revision
// cured another.
func (h history) relapses(k int) (relapses []Fault) {
	var gone []Fault
	for i := range h.rounds {
		cured, added := h.changesTo(i, k)
		if back := without(added, without(added, gone)); len(back) > 0 && len(cured) > 0 {
			relapses = append(relapses, back[0])
		}
		gone = append(gone, cured...)
	}
	return relapses
}

// relapsing returns the criteria whose own faults keep undoing each other.
func (h history) relapsing() (criteria []int) {
	const often = 2
	for k := range h.rubric {
		if len(h.relapses(k)) >= often {
			criteria = append(criteria, k)
		}
	}
	return criteria
}

// flipping returns the criteria to name in a stop for oscillation, if there are any.
func (h history) flipping() []int {
	if traded := h.traded(2); len(traded) > 0 {
		return traded
	}
	return h.relapsing()
}

// oscillating reports whether the same criteria or faults keep flipping: a pair three
// times, or a longer cycle through four trades in a row.
func (h history) oscillating() bool {
	if len(h.traded(3)) > 0 || len(h.relapsing()) > 0 && !h.progressed(len(h.rounds)-1) {
		return true
	}
	const cycle = 4
	n := len(h.rounds)
	for i := n - cycle; i < n; i++ {
		if i < 1 || len(h.trade(i)) == 0 {
			return false
		}
	}
	return len(h.traded(2)) > 0 && !h.progressed(n-1)
}

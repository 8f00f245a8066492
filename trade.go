package hone

import "slices"

// trade returns the criteria that round i fixed and broke, if it did both.
// It is measured against the round before and, failing that, against the best
// so far, which is the draft that a revision starts from.
func (h history) trade(i int) []int {
	if i == 0 {
		return nil
	}
	for _, before := range []Round{h.rounds[i-1], h.rounds[h.best(i)]} {
		var fixed, broken []int
		for k := range h.rubric {
			switch was, is := before.Criteria[k].Outcome, h.rounds[i].Criteria[k].Outcome; {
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
	reconciled := slices.ContainsFunc(h.rounds, func(r Round) bool {
		return !slices.ContainsFunc(traded, func(k int) bool { return r.Criteria[k].Outcome != Pass })
	})
	if len(traded) < 2 || reconciled {
		return nil
	}
	return traded
}

// oscillating reports whether the same criteria keep flipping: a pair three
// times, or a longer cycle through four trades in a row.
func (h history) oscillating() bool {
	if len(h.traded(3)) > 0 {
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

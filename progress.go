package hone

import (
	"slices"
	"strings"
)

// after returns the history of these rounds.
func (h history) after(rounds []Round) history {
	h.rounds, h.known, h.leaders = rounds, make([]Round, len(rounds)), make([]int, len(rounds))
	for i := range rounds {
		h.known[i] = h.inHindsight(i)
	}
	for i := 1; i < len(rounds); i++ {
		if h.leaders[i] = h.leaders[i-1]; h.beats(i, h.leaders[i]) {
			h.leaders[i] = i
		}
	}
	return h
}

// inHindsight returns round i with the faults that the judge found only later, in passages that it has
// too. No judge notices everything at once, and a revision is not to blame for what it left alone.
func (h history) inHindsight(i int) Round {
	r := h.rounds[i]
	r.Criteria = slices.Clone(r.Criteria)
	for _, later := range h.rounds[h.firstWithText(i)+1:] {
		for k, c := range h.rubric {
			v := &r.Criteria[k]
			if c.Check != nil || !v.decided() || v.Outcome == Pass && c.Scale != nil {
				continue
			}
			overlooked := slices.DeleteFunc(without(later.Criteria[k].failing(), v.failing()), func(f Fault) bool {
				return f.Quote == "" || strings.Count(r.Output, f.Quote) < max(1, strings.Count(later.Output, f.Quote))
			})
			if len(overlooked) == 0 {
				continue
			}
			passages := v.Spans.Texts()
			for _, f := range overlooked {
				passages = append(passages, f.Quote)
			}
			v.Faults, v.Spans = NewFaults(append(v.failing(), overlooked...)...), NewSpans(passages...)
			if v.Outcome == Pass {
				v.Outcome, v.Reason = Fail, ""
			}
		}
	}
	return r
}

func (h history) firstWithText(i int) int {
	return slices.IndexFunc(h.rounds, func(r Round) bool {
		return r.Output == h.rounds[i].Output && r.Complete() == h.rounds[i].Complete()
	})
}

// best returns the index of the best of the first n rounds.
func (h history) best(n int) int { return h.leaders[n-1] }

// beats reports whether round i is better than an earlier one. A tie goes to a new draft that is rid of
// a fault or has fewer minor faults, unless it traded one criterion for another.
func (h history) beats(i, earlier int) bool {
	a, b := h.known[i], h.known[earlier]
	if order := h.compare(a, b); order != 0 || h.firstWithText(i) < i || len(h.trade(i)) > 0 {
		return order > 0
	}
	for k := range h.rubric {
		if gone, _ := h.changesTo(i, k); len(gone) > 0 {
			return true
		}
	}
	return minorFaults(h.rounds[i]) < minorFaults(h.rounds[earlier])
}

func minorFaults(r Round) (n int) {
	for _, v := range r.Criteria {
		n += len(v.Faults.All()) - len(v.Faults.Major())
	}
	return n
}

// ancestor returns the nearest draft that round i descends from and that has a verdict on criterion k.
func (h history) ancestor(i, k int) (Round, bool) {
	for from := h.rounds[i].From; from > 0; from = h.rounds[from-1].From {
		if r := h.known[from-1]; r.Criteria[k].decided() {
			return r, true
		}
	}
	return Round{}, false
}

// changesTo returns the faults against criterion k that revision i is rid of, and those that it added.
func (h history) changesTo(i, k int) (gone, added []Fault) {
	before, found := h.ancestor(i, k)
	if c, now := h.rubric[k], h.known[i].Criteria[k]; found && now.decided() && !h.waived[k] && (c.Check == nil || !c.Hidden) {
		was := before.Criteria[k].failing()
		if now.Outcome == Fail && (len(now.failing()) == 0 || now.Faults == nil && before.Criteria[k].Faults != nil) {
			return nil, nil // It names no fault, so any of them may be left.
		}
		return without(was, now.failing()), without(now.failing(), was)
	}
	return nil, nil
}

// cured returns the faults that revision i cured. One whose problem the judge repeats word for word,
// or whose place it blames again, has only been reworded.
func (h history) cured(i int) (cures []Cure) {
	const telling = 20 // A problem of fewer bytes, such as "wrong word", fits any number of faults.
	for k, c := range h.rubric {
		gone, added := h.changesTo(i, k)
		for _, f := range gone {
			blamesPlace := func(other Fault) bool { return overlap(h.rounds[i].Output, f.Quote, other.Quote) }
			if at := slices.IndexFunc(added, func(other Fault) bool { return other.Problem == f.Problem }); at >= 0 && len(f.Problem) >= telling {
				added = slices.Delete(added, at, at+1)
			} else if !slices.ContainsFunc(h.rounds[i].Criteria[k].failing(), blamesPlace) {
				cures = append(cures, Cure{c.ID, f})
			}
		}
	}
	return cures
}

func overlap(text, a, b string) bool {
	i, j := strings.Index(text, a), strings.Index(text, b)
	return a != "" && b != "" && i >= 0 && j >= 0 && i < j+len(b) && j < i+len(a)
}

// listedCures returns the cures of round i that are sure enough to show: a verdict listed the fault, and
// the new one has none that may be the same, whether minor or, like it, with no place.
func (h history) listedCures(i int) []Cure {
	lists := func(r Round, id string, matches func(Fault) bool) bool {
		return slices.ContainsFunc(r.Criteria, func(v Verdict) bool { return v.ID == id && slices.ContainsFunc(v.Faults.All(), matches) })
	}
	return slices.DeleteFunc(h.cured(i), func(cure Cure) bool {
		isIt := func(f Fault) bool { return f == cure.Fault }
		mayBeIt := func(f Fault) bool { return f.isSame(cure.Fault) || f.Quote+cure.Quote == "" && f.Severity != Minor }
		return lists(h.rounds[i], cure.Criterion, mayBeIt) || h.lacksPart(h.known[i]) ||
			!slices.ContainsFunc(h.rounds, func(r Round) bool { return lists(r, cure.Criterion, isIt) })
	})
}

// progressed reports whether round i is better than all before it, or cured a fault for the first time.
// A fault with no place may only have been reworded, so its cure does not put off a stronger writer.
func (h history) progressed(i int) bool {
	if i == 0 || h.compare(h.known[i], h.known[h.best(i)]) > 0 {
		return true
	}
	return h.firstWithText(i) == i && slices.ContainsFunc(h.cured(i), func(cure Cure) bool {
		for earlier := range i {
			if slices.ContainsFunc(h.cured(earlier), func(old Cure) bool { return old.Criterion == cure.Criterion && old.isSame(cure.Fault) }) {
				return false
			}
		}
		return cure.Quote != "" || !h.canEscalate || h.escalatedBy(i)
	})
}

// idle returns the present writer's whole drafts since the last progress.
func (h history) idle() (idle []Round) {
	for i := len(h.rounds) - 1; !h.progressed(i) && h.rounds[i].Move != MoveEscalate; i-- {
		if h.rounds[i].Move != MoveAdd {
			idle = append(idle, h.rounds[i])
		}
	}
	slices.Reverse(idle)
	return idle
}

// latest returns the index of the last complete draft, or else of the best one.
func (h history) latest() int {
	for i, r := range slices.Backward(h.rounds) {
		if r.Complete() {
			return i
		}
	}
	return h.best(len(h.rounds))
}

// base returns the index of the draft to revise. That is the latest, unless it is worse than the best
// and has led nowhere.
func (h history) base() int {
	best, latest := h.best(len(h.rounds)), h.latest()
	if h.rounds[latest].ToolCalls != nil || h.compare(h.known[latest], h.known[best]) >= 0 ||
		h.mayHaveGained(latest) && len(h.idle()) < stallAfter && !h.lacksPart(h.known[latest]) {
		return latest
	}
	return best
}

// mayHaveGained reports whether revision i did better on anything that its draft failed, or has not been
// asked about it.
func (h history) mayHaveGained(i int) bool {
	for k := range h.rubric {
		before, found := h.ancestor(i, k)
		if now := h.known[i].Criteria[k]; found && before.Criteria[k].Outcome == Fail &&
			(now.Outcome != Fail || now.Nearness > before.Criteria[k].Nearness) {
			return true
		}
	}
	return len(h.cured(i)) > 0
}

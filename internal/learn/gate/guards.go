package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// IsTooLong reports whether a run ended because a model's context could not hold its request.
// Trying again would not help, so a candidate that causes this loses, and is no outage.
func IsTooLong(r hone.Result) bool { return strings.Contains(r.Error, llm.TooLong) }

// A Control says whether a draft for the same case, made without the candidate, is taken for a leak too.
type Control struct {
	Leaked bool
	// Unscored says that there was no such draft. The case then counts for neither side.
	Unscored bool
}

// leaksMore reports whether B, a challenger, leaks more often than A, its control: beyond chance,
// or in several drafts and over one in twenty where the control never does.
func leaksMore(p stats.Pairs) bool {
	return p.Better() || p.PassedA() == 0 && p.OnlyB > 1 && 20*p.OnlyB > p.Cases()
}

// checkLeaks refuses a challenger that leaks more often than its control, in all its drafts so far.
// The controls are asked for only if they could make the difference.
func (g *Gate[C]) checkLeaks(ctx context.Context, r *runner[C]) error {
	all := slices.Concat(r.trials[Validation], r.trials[Sealed])
	if r.isHolder || r.refusal != "" || !leaksMore(leakPairs(all)) {
		return nil
	}
	ask := func(ctx context.Context, t *trial) (_ *trial, err error) {
		if t.Control != nil {
			t.control, err = t.Control(ctx)
			t.Control = nil
		}
		return t, err
	}
	if err := pool.Run(ctx, g.Jobs, pool.Slice(all), ask, func(*trial) error { return nil }); err != nil {
		return err
	}
	if p := leakPairs(all); leaksMore(p) {
		first := all[slices.IndexFunc(all, func(t *trial) bool { return t.Leak != "" })]
		r.refusal = fmt.Sprintf("%d of %d drafts leaked, against %d without it: %s",
			p.PassedB(), p.Cases(), p.PassedA(), first.Leak)
	}
	return nil
}

func leakPairs(trials []*trial) stats.Pairs {
	var tally stats.Tally
	for _, t := range trials {
		if !t.control.Unscored {
			tally.Add(t.group, t.control.Leaked, t.Leak != "")
		}
	}
	return tally.Pairs()
}

// Answers says, question by question, whether the base model and the adapted one were right.
type Answers struct{ Base, Adapted []bool }

// Forgot reports whether an adapter has lost more than tolerance points of what its base knows.
//
// A model's answers vary from run to run, so a loss must repeat: the questions on which the two differ
// are asked twice more, and count only if they differ alike each time. Any training also turns some
// close answers each way, so unless none was gained, the losses must outnumber the gains beyond chance.
//
// again is given the indexes of the questions to ask, some of them repeated.
func Forgot(first Answers, tolerance float64, again func(questions []int) (Answers, error)) (bool, error) {
	const repeats, rounding = 2, 1e-9
	var differing []int
	var losses stats.Pairs
	for i, base := range first.Base {
		if base != first.Adapted[i] {
			differing = append(differing, i)
			losses.Add(base, false)
		}
	}
	noneGained := losses.OnlyA == len(differing)
	lostTooMuch := func(p stats.Pairs) bool {
		lost := 100 * float64(p.OnlyA-p.OnlyB) / float64(max(len(first.Base), 1))
		return lost > tolerance+rounding && (noneGained || p.Worse())
	}
	if !lostTooMuch(losses) { // Even if every loss repeated and no gain did, it would be too little.
		return false, nil
	}
	later, err := again(slices.Repeat(differing, repeats))
	if err != nil {
		return false, err
	}
	var repeated stats.Pairs
	for n, i := range differing {
		alike := true
		for at := n; at < len(later.Base); at += len(differing) {
			alike = alike && later.Base[at] == first.Base[i] && later.Adapted[at] == first.Adapted[i]
		}
		if alike {
			repeated.Add(first.Base[i], first.Adapted[i])
		}
	}
	return lostTooMuch(repeated), nil
}

// Package eval measures whether the loop pays: against its own first draft,
// and against asking again with the same number of tokens.
package eval

import (
	"context"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// An outcome is what each method made of one case.
type outcome struct {
	// passedIn is the round in which the loop passed, or zero.
	passedIn int
	// rounds holds what each of the loop's rounds used.
	rounds         []llm.Usage
	loop, resample llm.Usage
	resampled      bool
}

// Progress is told of each pass over the cases, and returns its observer.
type Progress func(label string, total int) func(batch.Row)

// mostSweeps ends resampling even if its calls cost next to nothing.
const mostSweeps = 100

// Run makes the loop's runs, and then resamples.
//
// Resampling starts from the same first drafts. It sweeps over the cases that
// still fail, one new first draft each, until it has spent what the loop did.
func Run(ctx context.Context, b batch.Batch, source *cases.Source, progress Progress) (Report, batch.Tally, error) {
	var outcomes []*outcome
	var failing []cases.Case
	var tally batch.Tally
	byNumber := map[int]*outcome{}
	budget := 0
	b.Lessons = runner.RecallOnly // no case may learn from another
	observe := progress("the loop: ", source.Total)
	err := b.Run(ctx, source.All, func(row batch.Row) error {
		observe(row)
		tally.Add(row)
		if !runner.Settled(row.Result) {
			return nil
		}
		o := outcomeOf(row.Result)
		outcomes, budget = append(outcomes, o), budget+o.loop.Tokens()-o.resample.Tokens()
		if !o.resampled {
			failing, byNumber[row.Case.Number] = append(failing, row.Case), o
		}
		return nil
	})
	unscored := tally.Unsettled

	b.Kind = store.Sample
	for b.Pass = 1; err == nil && budget > 0 && len(failing) > 0 && b.Pass <= mostSweeps &&
		!b.Ledger.Exhausted(); b.Pass++ {
		observe := progress("resampling: ", len(failing))
		// A few at a time, so that the budget is overrun by one such group at most.
		for group := range slices.Chunk(failing, b.Jobs) {
			if err != nil || budget <= 0 {
				break
			}
			err = b.Run(ctx, pool.Slice(group), func(row batch.Row) error {
				observe(row)
				tally.Add(row)
				if o := byNumber[row.Case.Number]; budget > 0 {
					o.resample, o.resampled, budget = o.resample.Add(row.Usage), row.Passed, budget-row.Usage.Tokens()
				}
				return nil
			})
		}
		failing = slices.DeleteFunc(failing, func(c cases.Case) bool { return byNumber[c.Number].resampled })
	}
	return newReport(b.Recipe.Spec.Name(), outcomes, unscored, tally.Unsettled-unscored), tally, err
}

func outcomeOf(r hone.Result) *outcome {
	o := &outcome{loop: r.Usage}
	for _, round := range r.Rounds {
		o.rounds = append(o.rounds, round.Usage)
	}
	if r.Passed {
		o.passedIn = r.BestRound
	}
	if o.resampled = o.passedIn == 1; o.rounds != nil {
		o.resample = o.rounds[0]
	}
	return o
}

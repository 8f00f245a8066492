// Package batch makes one run for each of many cases.
package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/spec"
)

// A Batch is the runs of one recipe.
type Batch struct {
	Series *runner.Series
	Recipe runner.Recipe
	Kind   store.Kind
	// Vars are defaults for every case.
	Vars map[string]string
	// Jobs is the number of runs in flight.
	Jobs int
	// Ledger counts and limits the calls of all runs.
	Ledger *hone.Ledger
	// Pass asks for new replies: only batches with the same Pass reuse each other's.
	Pass    int
	Lessons runner.Lessons
	// IsLabelled marks checks that measure a judge.
	IsLabelled bool
	// Unseen are the files that hold the answers of coding tasks, and Answers the columns, which rows leave out.
	Unseen, Answers []string
}

// A Row is a case and its result. A case that could not be run has only an
// Error and no Stop.
type Row struct {
	Name string      `json:"case"`
	Vars attach.Vars `json:"vars"`
	hone.Result
	// Standard lets `hone compare` tell whether two batches had the same rubric.
	Standard *spec.Standard `json:"standard,omitempty"`

	Case cases.Case `json:"-"`
	// faulty is set if the case itself kept it from being run.
	faulty bool
}

// Run calls emit with each row, in the order of the cases. It holds only the
// rows in flight, and those that wait for a slower one before them.
func (b Batch) Run(ctx context.Context, all iter.Seq2[cases.Case, error], emit func(Row) error) error {
	ctx, release := hone.WithLedger(ctx, b.Ledger)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer b.Series.EndPass()
	watch, standard := &Watch{}, b.Recipe.Spec.Standard()
	return pool.Run(ctx, b.Jobs, all, b.RunCase, func(row *Row) error {
		if err := watch.Add(*row); err != nil {
			cancel(err)
		}
		row.Standard = &standard
		return emit(*row)
	})
}

// RunCase runs one case, under any ledger that ctx has. It returns an error only
// for what would sink every other case too.
func (b Batch) RunCase(ctx context.Context, c cases.Case) (*Row, error) {
	row := &Row{
		Name: c.Name, Vars: c.Vars, Case: c,
		Result: hone.Result{Criteria: []hone.Verdict{}, Rounds: []hone.Round{}},
	}
	job := runner.Job{
		Kind: b.Kind, Lessons: b.Lessons, Recipe: b.Recipe,
		Input:      runner.Input{Vars: c.Vars, Rubric: c.Rubric, Draft: c.Draft, Unseen: b.Unseen}.Under(b.Vars).Conversing(b.Recipe.Spec),
		IsLabelled: b.IsLabelled,
	}
	if b.Answers != nil {
		row.Vars = maps.Clone(c.Vars)
		maps.DeleteFunc(row.Vars, func(name, _ string) bool { return slices.Contains(b.Answers, name) })
	}
	if c.Err != nil {
		row.Error = fmt.Sprintf("%s: %v", c.Where, strings.TrimPrefix(c.Err.Error(), c.Where+" "))
		row.faulty = true
		return row, nil //nolint:nilerr // the row carries the error
	}
	if b.Kind == store.Check && c.IsFile {
		job.Draft = c.Vars["input"]
	}
	if b.Ledger.Exhausted() && !b.Series.MayReuse() {
		row.Stop, row.Cause = hone.StopBudget, hone.CauseOuterLimit
		row.Error = "the batch's budget ran out before this case"
		return row, nil
	}
	result, err := b.Series.Run(ctx, runner.Place{Pass: b.Pass, Repeat: c.Repeat, Number: c.Number}, job)
	switch {
	case ctx.Err() != nil && !runner.Settled(result):
		return nil, context.Cause(ctx)
	case errors.Is(err, store.ErrFailed), errors.Is(err, store.ErrRunning), errors.Is(err, spec.ErrModel):
		return nil, err
	case err != nil:
		row.Error, row.faulty = fmt.Sprintf("%s: %v", c.Where, err), !errors.Is(err, spec.ErrContext)
	default:
		row.Result = result
	}
	return row, nil
}

// Package batch makes one run for each of many cases.
package batch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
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
	// Budget may be nil.
	Budget *Budget
	// Pass tells apart several passes over the same cases in one series.
	Pass    int
	Lessons runner.Lessons
}

// A Row is a case and its result. A case that could not be run has only an
// Error and no Stop.
type Row struct {
	Name string            `json:"case"`
	Vars map[string]string `json:"vars"`
	hone.Result

	Case cases.Case `json:"-"`
	// Reused is set if an earlier process had finished it.
	Reused bool `json:"-"`
}

// ErrOutage is wrapped by the error of a batch that gave up on its models.
var ErrOutage = errors.New("the batch stopped")

// giveUpAfter rows in a row that a model failed on, the rest would fail too.
const giveUpAfter = 10

// Run calls emit with each row, in the order of the cases. It holds only the
// rows in flight, and those that wait for a slower one before them.
func (b Batch) Run(ctx context.Context, all func(func(cases.Case, error) bool), emit func(Row) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	type task struct {
		cases.Case
		done chan *Row
	}
	tasks, order := make(chan task), make(chan chan *Row, b.Jobs+256)
	go func() {
		defer close(tasks)
		defer close(order)
		for c, err := range all {
			if err != nil {
				cancel(err)
			}
			if ctx.Err() != nil {
				return
			}
			next := task{c, make(chan *Row, 1)}
			order <- next.done
			tasks <- next
		}
	}()
	for range b.Jobs {
		go func() {
			for t := range tasks {
				row, err := b.runCase(ctx, t.Case)
				if err != nil {
					cancel(err)
				}
				t.done <- row
			}
		}()
	}
	outages, ended := 0, false
	for done := range order {
		row := <-done
		if ended = ended || row == nil; ended {
			continue // what finished after a gap is in the store
		}
		if err := emit(*row); err != nil {
			cancel(err)
			ended = true
		}
		if outages++; row.Stop != hone.StopWriterError && row.Stop != hone.StopJudgeError {
			outages = 0
		} else if outages == giveUpAfter {
			cancel(fmt.Errorf("%w after %d cases in a row failed: %s", ErrOutage, giveUpAfter, row.Error))
		}
	}
	return context.Cause(ctx)
}

// runCase returns an error only for what would sink every other case too.
func (b Batch) runCase(ctx context.Context, c cases.Case) (*Row, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	row := &Row{Name: c.Name, Vars: c.Vars, Case: c, Result: hone.Result{Criteria: []hone.Verdict{}, Rounds: []hone.Round{}}}
	job := runner.Job{Kind: b.Kind, Lessons: b.Lessons, Recipe: b.Recipe, Input: runner.Input{Vars: c.Vars, Rubric: c.Rubric, Draft: c.Draft}.Under(b.Vars)}
	if c.Err != nil {
		row.Error = fmt.Sprintf("%s: %v", c.Where, strings.TrimPrefix(c.Err.Error(), c.Where+" "))
		return row, nil //nolint:nilerr // the row carries it
	}
	if b.Kind == store.Check && c.IsFile {
		job.Draft = c.Vars["input"]
	}
	place := strconv.Itoa(b.Pass) + "/" + strconv.Itoa(c.Number)
	if result, ok := b.Series.Settled(ctx, place, job); ok {
		row.Result, row.Reused = result, true
		return row, nil
	}
	if b.Budget.Exhausted() {
		row.Stop, row.Error = hone.StopBudget, "the batch's budget ran out before this case"
		return row, nil
	}
	result, err := b.Series.Run(ctx, place, job)
	switch {
	case ctx.Err() != nil && !runner.Settled(result):
		return nil, context.Cause(ctx)
	case errors.Is(err, store.ErrFailed), errors.Is(err, store.ErrRunning), errors.Is(err, spec.ErrModel):
		return nil, err
	case err != nil:
		row.Error = fmt.Sprintf("%s: %v", c.Where, err)
	default:
		row.Result = result
	}
	return row, nil
}

package upload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

const runsAtOnce = 4

// Start runs a batch in the background, as its Upload says, on at most this many tokens.
// A batch that was started before goes on, and pays for no reply twice. The error is
// [store.ErrRunning] if another request has just started it.
func (u *Uploads) Start(ctx context.Context, r activity.Record, tokens int) error {
	if r.Running {
		return store.ErrRunning
	}
	if tokens < 1 || tokens > u.Tokens {
		return fmt.Errorf("the limit on tokens must be from 1 to %d", u.Tokens)
	}
	recipe, f, err := u.reopen(ctx, r)
	if err != nil {
		return err
	}
	b, err := u.batchOf(ctx, r, recipe, f)
	if err == nil {
		err = u.Begin(r.Activity, restarted(r, b, f.Total), func(ctx context.Context, tracker *activity.Tracker) error {
			defer f.close()
			b.Ledger = hone.NewLedger(ctx, "the batch", hone.Limits{Tokens: tokens, Cost: u.Cost})
			return u.run(ctx, r.ID, b, f, tracker)
		})
	}
	if err != nil {
		f.close()
	}
	return err
}

// restarted returns the record with none of its rows done.
func restarted(r activity.Record, b batch.Batch, rows int) activity.Record {
	up := *r.Upload
	up.Started, r.Series = true, b.Series.Seed()
	return activity.Record{Activity: r.Activity, Title: r.Title, Upload: &up, Version: b.Recipe.Version(), Stages: []activity.Stage{{Total: rows}}}
}

// batchOf refuses a file that lacks a column which every row needs.
func (u *Uploads) batchOf(ctx context.Context, r activity.Record, recipe runner.Recipe, f file) (batch.Batch, error) {
	b := batch.Batch{Kind: store.Loop, Jobs: runsAtOnce}
	if r.Upload.Check {
		if b.Kind = store.Check; !f.HasDrafts() {
			return b, errors.New("choose the column that holds the texts to check")
		}
	}
	b.Recipe = recipe.For(b.Kind)
	needed := b.Recipe.Spec.Variables()
	names := slices.Sorted(maps.Keys(needed))
	for _, name := range names {
		if needed[name] && !f.Has(name) && !r.Upload.Check {
			return b, fmt.Errorf("choose the column that holds {{%s}}", name)
		}
	}
	if len(names) > 0 && !slices.ContainsFunc(names, f.Has) && !f.HasDrafts() {
		return b, errors.New("no variable has a column, so every row would be the same; choose a column for one")
	}
	if err := b.Recipe.Spec.CheckTemplates(slices.Values(f.Columns)); err != nil {
		return b, err
	}
	var err error
	b.Series, err = u.Runner().Begin(ctx, runner.SeriesOptions{Identity: []string{"upload", r.ID}})
	return b, err
}

// run saves a row of results for every case, even if it is stopped before the last.
func (u *Uploads) run(ctx context.Context, id string, b batch.Batch, f file, tracker *activity.Tracker) error {
	var results bytes.Buffer
	output, err := f.output(&results, f.Workbook != nil)
	if err != nil {
		return err
	}
	var tally batch.Tally
	failure := b.Run(ctx, f.all, func(row batch.Row) error {
		tally.Add(row)
		if tracker.Row("", row); row.Cause == hone.CauseOuterLimit {
			row = unfinished(row.Case)
		}
		return output.Write(row)
	})
	for c, err := range f.all {
		if err == nil && c.Number > tally.Rows {
			_ = output.Write(unfinished(c))
		}
	}
	if failure == nil && tally.Unsettled == tally.Bad {
		failure = b.Series.End()
	} else if failure == nil && b.Ledger.Exhausted() {
		failure = errors.New("it reached its limit on spending")
	}
	return cmp.Or(failure, output.Close(), u.store.SaveFile(id, resultsFile, results.Bytes()))
}

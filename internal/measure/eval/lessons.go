package eval

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
)

// A LessonReport compares the loop with and without its lessons.
type LessonReport struct {
	Cases int `json:"cases"`
	// Seen cases taught the lessons, and Unscored ones could not be run. Both are left out.
	Seen       int            `json:"seen"`
	Unscored   int            `json:"unscored"`
	Without    Method         `json:"without"`
	With       Method         `json:"with"`
	Gain       stats.Estimate `json:"gain"`
	Conclusion string         `json:"conclusion"`
}

// Lessons runs each case that taught nothing twice: without lessons, and with
// them as they stand.
func Lessons(
	ctx context.Context, s *runner.Runner, b batch.Batch, source *cases.Source, progress Progress,
) (LessonReport, batch.Tally, error) {
	r := LessonReport{Without: Method{Name: "without lessons"}, With: Method{Name: "with lessons"}}
	var tally batch.Tally
	if s.Store == nil || !b.Recipe.Spec.Lessons() {
		return r, tally, errors.New("there are no lessons to compare; put `lessons: true` in the spec, " +
			"run a batch to learn some, and leave out --no-save")
	}
	var unseen []cases.Case
	for c, err := range source.All {
		if err != nil {
			return r, tally, err
		}
		seen, err := s.Taught(ctx, b.Recipe, runner.Input{Vars: c.Vars}.Under(b.Vars))
		if err != nil {
			return r, tally, err
		}
		if seen {
			r.Seen++
		} else {
			unseen = append(unseen, c)
		}
	}
	var results [2][]hone.Result
	for pass, use := range []runner.Lessons{runner.NoLessons, runner.RecallOnly} {
		b.Pass, b.Lessons = -1-pass, use // Negative numbers keep these passes apart from Run's.
		observe := progress(r.Methods()[pass].Name+": ", len(unseen))
		err := b.Run(ctx, pool.Slice(unseen), func(row batch.Row) error {
			observe(row)
			tally.Add(row)
			results[pass] = append(results[pass], hone.Result{
				Passed: row.Passed, Stop: row.Stop, Cause: row.Cause, Error: row.Error,
				Usage: row.Usage,
			})
			return nil
		})
		if err != nil {
			return r, tally, err
		}
	}
	r.compare(results[0], results[1])
	return r, tally, nil
}

func (r *LessonReport) compare(without, with []hone.Result) {
	var pairs stats.Pairs
	for i, plain := range without {
		if !runner.Settled(plain) || !runner.Settled(with[i]) {
			r.Unscored++
			continue
		}
		r.Cases++
		r.Without.add(plain.Passed, plain.Usage)
		r.With.add(with[i].Passed, with[i].Usage)
		pairs.Add(plain.Passed, with[i].Passed)
	}
	r.Without.finish(r.Cases)
	r.With.finish(r.Cases)
	r.Gain = pairs.Difference()
	finding := "made no clear difference"
	if pairs.Better() {
		finding = "helped"
	} else if pairs.Worse() {
		finding = "did harm"
	}
	r.Conclusion = fmt.Sprintf("The lessons %s: %d of %d unseen cases passed with them, and %d without.", finding,
		r.With.Passed, r.Cases, r.Without.Passed)
	if r.Cases == 0 {
		r.Conclusion = "Nothing was compared; give cases that the lessons did not come from."
	}
}

// Methods returns the two that are compared.
func (r LessonReport) Methods() []Method { return []Method{r.Without, r.With} }

// MethodTable returns the methods as rows under a header.
func (r LessonReport) MethodTable() [][]string { return methodTable(r.Methods(), r.Cases) }

package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// moreRounds is how many a run gets when it goes on.
const moreRounds = 3

// canGoOn reports whether a page may resume a run: one of a served spec that is still as it was.
func (s site) canGoOn(run store.Run) bool {
	job := runner.JobOf(run)
	recipe, err := s.Get(run.Spec)
	return err == nil && recipe.Path == job.Path && recipe.HasHash(job.Hash) && recipe.Spec.Code() == nil &&
		(run.Kind == store.Loop || run.Kind == store.Check) && !run.Running && !run.Pending
}

// Progress differs once a run has gone on, so that a form which is sent twice does that once.
func (v *runView) Progress() string {
	return digestOf(fmt.Sprint(v.State(), len(v.Rounds), v.Usage.Calls))
}

// resume lifts the limit that stopped a run. What it then spends is held to the limits of an upload.
func (s site) resume(r *http.Request) (view, error) {
	v, err := s.runView(r, r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	here, run := redirect("/runs/"+v.ID), v.Run
	if seen := r.FormValue("seen"); v.IsActive || seen != "" && seen != v.Progress() {
		return here, nil
	} else if v.Explanation.Button == "" {
		return here, errors.New("this run cannot go on from a page; try it again in the playground")
	}
	var changes spec.Overrides
	switch run.Stop {
	case hone.StopMaxRounds:
		changes.Rounds = min(100, len(run.Rounds)+moreRounds)
	case hone.StopBudget:
		changes.Tokens, changes.Time = run.Usage.Tokens()+s.uploads.Tokens, time.Duration(run.Usage.Seconds)*time.Second+2*hone.DefaultTime
		if recipe, err := runner.RecipeOf(run, changes); err == nil && recipe.Spec.Limits().Cost > 0 {
			changes.Cost = run.Usage.Cost() + s.uploads.Cost
		}
	}
	job := runner.JobOf(run)
	if job.Recipe, err = runner.RecipeOf(run, changes); err != nil {
		return here, err
	}
	job.Reuse.From = store.FromRun
	err = s.uploads.Run(func(ctx context.Context, rn *runner.Runner) (runner.Work, error) {
		return rn.AcceptAgain(ctx, run, job)
	})
	if errors.Is(err, store.ErrRunning) {
		err = nil
	}
	return here, err
}

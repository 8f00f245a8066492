package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
)

// A Series is many runs that are made as one job. Until it is ended, a series
// with the same identity takes up where this one left off.
type Series struct {
	runner    *Runner
	key, seed string
	resumed   bool
}

// Begin starts or resumes a series of a recipe's runs. identify describes it, as
// JSON. With fresh, it always starts.
func (rn *Runner) Begin(ctx context.Context, recipe Recipe, identify func(Recipe) any, fresh bool) (*Series, error) {
	series := &Series{runner: rn, key: digest(identify(recipe))}
	if rn.Store == nil {
		return series, nil
	}
	var err error
	if recipe.Hash != recipe.ReleasedHash {
		recipe.Hash = recipe.ReleasedHash
		err = rn.Store.RenameBatch(digest(identify(recipe)), series.key)
	}
	if err == nil && fresh {
		err = series.End()
	}
	if err == nil {
		series.seed, series.resumed, err = rn.Store.BeginBatch(ctx, series.key)
	}
	return series, err
}

// Settled returns the result of the job at this place in the series, if an
// earlier process has settled that very job.
func (s *Series) Settled(ctx context.Context, place string, job Job) (hone.Result, bool) {
	if !s.resumed {
		return hone.Result{}, false
	}
	run, err := s.runner.Store.Get(ctx, s.id(place, job))
	return run.Result, err == nil && Settled(run.Result) // Run reports a failing store
}

// Run makes the job at this place in the series, or goes on with it.
func (s *Series) Run(ctx context.Context, place string, job Job) (hone.Result, error) {
	if s.runner.Store != nil {
		job.ID = s.id(place, job)
	}
	if s.resumed {
		switch run, err := s.runner.Store.Get(ctx, job.ID); {
		case err == nil:
			return s.runner.replay(ctx, run, job)
		case !errors.Is(err, store.ErrNotFound):
			return hone.Result{}, err
		}
	}
	return s.runner.Run(ctx, job)
}

func (s *Series) id(place string, job Job) string {
	return digest([]any{s.seed, place, job.Input})[:idLength]
}

// End marks the series as done.
func (s *Series) End() error {
	if s.runner.Store == nil {
		return nil
	}
	return s.runner.Store.EndBatch(s.key)
}

func digest(value any) string {
	data, _ := json.Marshal(value) // callers give plain data
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

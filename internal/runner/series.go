package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
)

// A Series is many runs that are made as one job, and that reuse each other's model
// replies. Until it is ended, so does a later series with the same identity. Nothing
// else is reused: every check runs, and all context is fetched, each time.
type Series struct {
	runner         *Runner
	key, seed      string
	resumed, cache bool
	// pastFirstPass is set once this process has runs of its own to find.
	pastFirstPass atomic.Bool
	// inFlight holds the ids of the runs being made.
	inFlight sync.Map
}

// SeriesOptions say which series to start or resume.
type SeriesOptions struct {
	// Identity tells it from others, as JSON. It need not cover what requests are made from.
	Identity any
	// ReleasedIdentity, if set, is the one that the first release gave it.
	ReleasedIdentity any
	// Cache also reuses the replies of all other saved runs. Fresh reuses none so far.
	Cache, Fresh bool
}

// Begin starts or resumes a series. Without a store it reuses nothing.
func (rn *Runner) Begin(ctx context.Context, o SeriesOptions) (*Series, error) {
	s := &Series{runner: rn, key: digest(o.Identity), cache: o.Cache && !o.Fresh}
	if rn.Store == nil {
		return s, nil
	}
	var err error
	if o.ReleasedIdentity != nil {
		err = rn.Store.RenameBatch(digest(o.ReleasedIdentity), s.key)
	}
	if err == nil && o.Fresh {
		err = s.End()
	}
	if err == nil {
		s.seed, s.resumed, err = rn.Store.BeginBatch(ctx, s.key)
	}
	return s, err
}

// Seed returns what the series' runs have as their [store.Reuse.Series]. It is empty without a store.
func (s *Series) Seed() string { return s.seed }

// Resumed reports whether an earlier process began the series.
func (s *Series) Resumed() bool { return s.resumed }

// MayReuse reports whether a run might get by without paying.
func (s *Series) MayReuse() bool { return s.resumed || s.cache }

// EndPass lets the runs from now on reuse the replies so far.
func (s *Series) EndPass() { s.pastFirstPass.Store(true) }

// A Place is where a job stands in a series.
type Place struct {
	// Pass and Repeat keep replies apart: runs share only if both are the same. Pass is
	// for drawing new samples of the same cases, and Repeat for cases that are alike.
	Pass, Repeat int
	// Number is that of the case. The first release found its run by that.
	Number int
}

// Run makes a job. If the series has made it before, that run is made anew in place.
func (s *Series) Run(ctx context.Context, place Place, job Job) (hone.Result, error) {
	if s.runner.Store == nil {
		return s.runner.Run(ctx, job)
	}
	if place.Pass != 0 || place.Repeat != 0 {
		job.Reuse.Sample = fmt.Sprintf("%d.%d", place.Pass, place.Repeat)
	}
	job.ID, job.Reuse.Row = s.id(job), place.Number
	if _, taken := s.inFlight.LoadOrStore(job.ID, true); taken {
		job.ID = IDFor("")
	} else {
		defer s.inFlight.Delete(job.ID)
	}
	if job.Reuse.Series = s.seed; s.MayReuse() || s.pastFirstPass.Load() {
		job.Reuse.From = s.reach()
	}
	if !s.resumed && !s.pastFirstPass.Load() {
		work, err := s.runner.Accept(ctx, job)
		if err == nil {
			return work(ctx)
		} else if !errors.Is(err, store.ErrRunning) { // That one says that the run exists.
			return hone.Result{}, err
		}
	}
	job.Reuse.From = s.reach()
	run, err := s.savedRun(ctx, place, job)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return s.runner.Run(ctx, job)
	case err != nil:
		return hone.Result{}, err
	}
	job.ID = run.ID
	return s.runner.Replay(ctx, run, job)
}

func (s *Series) reach() store.Reach {
	if s.cache {
		return store.FromAll
	}
	return store.FromSeries
}

// Saved returns the run that the series has for a job, if any.
func (s *Series) Saved(ctx context.Context, job Job) (store.Run, bool) {
	if s.runner.Store == nil {
		return store.Run{}, false
	}
	run, err := s.runner.Store.Get(ctx, s.id(job))
	return run, err == nil
}

// id leaves out the case's position, and the folder that the command was given in. A passage is also the
// same under other limits, and after another translation of the one before it.
func (s *Series) id(job Job) string {
	job.Overrides.Dir, job.Unseen = "", nil
	if job.Passage != nil {
		own, o := *job.Passage, &job.Overrides
		own.Before, own.Rendered, job.Passage = "", "", &own
		o.Rounds, o.Tokens, o.Cost, o.Time, o.Escalate = 0, 0, 0, 0, ""
	}
	return digest([]any{s.seed, job.Kind, job.Recipe, job.Input, job.Reuse.Sample})[:idLength]
}

// savedRun returns the job's run, under today's id or under the first release's.
func (s *Series) savedRun(ctx context.Context, place Place, job Job) (store.Run, error) {
	run, err := s.runner.Store.Get(ctx, job.ID)
	if !s.resumed || !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	id := digest([]any{s.seed, fmt.Sprintf("%d/%d", place.Pass, place.Number), job.Input})[:idLength]
	if run, err = s.runner.Store.Get(ctx, id); err != nil {
		return run, err
	}
	var saved request
	if json.Unmarshal(run.Request, &saved) != nil || !job.HasHash(saved.Hash) {
		return store.Run{}, store.ErrNotFound
	}
	return run, nil
}

// Do records and reuses the replies to the calls of [hone.Ask] that do makes outside
// any job. Calls under one name must not overlap.
func (s *Series) Do(ctx context.Context, name string, do func(context.Context) error) error {
	db := s.runner.Store
	if db == nil {
		return do(ctx)
	}
	id := digest([]any{s.seed, store.Calls, name})[:idLength]
	var journal *store.Journal
	run, err := db.Get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		journal, err = db.Create(store.Run{Result: hone.Result{ID: id}, Kind: store.Calls, Request: []byte("{}")})
	} else if err == nil {
		journal, err = db.Claim(ctx, run)
	}
	if err != nil {
		return err
	}
	err = do(hone.WithJournal(ctx, journal.Reusing(store.Reuse{Series: s.seed, From: s.reach()})))
	return cmp.Or(err, journal.Finish(hone.Result{ID: id}))
}

// NoteSource records that the series is made from a spec's saved runs, so that it goes when one of them is removed.
func (s *Series) NoteSource(spec string) error {
	if s.runner.Store == nil {
		return nil
	}
	return s.runner.Store.NoteSource(s.seed, spec)
}

// End marks the series as done.
func (s *Series) End() error {
	if s.runner.Store == nil {
		return nil
	}
	return s.runner.Store.EndBatch(s.key)
}

func digest(value any) string {
	data, _ := json.Marshal(value) // Callers give plain data.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/hone/hone"
)

// A Kind says what a run was for.
type Kind string

// The kinds.
const (
	// Loop runs write and revise.
	Loop Kind = "loop"
	// Check runs evaluate a given text.
	Check Kind = "check"
	// Code runs change a repository.
	Code Kind = "code"
	// Sample runs are the single drafts that an evaluation compares with.
	Sample Kind = "sample"
)

// A Run is a saved run. Its Stop is empty if it has not ended.
type Run struct {
	hone.Result
	Created time.Time `json:"created"`
	Kind    Kind      `json:"kind"`
	Spec    string    `json:"spec"`
	// Running is set while a live process is at work on it.
	Running bool            `json:"running"`
	Request json.RawMessage `json:"request,omitempty"`

	owner string
}

// Errors that name a run.
var (
	ErrNotFound = errors.New("no such run")
	ErrRunning  = errors.New("another hone is still working on it; wait for that, or stop it")
)

// A Filter selects runs. A zero field selects all.
type Filter struct {
	Spec  string
	Kinds []Kind
	Since time.Time
	Limit int
}

const selectRuns = `SELECT id, created, kind, spec, request, owner, result FROM runs `

// List yields runs, newest first.
func (s *Store) List(ctx context.Context, f Filter) iter.Seq2[Run, error] {
	if f.Limit == 0 {
		f.Limit = -1
	}
	return s.query(ctx, selectRuns+`WHERE ?1 IN ('', spec) AND (?2 = '[]' OR instr(?2, kind)) AND created >= ?3 ORDER BY created DESC, rowid DESC LIMIT ?4`,
		f.Spec, fmt.Sprint(f.Kinds), f.Since.UnixMilli(), f.Limit)
}

// Get returns the run with this id.
func (s *Store) Get(ctx context.Context, id string) (Run, error) {
	for run, err := range s.query(ctx, selectRuns+`WHERE id = ?`, id) {
		return run, err
	}
	return Run{}, fmt.Errorf("%w as %q; `hone runs list` shows them", ErrNotFound, id)
}

// Find is Get for what people type: the start of an id, or "last".
func (s *Store) Find(ctx context.Context, name string) (Run, error) {
	matches := s.query(ctx, selectRuns+`WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' LIMIT 2`, name)
	if name == "last" {
		matches = s.List(ctx, Filter{Limit: 1})
	}
	var found Run
	for run, err := range matches {
		if err != nil {
			return Run{}, err
		}
		if found.ID != "" {
			return Run{}, fmt.Errorf("several ids start with %q; type more of it", name)
		}
		found = run
	}
	if found.ID == "" {
		return s.Get(ctx, name)
	}
	return found, nil
}

func (s *Store) query(ctx context.Context, query string, args ...any) iter.Seq2[Run, error] {
	return scan(ctx, s, query, args, func(row scanner) (Run, error) {
		var run Run
		var created int64
		var request, result []byte
		if err := row.Scan(&run.ID, &created, &run.Kind, &run.Spec, &request, &run.owner, &result); err != nil {
			return run, err
		}
		run.Created, run.Request, run.Running = time.UnixMilli(created), request, s.owners.alive(run.owner)
		run.Criteria, run.Rounds = []hone.Verdict{}, []hone.Round{}
		err := json.Unmarshal(result, &run.Result)
		return run, err
	})
}

type scanner interface{ Scan(...any) error }

// scan yields a query's rows as read makes them, and ends at the first error.
func scan[T any](ctx context.Context, s *Store, query string, args []any, read func(scanner) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value T
		rows, err := s.db.QueryContext(ctx, query, args...)
		if err != nil {
			yield(value, s.explain(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			if value, err = read(rows); !yield(value, s.explain(err)) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(value, s.explain(err))
		}
	}
}

// Remove deletes a run that nobody is working on.
func (s *Store) Remove(run Run) error {
	if !run.Running {
		removed, err := s.writer.exec(`DELETE FROM runs WHERE id = ? AND owner = ?`, run.ID, run.owner)
		if err != nil || removed > 0 {
			return s.explain(err)
		}
	}
	return fmt.Errorf("run %s: %w", run.ID, ErrRunning)
}

// Prune deletes the runs made before a time, but for those still running.
func (s *Store) Prune(ctx context.Context, before time.Time) (removed int, err error) {
	owners := scan(ctx, s, `SELECT DISTINCT owner FROM runs WHERE created < ?`, []any{before.UnixMilli()}, func(row scanner) (owner string, err error) {
		err = row.Scan(&owner)
		return owner, err
	})
	for owner, err := range owners {
		if err != nil {
			return removed, err
		}
		if s.owners.alive(owner) {
			continue
		}
		n, err := s.writer.exec(`DELETE FROM runs WHERE created < ? AND owner = ?`, before.UnixMilli(), owner)
		if err != nil {
			return removed, s.explain(err)
		}
		removed += int(n)
	}
	return removed, nil
}

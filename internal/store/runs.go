package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/llm"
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
	// Edit runs mend the passages of a document.
	Edit Kind = "edit"
	// Passage runs translate a part of a book.
	Passage Kind = "passage"
	// Sample runs are the single drafts that an evaluation compares with.
	Sample Kind = "sample"
	// Trial runs are those that learning makes. They are not learned from, or counted in the stats.
	Trial Kind = "trial"
	// Labelled runs are the checks by which a judge is measured.
	Labelled Kind = "labelled"
	// Calls are no run, but hold the replies that a series got outside its runs. They are not listed.
	Calls Kind = "calls"
)

// A Run is a saved run. Its Stop is empty if it has not ended.
type Run struct {
	hone.Result
	Created time.Time `json:"created"`
	Kind    Kind      `json:"kind"`
	Spec    string    `json:"spec"`
	// Running is set while a live process is at work on it.
	Running bool `json:"running"`
	// Pending is set for a run that a server or a worker has yet to finish.
	Pending bool            `json:"pending"`
	Request json.RawMessage `json:"request,omitempty"`
	// Attachments are saved with a new run. They are read back by [Store.Attachment].
	Attachments []llm.Attachment `json:"-"`

	owner       string
	savedResult []byte
}

// State names how the run ended, or else why it has not.
func (run Run) State() string {
	switch {
	case run.Running:
		return "running"
	case run.Pending:
		return "queued"
	}
	return report.Ending(run.Result)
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
	Stop  hone.Stop
	// Pending selects only those that are.
	Pending bool
	Since   time.Time
	// After is the id of the last run of the page before.
	After string
	Limit int
}

const (
	runColumns = `id, created, kind, spec, request, owner, pending, result`
	selectRuns = `SELECT ` + runColumns + ` FROM runs `
)

// List yields runs, newest first.
func (s *Store) List(ctx context.Context, f Filter) iter.Seq2[Run, error] {
	query, args := selectRuns+`WHERE kind != 'calls'`, []any{}
	where := func(applies bool, condition string, value any) {
		if applies {
			args = append(args, value)
			query += fmt.Sprintf(" AND "+condition, len(args))
		}
	}
	where(f.Spec != "", `spec = $%d`, f.Spec)
	where(f.Kinds != nil, `$%d LIKE '%%' || kind || '%%'`, fmt.Sprint(f.Kinds))
	where(f.Stop != "", `stop = $%d`, string(f.Stop))
	where(f.Pending, `pending AND $%d`, true)
	where(!f.Since.IsZero(), `created >= $%d`, f.Since.UnixMilli())
	where(f.After != "", `(created, rowid) < (SELECT created, rowid FROM runs WHERE id = $%d)`, f.After)
	return s.query(ctx, fmt.Sprintf(`%s ORDER BY created DESC, rowid DESC LIMIT %d`, query,
		cmp.Or(f.Limit, math.MaxInt32)), args...)
}

// Get returns the run with this id.
func (s *Store) Get(ctx context.Context, id string) (Run, error) {
	for run, err := range s.query(ctx, selectRuns+`WHERE id = $1`, id) {
		return run, err
	}
	return Run{}, fmt.Errorf("%w as %q; `hone runs list` shows them", ErrNotFound, id)
}

// Find is Get for what people type: the start of an id, or "last".
func (s *Store) Find(ctx context.Context, name string) (Run, error) {
	matches := s.query(ctx, selectRuns+`WHERE $1 != '' AND id >= $1 AND id < $1 || '~' LIMIT 2`, name)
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
		run, err := readRun(row)
		run.Running = s.alive(run.owner)
		return run, err
	})
}

// readRun reads runColumns, which come after any others. It leaves Running unset.
func readRun(row scanner, others ...any) (Run, error) {
	var run Run
	var created int64
	var request []byte
	if err := row.Scan(append(others, &run.ID, &created, &run.Kind, &run.Spec, &request, &run.owner, &run.Pending,
		&run.savedResult)...); err != nil {
		return run, err
	}
	run.Created, run.Request = time.UnixMilli(created), request
	run.Criteria, run.Rounds = []hone.Verdict{}, []hone.Round{}
	err := json.Unmarshal(run.savedResult, &run.Result)
	addCause(&run)
	return run, err
}

package store

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone"
)

// A watch calls back for the runs that a query comes to select. One query
// serves all that this process waits for.
type watch struct {
	every time.Duration
	find  func(ctx context.Context, ids []string) iter.Seq2[string, error]

	mu      sync.Mutex
	polling bool
	waiting map[*func()]string
}

// add calls found, from another goroutine, until remove is called.
func (w *watch) add(ctx context.Context, id string, found func()) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.polling {
		w.polling, w.waiting = true, map[*func()]string{}
		go w.poll(ctx)
	}
	w.waiting[&found] = id
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.waiting, &found)
	}
}

func (w *watch) poll(ctx context.Context) {
	for pause(ctx, w.every) {
		w.mu.Lock()
		waiting := maps.Clone(w.waiting)
		w.mu.Unlock()
		if len(waiting) == 0 {
			continue
		}
		selected := map[string]bool{}
		for id, err := range w.find(ctx, slices.Collect(maps.Values(waiting))) {
			selected[id] = err == nil // after an error, the next turn asks again
		}
		for found, id := range waiting {
			if selected[id] {
				(*found)()
			}
		}
	}
}

// pause reports whether ctx outlasted the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

func (s *Store) startWatches() {
	s.cancellations = watch{every: 250 * time.Millisecond, find: func(ctx context.Context, _ []string) iter.Seq2[string, error] {
		const cancelled = `SELECT id FROM runs WHERE cancelled UNION ALL SELECT id FROM activities WHERE cancelled`
		return scan(ctx, s, cancelled, nil, readValue[string])
	}}
	s.endings = watch{every: 50 * time.Millisecond, find: func(ctx context.Context, ids []string) iter.Seq2[string, error] {
		return scan(ctx, s, `SELECT id FROM unnest($1::text[]) AS wanted (id) WHERE NOT EXISTS (SELECT FROM runs WHERE runs.id = wanted.id AND pending)`,
			[]any{ids}, readValue[string])
	}}
}

// Await returns a run that was enqueued, once it is no longer pending.
func (s *Store) Await(ctx context.Context, id string) (Run, error) {
	waiting, ended := context.WithCancel(ctx)
	defer ended()
	defer s.endings.add(s.open, id, ended)()
	<-waiting.Done()
	return s.Get(ctx, id)
}

// Cancel asks the process that works on a run to stop it. A run that waits for
// one is ended here, and one that has ended stays as it is.
func (s *Store) Cancel(ctx context.Context, id string) error {
	run, err := s.Get(ctx, id)
	if err != nil || !run.Running && !run.Pending {
		return err
	}
	var ended int64
	if !run.Running {
		run.Stop = hone.StopInterrupted
		result, _ := json.Marshal(run.Result) // it was read from JSON
		ended, err = s.db.exec(`UPDATE runs SET result = $1, stop = $4, `+letGo+` WHERE id = $2 AND owner = $3 AND pending`,
			string(result), id, run.owner, string(run.Stop))
	}
	if err == nil && ended == 0 {
		_, err = s.db.exec(`UPDATE runs SET cancelled = TRUE WHERE id = $1 AND owner != ''`, id)
	}
	return s.explain(err)
}

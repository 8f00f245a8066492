package ui

import (
	"context"
	"time"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// An indexer keeps the store's index up to date, from one goroutine.
type indexer struct {
	store *store.Store
	// requests each get the result of the next group of runs that is indexed.
	requests chan chan error
	cancel   func()
	stopped  chan struct{}
}

func startIndexer(s *store.Store) *indexer {
	const every = 2 * time.Second
	ctx, cancel := context.WithCancel(context.Background())
	ix := &indexer{s, make(chan chan error), cancel, make(chan struct{})}
	go func() {
		defer close(ix.stopped)
		for wait := time.Duration(0); ; {
			reply := make(chan error, 1)
			select {
			case <-ctx.Done():
				return
			case reply = <-ix.requests:
			case <-time.After(wait):
			}
			more, err := s.Index(ctx, entryOf)
			if reply <- err; more && err == nil {
				wait = 0
			} else {
				wait = every
			}
		}
	}()
	return ix
}

// stop returns once the store is no longer in use.
func (ix *indexer) stop() {
	ix.cancel()
	<-ix.stopped
}

// catchUp waits for the index to hold the runs so far. If that would take long, as when
// a large store is first served, it returns how many it lacks.
func (ix *indexer) catchUp(ctx context.Context) (behind int, err error) {
	const patience, fewEnough = 2 * time.Second, 100
	for deadline, turns := time.Now().Add(patience), 0; ; turns++ {
		if behind, err = ix.store.Stale(ctx); behind == 0 || err != nil {
			return 0, err
		}
		if turns > 0 && behind < fewEnough { // These have changed since the page was asked for.
			return 0, ix.turn(ctx)
		}
		if time.Now().After(deadline) {
			return behind, nil
		}
		if err := ix.turn(ctx); err != nil {
			return behind, err
		}
	}
}

func (ix *indexer) turn(ctx context.Context) error {
	reply := make(chan error, 1)
	select {
	case ix.requests <- reply:
		return <-reply
	case <-ix.stopped:
		return runner.ErrShutdown
	case <-ctx.Done():
		return ctx.Err()
	}
}

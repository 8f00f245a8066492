package hone

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

// A Journal keeps the finished steps of one run.
type Journal interface {
	// Lookup returns the step that was recorded under key.
	Lookup(key string) (Step, bool)
	// Record keeps a step for good before it returns.
	Record(ctx context.Context, step Step) error
}

// A Step is one finished effect: a model call, a command, a fetch.
type Step struct {
	// Key is the same whenever a run comes to the same step.
	Key  string `json:"key"`
	Kind string `json:"kind"`
	// Round is zero for a step before the first draft.
	Round   int             `json:"round"`
	Input   json.RawMessage `json:"input"`
	Output  json.RawMessage `json:"output"`
	Seconds float64         `json:"seconds"`
}

// WithJournal returns a context for one run, in which effects are looked up
// in j before they are made, and recorded there after.
func WithJournal(ctx context.Context, j Journal) context.Context {
	return context.WithValue(ctx, recorderKey{}, &recorder{journal: j, seen: map[string]int{}})
}

// Effect returns the result of do, or the result that the journal already
// holds for this kind and input. Both must survive a trip through JSON.
// Failures are not recorded, so a resumed run tries them again.
func Effect[T any](ctx context.Context, kind string, input any, do func() (T, error)) (T, error) {
	var out T
	rec := recorderOf(ctx)
	if rec == nil {
		if ctx.Err() != nil {
			return out, context.Cause(ctx)
		}
		return do()
	}
	step, err := rec.next(kind, input)
	if err != nil {
		return out, err
	}
	if done, ok := rec.replay(step.Key); ok {
		err := json.Unmarshal(done.Output, &out)
		return out, err
	}
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	started := time.Now()
	if out, err = do(); err != nil {
		return out, err
	}
	step.Seconds = time.Since(started).Seconds()
	if step.Output, err = json.Marshal(out); err != nil {
		return out, err
	}
	r := runOf(ctx)
	if r != nil {
		step.Round = r.current.N
	}
	if err := rec.record(context.WithoutCancel(ctx), step); err != nil {
		if r == nil {
			return out, err
		}
		r.cancel(err) // keep what was paid for, and spend no more
	}
	return out, nil
}

// A recorder is one pass over a journal. A nil recorder has none.
type recorder struct {
	journal Journal

	mu       sync.Mutex
	seen     map[string]int
	replayed time.Duration
	err      error
}

type recorderKey struct{}

func recorderOf(ctx context.Context) *recorder {
	rec, _ := ctx.Value(recorderKey{}).(*recorder)
	return rec
}

// next names a step by its content, so that a reply is never replayed to
// another request.
func (rec *recorder) next(kind string, input any) (Step, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return Step{}, err
	}
	sum := sha256.Sum256(data)
	key := fmt.Sprintf("%s/%x", kind, sum[:12])
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.seen[key]++
	return Step{Key: fmt.Sprintf("%s/%d", key, rec.seen[key]), Kind: kind, Input: data}, nil
}

func (rec *recorder) replay(key string) (Step, bool) {
	step, ok := rec.journal.Lookup(key)
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.replayed += time.Duration(step.Seconds * float64(time.Second))
	return step, ok
}

func (rec *recorder) record(ctx context.Context, step Step) error {
	err := rec.journal.Record(ctx, step)
	if err != nil {
		rec.mu.Lock()
		defer rec.mu.Unlock()
		rec.err = err
	}
	return err
}

func (rec *recorder) replayedTime() time.Duration {
	if rec == nil {
		return 0
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.replayed
}

func (rec *recorder) failure() error {
	if rec == nil {
		return nil
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.err
}

package meter

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/hone/hone/llm"
)

// A Journal keeps the finished steps of one run. Its methods are never called
// concurrently through one [WithJournal]. If it also has a method Len() int, which
// returns zero, no call is looked up in it.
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
	// ReplyKey is the same whenever any run makes the same request of the same model.
	// It is empty for a step that a [Cache] must not give to another run.
	ReplyKey string `json:"-"`
	// Model names the model that replied, if the step is a call.
	Model string `json:"model,omitempty"`
	// Branch is empty for the run's own steps. See [WithBranch].
	Branch string `json:"branch,omitempty"`
	// Round is zero for a step before the first draft.
	Round   int             `json:"round"`
	Input   json.RawMessage `json:"input"`
	Output  json.RawMessage `json:"output"`
	Seconds float64         `json:"seconds"`
}

// WithJournal returns a context for one run, whose effects go through j.
func WithJournal(ctx context.Context, j Journal) context.Context {
	s := scopeOf(ctx)
	s.recorder, s.branch = &recorder{journal: j, taken: map[string]int{}}, ""
	if sized, ok := j.(interface{ Len() int }); ok {
		s.recorder.empty = sized.Len() == 0
	}
	return s.attach(ctx)
}

// WithBranch returns a context whose steps the journal keeps apart under name.
func WithBranch(ctx context.Context, name string) context.Context {
	s := scopeOf(ctx)
	if s.branch != "" {
		name = s.branch + "/" + name
	}
	s.branch = name
	return s.attach(ctx)
}

// Effect returns the result of do, or the one that the journal holds. Failures are not recorded.
func Effect[T any](ctx context.Context, kind string, input any, do func() (T, error)) (T, error) {
	s := scopeOf(ctx)
	if s.recorder == nil {
		return perform(ctx, &Step{}, do)
	}
	var out T
	data, err := json.Marshal(input)
	if err != nil {
		return out, err
	}
	key, done, found := s.recorder.next(stepName(s.branch, kind, data))
	if !found {
		return perform(ctx, &Step{Key: key, Kind: kind, Input: data}, do)
	}
	s.ledger.chargeReplayed(llm.Usage{}, done.duration())
	err = json.Unmarshal(done.Output, &out)
	return out, err
}

// stepName names a step by its content, so that a result is never replayed for
// another input. A key is a name and a number, which tells equal steps apart.
func stepName(branch, kind string, identity []byte) string {
	sum := sha256.Sum256(identity)
	if branch != "" {
		branch += "/"
	}
	return fmt.Sprintf("%s%s/%x", branch, kind, sum[:12])
}

func (s Step) duration() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

// perform calls do and records its result as step, which do may still change.
func perform[T any](ctx context.Context, step *Step, do func() (T, error)) (out T, err error) {
	s := scopeOf(ctx)
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	if s.recorder == nil {
		return do()
	}
	started := time.Now()
	if out, err = do(); err != nil {
		return out, err
	}
	step.Seconds = time.Since(started).Seconds()
	if step.Output, err = json.Marshal(out); err != nil {
		return out, err
	}
	return out, s.record(ctx, *step)
}

// record adds a step to the journal. Within a run, a failure stops the run and is not
// returned, so that what was paid for is kept and no more is spent.
func (s scope) record(ctx context.Context, step Step) error {
	step.Branch, step.Round = s.branch, s.round
	err := s.recorder.record(context.WithoutCancel(ctx), step)
	if err == nil || s.phase == nil {
		return err
	}
	s.phase.run.abort(err)
	return nil
}

// A recorder is one pass over a journal. A nil recorder has none.
type recorder struct {
	mu      sync.Mutex
	journal Journal
	// taken counts the steps of each name that this pass has come to.
	taken map[string]int
	empty bool
	err   error
}

// number returns the key of the next step with this name.
func (rec *recorder) number(name string) string {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.taken[name]++
	return name + "/" + strconv.Itoa(rec.taken[name])
}

// next is number, and also returns the step if it is recorded.
func (rec *recorder) next(name string) (key string, step Step, found bool) {
	key = rec.number(name)
	rec.mu.Lock()
	defer rec.mu.Unlock()
	step, found = rec.journal.Lookup(key)
	return key, step, found
}

// fail notes that the journal cannot be read, unless that is only because ctx has ended.
func (rec *recorder) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.err = err
	return err
}

func (rec *recorder) record(ctx context.Context, step Step) error {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	err := rec.journal.Record(ctx, step)
	if err != nil {
		rec.err = err
	}
	return err
}

func (rec *recorder) failure() error {
	if rec == nil {
		return nil
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.err
}

package hone

import (
	"context"

	"github.com/hone/hone/internal/meter"
	"github.com/hone/hone/llm"
)

// Limits bound a run. Each is checked before a call, not after it.
//
//	Rounds int           // the number of drafts. Zero means 4; the most is 100
//	Tokens int           // the input and output of every call. Zero means no limit
//	Cost   float64       // US dollars. Zero means no limit
//	Time   time.Duration // zero means DefaultTime
type Limits = meter.Limits

// DefaultTime is how long a run may take if its Limits do not say: 15 minutes.
const DefaultTime = meter.DefaultTime

// ErrBudget is wrapped by the error of a call that a limit does not allow.
// From a Writer, a Check or an Evaluator it stops the run with StopBudget.
var ErrBudget = meter.ErrBudget

// A Ledger counts the tokens, cost and time of model calls, and holds them to limits. Ledgers nest,
// and a call counts in each one above it. Every run has its own; give several runs one more, with
// [WithLedger], to limit them together. It is safe for concurrent use.
//
//	Usage() llm.Usage  // what has been spent
//	Reused() llm.Usage // what the replies from a Cache took when they were new
//	Exhausted() bool   // whether its limit on tokens or cost has stopped a call
type Ledger = meter.Ledger

// NewLedger returns a ledger for several runs or calls, nested in any that ctx
// has. Errors call it name, such as "the batch". A zero limit is no limit, and
// Rounds does not apply. It counts only new calls, not those replayed from a journal.
func NewLedger(ctx context.Context, name string, limits Limits) *Ledger {
	return meter.NewLedger(ctx, name, limits)
}

// WithLedger returns a context whose runs and calls count in l. It ends when l's time is up.
func WithLedger(ctx context.Context, l *Ledger) (context.Context, context.CancelFunc) {
	return meter.WithLedger(ctx, l)
}

// A Journal keeps the finished steps of one run. Its methods are never called concurrently
// through one [WithJournal].
//
//	Lookup(key string) (Step, bool)              // returns the step that was recorded under key
//	Record(ctx context.Context, step Step) error // keeps a step for good before it returns
type Journal = meter.Journal

// A Step is one finished effect: a model call, a command, a fetch. Its Key is the same whenever a run
// comes to the same step. A Journal keeps it whole, or as JSON.
type Step = meter.Step

// A Cache is a [Journal] that can also find the replies of other runs. They count towards the run's
// limits and in [Result.Reused], but in no ledger around the run.
//
//	Reply(ctx context.Context, key string) (Step, bool, error) // finds a step by its ReplyKey; may be called concurrently
type Cache = meter.Cache

// WithJournal returns a context for one run, in which effects are looked up
// in j before they are made, and recorded there after.
func WithJournal(ctx context.Context, j Journal) context.Context { return meter.WithJournal(ctx, j) }

// WithBranch returns a context whose steps the journal keeps apart under name.
// Give one to each of several goroutines that make the same request, so that
// each gets its own reply back on resuming. A Loop within a run has its own branch.
func WithBranch(ctx context.Context, name string) context.Context { return meter.WithBranch(ctx, name) }

// Ask calls a model, with retries. The call is counted and limited by the
// context's [Ledger], and recorded in its [Journal]. Ask is safe to call from
// several goroutines. The reply's usage includes any failed attempts, and its
// Text holds no thinking. Where neither req nor the model sets a cap, a reply
// that needs more than the usual room is asked for again with more.
func Ask(ctx context.Context, model llm.Model, req llm.Request) (llm.Response, error) {
	return meter.Ask(ctx, model, req, nil)
}

// Effect returns the result of do, or the result that the journal already
// holds for this kind and input. Both must survive a trip through JSON.
// Failures are not recorded, so a resumed run tries them again.
func Effect[T any](ctx context.Context, kind string, input any, do func() (T, error)) (T, error) {
	return meter.Effect(ctx, kind, input, do)
}

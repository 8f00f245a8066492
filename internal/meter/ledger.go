package meter

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hone/hone/llm"
)

// A Ledger counts what calls spend, in itself and in each ledger above it. Each call sets aside the
// most that it could spend, so calls in flight cannot together go over a limit.
type Ledger struct {
	parent *Ledger
	tree   *ledgerTree
	// name is what errors call it. It is empty for a run and for a phase of one.
	name    string
	limits  Limits
	started time.Time
	// hold is what calls under this ledger must leave unspent in its parent.
	hold hold

	// These are guarded by tree.mu.
	usage llm.Usage
	// reused is for the replies that came from a Cache.
	reused llm.Usage
	// spent differs from usage in that one unpriced call does not void the cost.
	spent, reserved amount
	inFlight        int
	replayedTime    time.Duration
	exhausted       bool
}

// A ledgerTree is what nested ledgers share.
type ledgerTree struct {
	mu sync.Mutex
	// settled, unless nil, is closed when the next call ends.
	settled chan struct{}
}

type amount struct{ tokens, cost float64 }

func (a amount) plus(b amount) amount   { return amount{a.tokens + b.tokens, a.cost + b.cost} }
func (a amount) minus(b amount) amount  { return amount{a.tokens - b.tokens, a.cost - b.cost} }
func (a amount) times(n float64) amount { return amount{n * a.tokens, n * a.cost} }

func (a amount) atLeast(b amount) amount {
	return amount{max(a.tokens, b.tokens), max(a.cost, b.cost)}
}

func amountOf(u llm.Usage) amount { return amount{float64(u.Tokens()), u.Cost()} }

// NewLedger returns a ledger that several runs share, nested in any that ctx has.
func NewLedger(ctx context.Context, name string, limits Limits) *Ledger {
	l := scopeOf(ctx).ledger.child(limits)
	if l.name = name; name == "" {
		l.name = "the ledger"
	}
	return l
}

// WithLedger returns a context whose runs and calls count in l. It ends when
// l's time is up.
func WithLedger(ctx context.Context, l *Ledger) (context.Context, context.CancelFunc) {
	s := scopeOf(ctx)
	s.ledger = l
	return l.withDeadline(s.attach(ctx), 0)
}

// child returns a ledger nested in l, which may be nil.
func (l *Ledger) child(limits Limits) *Ledger {
	c := &Ledger{parent: l, limits: limits, started: time.Now()}
	if l == nil {
		c.tree = &ledgerTree{}
	} else {
		c.tree = l.tree
	}
	return c
}

// shared reports whether l is for several runs.
func (l *Ledger) shared() bool { return l.name != "" }

// Usage returns what has been spent. Its Seconds are those since l was made.
func (l *Ledger) Usage() llm.Usage {
	usage := l.callUsage()
	usage.Seconds = l.elapsed().Seconds()
	return usage
}

// callUsage is Usage with the seconds that the calls took.
func (l *Ledger) callUsage() llm.Usage {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	return l.usage
}

// Reused returns what the replies that came from a [Cache] took when they were new.
// Its Calls is their number.
func (l *Ledger) Reused() llm.Usage {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	return l.reused
}

// Exhausted reports whether l's limit on tokens or cost has stopped a call.
func (l *Ledger) Exhausted() bool {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	return l.exhausted
}

// elapsed includes the time that replayed steps first took.
func (l *Ledger) elapsed() time.Duration {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	return time.Since(l.started) + l.replayedTime
}

// withDeadline returns a context that ends when l has only keep of its time left.
func (l *Ledger) withDeadline(ctx context.Context, keep time.Duration) (context.Context, context.CancelFunc) {
	if l.limits.Time == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, l.limits.Time-l.elapsed()-keep, &limitError{l, "time", l.limits.Time.String()})
}

// charge counts a call that has ended. The caller holds tree.mu.
func (l *Ledger) charge(u llm.Usage) {
	l.usage, l.spent = l.usage.Add(u), l.spent.plus(amountOf(u))
}

// chargeReplayed counts a step that an earlier process paid for. l may be nil.
func (l *Ledger) chargeReplayed(u llm.Usage, took time.Duration) {
	if l == nil {
		return
	}
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	for ; l != nil; l = l.parent {
		if !l.shared() {
			l.charge(u)
			l.replayedTime += took
		}
	}
}

// noteReused counts a reply from a Cache. l may be nil.
func (l *Ledger) noteReused(u llm.Usage) {
	if l == nil {
		return
	}
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	for ; l != nil; l = l.parent {
		l.reused = l.reused.Add(u)
	}
}

// allows reports whether a call that took so much fits the limits of the runs that l is
// part of. l may be nil.
func (l *Ledger) allows(u llm.Usage, took time.Duration) bool {
	if l == nil {
		return true
	}
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	for ; l != nil; l = l.parent {
		limits, after := l.limits, l.spent.plus(amountOf(u))
		over := limits.Tokens > 0 && after.tokens > float64(limits.Tokens) ||
			limits.Cost > 0 && after.cost > limits.Cost ||
			limits.Time > 0 && time.Since(l.started)+l.replayedTime+took > limits.Time
		if over && !l.shared() {
			return false
		}
	}
	return true
}

// A limitError says which limit of which ledger was reached.
type limitError struct {
	ledger        *Ledger
	limit, detail string
}

func (e *limitError) Error() string {
	if e.ledger.shared() {
		return fmt.Sprintf("%v: %s's %s (%s)", ErrBudget, e.ledger.name, e.limit, e.detail)
	}
	return fmt.Sprintf("%v: %s (%s)", ErrBudget, e.limit, e.detail)
}

func (e *limitError) Unwrap() error { return ErrBudget }

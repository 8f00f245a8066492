// Package meter counts what model calls spend, holds them to limits, and records them so that
// none is paid for twice. It knows nothing of drafts and rubrics.
package meter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hone/hone/llm"
)

// A Run meters one loop. Only the loop's own goroutine calls its methods.
type Run struct {
	*monitor
	ledger   *Ledger
	recorder *recorder
	nested   bool
	// mostJudged is the most that judging one draft has taken.
	mostJudged hold
}

// A monitor is the part of a run that its calls may use from any goroutine.
type monitor struct {
	sizer sizer
	// abort stops the run.
	abort context.CancelCauseFunc
	// omitted maps a model's name to the omission that its server needs, and room
	// to the cap that its replies have needed.
	omitted, room sync.Map
	// unanswered is the time.Duration for which a call had waited when it was given up.
	unanswered atomic.Int64
}

// Start begins a run that has already taken some time. Within another run, the journal keeps its
// steps apart by its task. The context ends with [Run.End], or when the journal cannot be written.
func Start(ctx context.Context, task string, limits Limits, elapsed time.Duration) (context.Context, *Run) {
	outer := scopeOf(ctx)
	limits.Time = cmp.Or(limits.Time, DefaultTime)
	r := &Run{monitor: &monitor{}, ledger: outer.ledger.child(limits), recorder: outer.recorder, nested: outer.phase != nil}
	r.ledger.started = r.ledger.started.Add(-elapsed)
	if r.nested {
		ctx = WithBranch(ctx, fmt.Sprintf("loop-%.4x", sha256.Sum256([]byte(task))))
	}
	ctx, r.abort = context.WithCancelCause(ctx)
	return ctx, r
}

// End releases the run's context.
func (r *Run) End() { r.abort(nil) }

// Spent returns the run's usage, and the part of it that came from a [Cache].
func (r *Run) Spent() (usage, reused llm.Usage) { return r.ledger.Usage(), r.ledger.Reused() }

// JournalError says why the journal could not be read or written, if so.
func (r *Run) JournalError() error { return r.recorder.failure() }

// IsOwnLimit reports whether err is for one of the run's own limits, and not one around it.
func (r *Run) IsOwnLimit(err error) bool {
	reached, ok := errors.AsType[*limitError](err)
	return ok && reached.ledger == r.ledger
}

// WaitedInVain reports whether over half of the run's time went on one call that was given up.
func (r *Run) WaitedInVain() bool { return time.Duration(r.unanswered.Load()) > r.ledger.limits.Time/2 }

// A Kind is the part of a round that a call belongs to.
type Kind string

// The kinds. The journal has their names.
const (
	Writing  Kind = "write"
	Checking Kind = "check"
	Judging  Kind = "judge"
	// asking is for a call outside a run.
	asking Kind = "ask"
)

// A Plan describes a phase before it begins.
type Plan struct {
	Kind  Kind
	Round int
	// Judging, if set, estimates what judging a draft will take, so that writing it leaves that much.
	Judging func(draft string) llm.Usage
	// OnText, if set, sees a draft as it is written. OnRetry is told why a call is made again.
	OnText, OnRetry func(text string)
}

// A Phase is the writing, checking or judging of one draft.
type Phase struct {
	plan Plan
	run  *Run
	// ledger counts the phase's calls.
	ledger *Ledger
	cancel context.CancelFunc

	// replayed and live count the phase's calls by where their reply came from.
	replayed, live atomic.Int64
	// model names the last model that replied.
	model atomic.Pointer[string]
}

// Begin enters a phase. Its context ends with [Phase.End], or when its time is up.
func (r *Run) Begin(ctx context.Context, plan Plan) (context.Context, *Phase) {
	p := &Phase{plan: plan, run: r, ledger: r.ledger.child(Limits{})}
	if plan.Judging != nil {
		p.ledger.hold = r.holdFor(plan.Judging)
	}
	s := scopeOf(ctx)
	s.ledger, s.phase = p.ledger, p
	if !r.nested {
		s.round = plan.Round
	}
	ctx, p.cancel = r.ledger.withDeadline(s.attach(ctx), p.ledger.hold.time)
	return ctx, p
}

// holdFor returns what to keep back for judging the next draft, from the judge's estimates and from
// what it has really taken.
func (r *Run) holdFor(estimate func(draft string) llm.Usage) hold {
	h := hold{time: r.mostJudged.time * 5 / 4}
	if r.ledger.limits.Tokens == 0 && r.ledger.limits.Cost == 0 {
		return h
	}
	const probeTokens = 100
	empty, probe := amountOf(estimate("")), amountOf(estimate(strings.Repeat("abc", probeTokens)))
	h.fixed = empty.atLeast(r.mostJudged.fixed)
	h.perToken = probe.minus(empty).times(1.0 / probeTokens)
	return h
}

// End leaves the phase, and returns what its calls took.
func (p *Phase) End() llm.Usage {
	p.cancel()
	used := p.ledger.callUsage()
	if most := &p.run.mostJudged; p.plan.Kind == Judging {
		most.fixed = most.fixed.atLeast(amountOf(used))
		most.time = max(most.time, time.Duration(used.Seconds*float64(time.Second)))
	}
	return used
}

// Model names the last model that replied in the phase, if one did.
func (p *Phase) Model() string {
	if name := p.model.Load(); name != nil {
		return *name
	}
	return ""
}

// count notes a call. p may be nil.
func (p *Phase) count(replayed bool) {
	switch {
	case p == nil:
	case replayed:
		p.replayed.Add(1)
	default:
		p.live.Add(1)
	}
}

package hone

import (
	"context"
	"sync"
	"sync/atomic"
)

// A scope is all that a context carries for [Ask] and [Effect]. It is copied to
// be changed, and what it points to is safe for concurrent use.
type scope struct {
	ledger   *Ledger
	recorder *recorder
	// branch and round are where steps go in the journal. round is that of the
	// outermost run.
	branch string
	round  int
	// phase is nil outside a run.
	phase *phase
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

func (s scope) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

// A phaseKind is the part of a round that a call belongs to.
type phaseKind string

const (
	writing  phaseKind = "write"
	checking phaseKind = "check"
	judging  phaseKind = "judge"
	// asking is for a call outside a run.
	asking phaseKind = "ask"
)

func (s scope) phaseKind() phaseKind {
	if s.phase == nil {
		return asking
	}
	return s.phase.kind
}

// A phase is the writing, checking or judging of one draft.
type phase struct {
	kind phaseKind
	// round has only N and Move.
	round Round
	// ledger counts the phase's calls.
	ledger *Ledger
	*monitor

	// replayed and live count the phase's calls by where their reply came from.
	replayed, live atomic.Int64
	// model names the last model that replied.
	model atomic.Pointer[string]
}

// count notes a call. p may be nil.
func (p *phase) count(replayed bool) {
	switch {
	case p == nil:
	case replayed:
		p.replayed.Add(1)
	default:
		p.live.Add(1)
	}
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

	emitting sync.Mutex
	onEvent  func(Event)
}

func (m *monitor) emit(kind EventKind, round Round, text string) {
	if m.onEvent == nil {
		return
	}
	m.emitting.Lock()
	defer m.emitting.Unlock()
	m.onEvent(Event{Kind: kind, Round: round, Text: text})
}

// textObserver returns what shows the pieces of a draft, or nil if nothing does.
func textObserver(ctx context.Context) func(piece string) {
	p := scopeOf(ctx).phase
	if p == nil || p.onEvent == nil {
		return nil
	}
	return func(piece string) { p.emit(EventText, p.round, piece) }
}

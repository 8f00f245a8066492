package meter

import "context"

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
	phase *Phase
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

func (s scope) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

func (s scope) phaseKind() Kind {
	if s.phase == nil {
		return asking
	}
	return s.phase.plan.Kind
}

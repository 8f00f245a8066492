package meter

import (
	"context"
	"fmt"
	"time"

	"github.com/hone/hone/llm"
)

// A hold is what a writer must leave for judging its draft.
type hold struct {
	fixed amount
	// perToken is added for each token of the draft, since the judge reads it.
	perToken amount
	time     time.Duration
}

// A quote is the most that one call could cost.
type quote struct {
	prompt, perToken amount
	// most and fewest are the largest and the smallest cap on the reply worth having.
	most, fewest int
	// mayUseHold lets the call spend the hold if it cannot be made otherwise.
	mayUseHold bool
}

func newQuote(inputTokens float64, price *llm.Price, most, fewest int) quote {
	q := quote{prompt: amount{tokens: inputTokens}, perToken: amount{tokens: 1}, most: most, fewest: min(most, fewest)}
	if price != nil {
		q.prompt.cost, q.perToken.cost = inputTokens*max(price.Input, price.CacheWrite)/1e6, price.Output/1e6
	}
	return q
}

// A reservation is what a call in flight has set aside.
type reservation struct {
	ledger *Ledger
	amount amount
	// maxTokens is the cap on the reply.
	maxTokens int
	// cappedBy is the ledger whose limit lowered that cap, if any.
	cappedBy *Ledger
	// limit names that limit.
	limit string
}

// limited reports whether l or a ledger above it limits tokens or cost.
func (l *Ledger) limited() bool {
	return l != nil && (l.limits.Tokens > 0 || l.limits.Cost > 0 || l.parent.limited())
}

// reserve sets aside the cost of a call, which must then be settled. It waits
// for calls in flight to end before it accepts a lower cap because of them.
func (l *Ledger) reserve(ctx context.Context, q quote) (reservation, error) {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	res := l.fit(q, true, true)
	for res.maxTokens < l.fit(q, true, false).maxTokens {
		if err := l.tree.awaitSettlement(ctx); err != nil {
			return reservation{}, err
		}
		res = l.fit(q, true, true)
	}
	if res.maxTokens < q.fewest && q.mayUseHold {
		res = l.fit(q, false, true)
	}
	if res.maxTokens < q.fewest {
		return reservation{}, res.exhaust()
	}
	res.amount = q.prompt.plus(q.perToken.times(float64(res.maxTokens)))
	for at := l; at != nil; at = at.parent {
		at.reserved, at.inFlight = at.reserved.plus(res.amount), at.inFlight+1
	}
	return res, nil
}

// fit returns the highest cap that every ledger from l up allows. It can leave
// out the holds, or what calls in flight have set aside.
func (l *Ledger) fit(q quote, keepHolds, countReserved bool) reservation {
	res := reservation{ledger: l, maxTokens: q.most}
	var below hold
	for at := l; at != nil; at = at.parent {
		left := amount{float64(at.limits.Tokens), at.limits.Cost}.minus(at.spent).minus(q.prompt).minus(below.fixed)
		if countReserved {
			left = left.minus(at.reserved)
		}
		perToken := q.perToken.plus(below.perToken)
		lower := func(limit string, left, perToken float64) {
			if left < float64(res.maxTokens)*perToken {
				res.maxTokens, res.cappedBy, res.limit = 0, at, limit
				if left > 0 {
					res.maxTokens = int(left / perToken)
				}
			}
		}
		if at.limits.Tokens > 0 {
			lower("tokens", left.tokens, perToken.tokens)
		}
		if at.limits.Cost > 0 {
			lower("cost", left.cost, perToken.cost)
		}
		if keepHolds {
			below = at.hold
		}
	}
	return res
}

// awaitSettlement lets go of t.mu until a call ends.
func (t *ledgerTree) awaitSettlement(ctx context.Context) error {
	if t.settled == nil {
		t.settled = make(chan struct{})
	}
	settled := t.settled
	t.mu.Unlock()
	defer t.mu.Lock()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// exhaust marks the ledger that left too little room, and returns its error.
// The caller holds tree.mu.
func (res reservation) exhaust() error {
	l := res.cappedBy
	l.exhausted = true
	detail := fmt.Sprintf("%.0f of %d used, too few left for the next call", l.spent.tokens, l.limits.Tokens)
	if res.limit == "cost" {
		detail = fmt.Sprintf("$%.4f of $%g used, too little left for the next call", l.spent.cost, l.limits.Cost)
	}
	return &limitError{l, res.limit, detail}
}

// settle replaces what was set aside by what was spent. A reply that a shared
// limit cut off is an error, so that a run which is resumed asks for it again.
// So is one that any limit cut off before its answer began.
func (res reservation) settle(resp llm.Response) error {
	tree := res.ledger.tree
	tree.mu.Lock()
	defer tree.mu.Unlock()
	for at := res.ledger; at != nil; at = at.parent {
		at.charge(resp.Usage)
		at.reserved = at.reserved.minus(res.amount)
		if at.inFlight--; at.inFlight == 0 {
			at.reserved = amount{} // Rounding must not leave a remainder to wait for.
		}
	}
	if tree.settled != nil {
		close(tree.settled)
		tree.settled = nil
	}
	if resp.Finish == llm.CutOff && res.cappedBy != nil && (res.cappedBy.shared() || onlyThought(resp)) {
		return res.exhaust()
	}
	return nil
}

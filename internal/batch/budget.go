package batch

import (
	"context"
	"fmt"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// A Budget limits the tokens and cost of all the calls of a batch. Each call
// sets aside the most that it could spend, so calls in flight cannot together
// go over.
type Budget struct {
	limit amount

	mu        sync.Mutex
	returned  sync.Cond
	spent     amount
	setAside  amount
	inFlight  int
	exhausted bool
}

type amount struct{ tokens, cost float64 }

func (a amount) plus(b amount, times float64) amount {
	return amount{a.tokens + times*b.tokens, a.cost + times*b.cost}
}

// NewBudget returns nil if neither limit is set.
func NewBudget(tokens int, cost float64) *Budget {
	if tokens == 0 && cost == 0 {
		return nil
	}
	b := &Budget{limit: amount{float64(tokens), cost}}
	b.returned.L = &b.mu
	return b
}

// Exhausted reports whether a call has been refused.
func (b *Budget) Exhausted() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exhausted
}

// Wrap holds a model to the budget.
func (b *Budget) Wrap(model llm.Model) (llm.Model, error) {
	if info := model.Info(); b.limit.cost > 0 && info.Price == nil {
		return nil, fmt.Errorf("the batch has a cost limit, but the price of %s is unknown; give it a `price: {input, output}`, or limit tokens instead", info.Name)
	}
	return budgeted{model, b}, nil
}

type budgeted struct {
	llm.Model
	budget *Budget
}

func (m budgeted) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	var price llm.Price
	if known := m.Info().Price; known != nil {
		price = *known
	}
	input := float64(req.EstimateTokens())
	prompt, perToken := amount{input, input * max(price.Input, price.CacheWrite) / 1e6}, amount{1, price.Output / 1e6}
	asked := req.MaxTokens
	if req.MaxTokens = m.budget.take(prompt, perToken, asked); req.MaxTokens == 0 {
		return llm.Response{}, errSpent
	}
	resp, err := m.Model.Generate(ctx, req)
	short := err == nil && req.MaxTokens < asked && resp.Finish == llm.CutOff
	m.budget.settle(prompt.plus(perToken, float64(req.MaxTokens)), amount{float64(resp.Usage.Tokens()), resp.Usage.Cost()}, short)
	if short { // a resumed batch must not replay it
		return resp, errSpent
	}
	return resp, err
}

var errSpent = fmt.Errorf("%w: the batch's budget", hone.ErrBudget)

// take returns the cap for a reply, or zero. It waits for other calls to end
// before it settles for less than was asked.
func (b *Budget) take(prompt, perToken amount, asked int) int {
	const fewest = 16
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		left := b.limit.plus(b.spent, -1).plus(b.setAside, -1).plus(prompt, -1)
		room := float64(asked)
		if b.limit.tokens > 0 {
			room = min(room, left.tokens)
		}
		if b.limit.cost > 0 && left.cost < room*perToken.cost {
			room = max(0, left.cost) / max(perToken.cost, 1e-18)
		}
		switch {
		case int(room) < asked && b.inFlight > 0:
			b.returned.Wait()
		case int(room) < min(asked, fewest):
			b.exhausted = true
			return 0
		default:
			b.setAside = b.setAside.plus(prompt.plus(perToken, float64(int(room))), 1)
			b.inFlight++
			return int(room)
		}
	}
}

func (b *Budget) settle(setAside, spent amount, exhausted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setAside, b.spent = b.setAside.plus(setAside, -1), b.spent.plus(spent, 1)
	b.inFlight--
	b.exhausted = b.exhausted || exhausted
	b.returned.Broadcast()
}

package meter

import (
	"cmp"
	"math"
	"sync"

	"github.com/hone/hone/llm"
)

// A sizer learns from a run's replies how large its next calls will be. It is
// safe for concurrent use.
type sizer struct {
	mu   sync.Mutex
	seen map[sizerKey]sizes
}

type sizerKey struct {
	phase Kind
	model string
}

type sizes struct {
	// estimated and counted are the input tokens of the last call.
	estimated, counted float64
	// shortest is the shortest reply so far, in tokens.
	shortest int
}

// quote prices a request. p is nil outside a run.
func (p *Phase) quote(info llm.Info, req llm.Request) quote {
	const fewestTokens, margin = 16, 1.1
	var last sizes
	if p != nil {
		last = p.run.sizer.last(p.plan.Kind, info)
	}
	input := float64(req.EstimateTokens())
	if last.counted > 0 {
		// What a prompt has gained may be denser than what was counted.
		input = margin * max(input*last.counted/last.estimated, last.counted+input-last.estimated)
	}
	// A cap below the shortest reply so far would only buy a cut-off one.
	q := newQuote(input, info.Price, req.MaxTokens, max(fewestTokens, last.shortest))
	// A draft that is never judged is better than none.
	q.mayUseHold = p != nil && p.plan.Kind == Writing && !p.run.sizer.hasDraft()
	return q
}

func (z *sizer) last(kind Kind, info llm.Info) sizes {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.seen[sizerKey{kind, info.Name}]
}

func (z *sizer) hasDraft() bool {
	z.mu.Lock()
	defer z.mu.Unlock()
	for key := range z.seen {
		if key.phase == Writing {
			return true
		}
	}
	return false
}

// observe notes the real size of a call.
func (z *sizer) observe(kind Kind, info llm.Info, req llm.Request, used llm.Usage) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.seen == nil {
		z.seen = map[sizerKey]sizes{}
	}
	key := sizerKey{kind, info.Name}
	z.seen[key] = sizes{
		estimated: float64(req.EstimateTokens()),
		counted:   float64(used.InputTokens),
		shortest:  min(cmp.Or(z.seen[key].shortest, math.MaxInt), max(1, used.OutputTokens)),
	}
}

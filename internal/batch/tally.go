package batch

import (
	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/llm"
)

// A Tally sums up rows.
type Tally struct {
	Rows   int `json:"rows"`
	Passed int `json:"passed"`
	// Bad rows could not be run.
	Bad int `json:"bad"`
	// Unsettled rows, the bad ones among them, might end otherwise if tried again.
	Unsettled int `json:"unsettled"`
	// Reused rows needed no new reply.
	Reused int `json:"reused"`
	// Usage is what was paid for. Saved is what the reused replies would have added, and
	// its Calls is their number.
	Usage llm.Usage `json:"usage"`
	Saved llm.Usage `json:"saved"`

	// faulty rows are unsettled through a fault of their own, and bought rows were
	// settled by new replies.
	faulty, bought int
}

// Add counts a row.
func (t *Tally) Add(row Row) {
	t.Rows++
	t.Usage, t.Saved = t.Usage.Add(row.Paid()), t.Saved.Add(row.Reused)
	if row.Passed {
		t.Passed++
	}
	if row.Stop == "" {
		t.Bad++
	}
	if runner.WhollyReused(row.Result) {
		t.Reused++
	}
	if row.faulty || row.Cause == hone.CauseRefusal {
		t.faulty++
	}
	if !runner.Settled(row.Result) {
		t.Unsettled++
	} else if row.Usage.Calls > row.Reused.Calls {
		t.bought++
	}
}

// Paid returns a row's usage without its reused replies.
func (r Row) Paid() llm.Usage {
	u, reused := r.Usage, r.Reused
	if u.Calls == reused.Calls {
		return llm.Usage{}
	}
	u.Calls -= reused.Calls
	u.InputTokens -= reused.InputTokens
	u.OutputTokens -= reused.OutputTokens
	u.CachedTokens -= reused.CachedTokens
	if u.CostUSD != nil {
		u.CostUSD = new(u.Cost() - reused.Cost())
	}
	return u
}

// Stuck reports whether no row was newly settled, and all that are left are bad or refused.
func (t Tally) Stuck() bool { return t.bought == 0 && t.faulty == t.Unsettled }

// Rate returns the share of rows that passed.
func (t Tally) Rate() float64 { return float64(t.Passed) / float64(max(t.Rows, 1)) }

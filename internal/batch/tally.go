package batch

import (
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
	// Reused rows were finished by an earlier process.
	Reused int       `json:"reused"`
	Usage  llm.Usage `json:"usage"`
}

// Add counts a row.
func (t *Tally) Add(row Row) {
	t.Rows++
	t.Usage = t.Usage.Add(row.Usage)
	if row.Passed {
		t.Passed++
	}
	if row.Stop == "" {
		t.Bad++
	}
	if row.Reused {
		t.Reused++
	}
	if !runner.Settled(row.Result) {
		t.Unsettled++
	}
}

// Rate returns the share of rows that passed.
func (t Tally) Rate() float64 { return float64(t.Passed) / float64(max(t.Rows, 1)) }

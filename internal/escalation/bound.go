// Package escalation decides when a trained judge's pass may stand without the large judge: by a
// bound that is fitted on held-out verdicts, and for as long as spot checks bear that out.
package escalation

import (
	"math"
	"slices"

	"github.com/hone/hone/internal/stats"
)

// DefaultLimit is the share of all verdicts that may be passes which the large judge would have failed.
const DefaultLimit = 0.02

// risk is the chance that a bound does not keep its limit.
const risk = 0.1

// A Sample is the small judge's probability of a pass, beside the verdict that is taken as right.
type Sample struct {
	Confidence float64
	Passes     bool
}

// A Bound says when a pass stands, and how that went on the verdicts that it was fitted on.
type Bound struct {
	// Above is the confidence that a pass must exceed. At 1, none stands.
	Above float64 `json:"above"`
	Limit float64 `json:"limit"`
	// Of the Verdicts, the small judge Decided some, and of those FalsePasses wrongly.
	Verdicts    int `json:"verdicts"`
	Decided     int `json:"decided"`
	FalsePasses int `json:"false_passes"`
}

// Needed returns the fewest held-out verdicts that can show a limit to hold.
func Needed(limit float64) int { return int(math.Ceil(math.Log(risk) / math.Log1p(-limit))) }

// Fit returns the lowest bound whose false passes are within the limit by an exact binomial test. They
// only grow as the bound falls, so trying bounds from the top down needs no correction. It is never under the
// threshold at which the judge passes a draft.
func Fit(samples []Sample, limit, threshold float64) Bound {
	b := Bound{Above: 1, Limit: limit, Verdicts: len(samples)}
	var failing []float64
	for _, s := range samples {
		if !s.Passes {
			failing = append(failing, s.Confidence)
		}
	}
	slices.Sort(failing)
	slices.Reverse(failing)
	for allowed, next := range append(failing, 0) {
		if 1-stats.AtLeast(allowed+1, len(samples), limit) > risk {
			break
		}
		b.Above = max(next, threshold)
	}
	for _, s := range samples {
		if s.Confidence > b.Above {
			if b.Decided++; !s.Passes {
				b.FalsePasses++
			}
		}
	}
	return b
}

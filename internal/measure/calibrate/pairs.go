package calibrate

import (
	"context"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/stats"
)

// Pairs says how often the judge, rating each output alone, rates the better
// one higher. A tie is no agreement.
type Pairs struct {
	Pairs     int            `json:"pairs"`
	Right     int            `json:"right"`
	Tied      int            `json:"tied"`
	Agreement stats.Estimate `json:"agreement"`
	// Kappa is Cohen's, over the pairs that are not tied.
	Kappa *float64 `json:"kappa"`
}

func (r *Report) comparePairs(ctx context.Context, b batch.Batch, source *cases.Source, observe func(batch.Row)) error {
	outputs := func(yield func(cases.Case, error) bool) {
		for c, err := range source.All {
			first, second := c, c
			first.Number, first.Draft = 2*c.Number-1, c.Vars[firstColumn]
			second.Number, second.Draft = 2*c.Number, c.Vars[secondColumn]
			if !yield(first, err) || !yield(second, nil) {
				return
			}
		}
	}
	p := &Pairs{}
	var decided []sample
	var first batch.Row
	err := b.Run(ctx, outputs, func(row batch.Row) error {
		if observe(row); row.Case.Number%2 == 1 {
			first = row
			return nil
		}
		if first.Error+row.Error != "" {
			r.Unscored++
			return nil
		}
		better, err := betterOf(row.Case)
		ratings := [2]float64{rating(first.Result), rating(row.Result)}
		preferred := "tie"
		if p.Pairs++; ratings[0] == ratings[1] {
			p.Tied++
		} else {
			decided = append(decided, sample{label: better == 0, verdict: ratings[0] > ratings[1]})
			if preferred = "2"; ratings[0] > ratings[1] {
				preferred = "1"
			}
		}
		if ratings[better] > ratings[1-better] {
			p.Right++
			return err
		}
		drafts := [2]string{first.Case.Draft, row.Case.Draft}
		r.Disagreements = append(r.Disagreements, Disagreement{
			Case: row.Name, Label: fmt.Sprint(better + 1), Verdict: preferred,
			Reason: fmt.Sprintf("it rated them %.2f and %.2f", ratings[0], ratings[1]), Draft: drafts[1-better],
		})
		return err
	})
	p.Agreement, p.Kappa = stats.Rate(p.Right, p.Pairs), agreementOf("", decided).Kappa
	r.Pairs = p
	return err
}

// rating adds up the finest measure that each verdict has.
func rating(r hone.Result) float64 {
	total := 0.0
	for _, v := range r.Criteria {
		switch {
		case v.Confidence != nil:
			total += *v.Confidence
		case v.Score != nil:
			total += *v.Score
		case v.Outcome == hone.Pass:
			total++
		}
	}
	return total
}

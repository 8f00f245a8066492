// Package calibrate measures a judge against labelled drafts or pairs.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/internal/runner"
)

// A Report says how far a judge can be trusted.
type Report struct {
	// Overall and Criteria are for labelled drafts.
	Overall   *Agreement  `json:"overall,omitempty"`
	Criteria  []Agreement `json:"criteria,omitempty"`
	Threshold *Threshold  `json:"threshold,omitempty"`
	Pairs     *Pairs      `json:"pairs,omitempty"`
	// Unscored counts labels that got no verdict. They count neither way.
	Unscored      int            `json:"unscored"`
	Disagreements []Disagreement `json:"disagreements"`
	// Lax are the criteria on which the judge passed worthless drafts.
	Lax []string `json:"lax"`
	// Weak are those and any on which its kappa is under 0.4.
	Weak     []string `json:"weak,omitempty"`
	Warnings []string `json:"warnings"`
}

// A Disagreement is a verdict to read.
type Disagreement struct {
	Case      string `json:"case"`
	Criterion string `json:"criterion,omitempty"`
	Label     string `json:"label"`
	Verdict   string `json:"verdict"`
	Reason    string `json:"reason"`
	Draft     string `json:"draft"`
}

// Validate reads every label, so that a faulty one costs no call.
func Validate(source *cases.Source, ids []string) error {
	if !isPairs(source) && !source.HasDrafts() {
		return errors.New("the labels need a column `draft`, or `output_1` and `output_2` for pairs; " +
			"rename one, or give --map draft=COLUMN")
	}
	for c, err := range source.All {
		switch {
		case err != nil:
			return err
		case c.Err != nil:
			err = c.Err
		case isPairs(source):
			_, err = betterOf(c)
		default:
			_, err = labelsOf(c, ids)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.Where, err)
		}
	}
	return nil
}

func isPairs(source *cases.Source) bool { return source.Has(firstColumn) && source.Has(secondColumn) }

// Drafts returns the number of texts that Run evaluates.
func Drafts(source *cases.Source) int {
	if isPairs(source) {
		return 2 * source.Total
	}
	return source.Total
}

// Run evaluates the texts of a source that [Validate] has accepted. b must be
// a batch of checks.
func Run(
	ctx context.Context, b batch.Batch, source *cases.Source, ids []string, observe func(batch.Row),
) (Report, error) {
	r := Report{Disagreements: []Disagreement{}}
	if isPairs(source) {
		err := r.comparePairs(ctx, b, source, observe)
		return r, err
	}
	var samples []sample
	err := b.Run(ctx, source.All, func(row batch.Row) error {
		observe(row)
		labels, err := labelsOf(row.Case, ids)
		for _, id := range slices.Sorted(maps.Keys(labels)) {
			samples = r.compare(row, id, labels[id], samples)
		}
		return err
	})
	r.Overall = new(agreementOf("all", samples))
	for _, id := range append(slices.Clone(ids), wholeDraft) {
		if own := agreementOn(id, samples); own.Labels > 0 {
			r.Criteria = append(r.Criteria, own)
		}
	}
	r.Threshold = chooseThreshold(samples)
	return r, err
}

// compare sets one label beside its verdict.
func (r *Report) compare(row batch.Row, id string, label bool, samples []sample) []sample {
	s, scored := sampleOf(row.Result, id, label)
	if !scored {
		r.Unscored++
		return samples
	}
	if s.row = row.Case.Number; s.label != s.verdict {
		r.Disagreements = append(r.Disagreements, Disagreement{
			row.Name, id, verdictName(label), verdictName(s.verdict), reasonOf(verdictOn(row.Result, id)), row.Case.Draft,
		})
	}
	return append(samples, s)
}

// sampleOf is false if the result has no verdict to set beside the label.
func sampleOf(r hone.Result, id string, label bool) (sample, bool) {
	v := verdictOn(r, id)
	s := sample{id: id, label: label, verdict: v.Outcome == hone.Pass}
	if v.Score == nil { // A scale has its own pass mark.
		s.confidence = v.Confidence
	}
	return s, isDecided(v)
}

func isDecided(v hone.Verdict) bool { return v.Outcome == hone.Pass || v.Outcome == hone.Fail }

func verdictName(pass bool) string {
	if pass {
		return string(hone.Pass)
	}
	return string(hone.Fail)
}

// verdictOnParts returns the weakest verdict on a criterion and on those split off it.
func verdictOnParts(r hone.Result, id string) (weakest hone.Verdict) {
	confidence := func(v hone.Verdict) float64 { return *cmp.Or(v.Confidence, new(1.0)) }
	for _, v := range r.Criteria {
		switch {
		case !isPartOf(v.ID, id):
		case !isDecided(v):
			return v
		case weakest.ID == "", v.Outcome == hone.Fail && weakest.Outcome == hone.Pass,
			v.Outcome == weakest.Outcome && confidence(v) < confidence(weakest):
			weakest = v
		}
	}
	return weakest
}

// verdictOn returns the verdict on a criterion or on the whole draft.
func verdictOn(r hone.Result, id string) hone.Verdict {
	if id != wholeDraft {
		return verdictOnParts(r, id)
	}
	if !runner.Settled(r) || r.Error != "" {
		return hone.Verdict{}
	}
	// The weakest verdict decides, so it stands for the draft.
	whole := hone.Verdict{Outcome: hone.Pass}
	for _, v := range r.Criteria {
		switch {
		case v.Outcome == hone.Fail && (v.Confidence == nil || v.Score != nil) && !r.Passed:
			return hone.Verdict{Outcome: hone.Fail, Reason: v.ID + ": " + v.Reason}
		case v.Score == nil && v.Confidence != nil && (whole.Confidence == nil || *v.Confidence < *whole.Confidence):
			whole.Confidence, whole.Reason = v.Confidence, v.ID+": "+v.Reason
		}
	}
	if !r.Passed {
		whole.Outcome = hone.Fail
	}
	return whole
}

func reasonOf(v hone.Verdict) string {
	v.Fix = ""
	return report.Verdict(v)
}

// Agreed returns how many of all labels the judge agrees with. One without a verdict is not agreed with.
func (r *Report) Agreed() (agreed, labels int) {
	if r.Pairs != nil {
		return r.Pairs.Right, r.Pairs.Pairs + r.Unscored
	}
	return r.Overall.Labels - r.Overall.FalsePasses - r.Overall.FalseFails, r.Overall.Labels + r.Unscored
}

// Conclude adds the criteria that the judge is lax on, and the warnings.
func (r *Report) Conclude(lax []string) {
	r.Lax, r.Warnings = append([]string{}, lax...), []string{}
	r.Disagreements = append([]Disagreement{}, r.Disagreements...)
	for _, id := range lax {
		r.Warnings = append(r.Warnings, id+": "+rubrics.LaxAdvice)
	}
	for _, a := range r.Criteria {
		if 10*a.FalsePasses > a.LabelledFail {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: the judge passed %d of the %d drafts labelled fail",
				a.ID, a.FalsePasses, a.LabelledFail))
		}
	}
	if r.Overall != nil && r.Overall.Labels > 0 && r.Overall.LabelledFail == 0 {
		r.Warnings = append(r.Warnings, "no draft is labelled fail, "+
			"so a judge that passes anything would look perfect; add some")
	}
	if r.Unscored > 0 {
		r.Warnings = append(r.Warnings, report.Count(r.Unscored, "label")+" got no verdict, and counted neither way")
	}
}

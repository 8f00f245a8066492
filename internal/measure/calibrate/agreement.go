package calibrate

import (
	"cmp"
	"math"
	"slices"

	"github.com/hone/hone/internal/stats"
)

// A sample is one label beside the judge's verdict.
type sample struct {
	id             string
	row            int
	label, verdict bool
	confidence     *float64
}

// An Agreement compares verdicts with labels.
type Agreement struct {
	ID        string         `json:"id"`
	Labels    int            `json:"labels"`
	Agreement stats.Estimate `json:"agreement"`
	// Kappa is Cohen's. It is nil if all labels and verdicts are the same.
	Kappa *float64 `json:"kappa"`
	// FalsePasses are among LabelledFail, and FalseFails among LabelledPass.
	FalsePasses  int `json:"false_passes"`
	LabelledFail int `json:"labelled_fail"`
	FalseFails   int `json:"false_fails"`
	LabelledPass int `json:"labelled_pass"`
}

func agreementOf(id string, samples []sample) Agreement {
	a := Agreement{ID: id, Labels: len(samples)}
	for _, s := range samples {
		if s.label {
			a.LabelledPass++
		}
		if s.label && !s.verdict {
			a.FalseFails++
		} else if !s.label && s.verdict {
			a.FalsePasses++
		}
	}
	a.LabelledFail = a.Labels - a.LabelledPass
	a.Agreement = stats.Rate(a.Labels-a.FalsePasses-a.FalseFails, a.Labels)
	share := func(n int) float64 { return float64(n) / float64(a.Labels) }
	if kappa, ok := cohensKappa(share(a.LabelledPass), share(a.FalsePasses), share(a.FalseFails)); ok {
		a.Kappa = &kappa
	}
	return a
}

// agreementOn is agreementOf the samples that are about id.
func agreementOn(id string, samples []sample) Agreement {
	return agreementOf(id, slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.id != id }))
}

// cohensKappa takes shares of all labels. It is false if all labels and verdicts are the same.
func cohensKappa(labelledPass, falsePasses, falseFails float64) (float64, bool) {
	passed := labelledPass - falseFails + falsePasses
	disagreeByChance := labelledPass*(1-passed) + (1-labelledPass)*passed
	if disagreeByChance > 0 {
		return 1 - (falsePasses+falseFails)/disagreeByChance, true
	}
	return 0, false
}

func (a Agreement) kappa() float64 { return *cmp.Or(a.Kappa, new(0.0)) }

// A Threshold is the one to give a yes-no judge. It is chosen on half of the
// drafts and reported on the other half.
type Threshold struct {
	Value    float64 `json:"value"`
	ChosenOn int     `json:"chosen_on"`
	// Present and Chosen are how the two thresholds do on that other half.
	Present Agreement `json:"held_out_at_present"`
	Chosen  Agreement `json:"held_out"`
}

// chooseThreshold counts a false pass as two false fails, and takes the middle
// of the best thresholds. It returns nil unless both halves have both labels.
func chooseThreshold(samples []sample) *Threshold {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.confidence == nil })
	tuning, heldOut := halves(samples)
	present := agreementOf("present threshold", heldOut)
	if tuned := agreementOf("", tuning); min(tuned.LabelledPass, tuned.LabelledFail, present.LabelledPass,
		present.LabelledFail) == 0 {
		return nil
	}
	var best []float64
	least := math.MaxInt
	for percent := 1; percent < 100; percent++ {
		a := agreementOf("", decidedAt(tuning, float64(percent)/100))
		if loss := 2*a.FalsePasses + a.FalseFails; loss < least {
			best, least = []float64{float64(percent) / 100}, loss
		} else if loss == least {
			best = append(best, float64(percent)/100)
		}
	}
	value := best[len(best)/2]
	return &Threshold{value, len(tuning), present, agreementOf("chosen threshold", decidedAt(heldOut, value))}
}

// halves keeps the labels of one draft together. It deals out in turn the
// drafts that have the same first label, so that a file which alternates
// between pass and fail still gives both to each half.
func halves(samples []sample) (tuning, heldOut []sample) {
	dealt := map[bool]int{}
	toTuning := false
	for i, s := range samples {
		if i == 0 || s.row != samples[i-1].row {
			dealt[s.label]++
			toTuning = dealt[s.label]%2 == 1
		}
		if toTuning {
			tuning = append(tuning, s)
		} else {
			heldOut = append(heldOut, s)
		}
	}
	return tuning, heldOut
}

func decidedAt(samples []sample, threshold float64) []sample {
	samples = slices.Clone(samples)
	for i, s := range samples {
		if s.confidence != nil {
			samples[i].verdict = *s.confidence >= threshold
		}
	}
	return samples
}

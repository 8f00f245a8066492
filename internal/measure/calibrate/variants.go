package calibrate

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/spec"
)

// The names of two variants.
const asItIs, newThreshold = "as it is", "a threshold"

// A variant is one way to judge what the labels call id.
type variant struct {
	name, id string
	// parts are criteria as a spec writes them. A draft must meet them all.
	parts []map[string]any
	// threshold, unless zero, is that of every part. It was chosen on fittedOn.
	threshold float64
	fittedOn  []label
	// examples are the labels whose drafts it holds.
	examples []label
}

func (v variant) ids() (ids []string) {
	for _, keys := range v.parts {
		ids = append(ids, keys["id"].(string))
	}
	return ids
}

// sentence returns the text of a variant that is one plain criterion, or "".
func (v variant) sentence() string {
	if text, _ := v.parts[0]["judge"].(string); len(v.parts) == 1 {
		return text
	}
	return ""
}

// criteria returns the variants' parts with their thresholds.
func criteria(variants ...variant) (all []map[string]any) {
	for _, v := range variants {
		for _, keys := range v.parts {
			if keys = maps.Clone(keys); v.threshold != 0 && keys["score"] == nil {
				keys["threshold"] = v.threshold
			}
			all = append(all, keys)
		}
	}
	return all
}

func extension(variants ...variant) spec.Extension {
	rubric, _ := json.Marshal(criteria(variants...)) // The keys come from a valid spec.
	return spec.Extension{Rubric: string(rubric)}
}

// propose makes variants from the labels to learn from. Any but a new threshold costs a
// call for each label, so it is first tried on a few, and kept only if it does no worse.
func (t *Tuner) propose(ctx context.Context, present variant, train []label) ([]variant, error) {
	const mostToFitOn, fewToTryOn = 200, 8
	train = train[:min(len(train), mostToFitOn)]
	samples, err := t.judgeAll(ctx, present, train)
	if err != nil {
		return nil, err
	}
	var variants []variant
	baseline := present
	if baseline.name = newThreshold; slices.Contains(t.Kinds, TryThreshold) {
		if baseline, _, err = t.fit(ctx, baseline, train, train); err != nil {
			return nil, err
		} else if baseline.threshold != 0 {
			variants = append(variants, baseline)
		}
	}
	if present.sentence() == "" {
		return variants, nil
	}
	shown := instructive(train, samples)
	var costly []variant
	if slices.Contains(t.Kinds, TryExamples) && hasBothVerdicts(shown) {
		costly = append(costly, withExamples(present, shown))
	}
	if slices.Contains(t.Kinds, TryWording) && hasBothVerdicts(shown) {
		reworded, err := t.reword(ctx, present, shown)
		if costly = append(costly, reworded...); err != nil {
			return nil, err
		}
	}
	unshown := slices.DeleteFunc(slices.Clone(train), func(l label) bool {
		return slices.ContainsFunc(shown, func(other label) bool { return other.Number == l.Number })
	})
	few := balanced(unshown, fewToTryOn)
	samples, err = t.judgeAll(ctx, baseline, few)
	toBeat := weightedKappa(samples, train)
	for _, v := range costly {
		var kappa float64
		if err == nil {
			v, kappa, err = t.fit(ctx, v, few, train)
		}
		if kappa >= toBeat || !hasBothVerdicts(few) {
			variants = append(variants, v)
		}
	}
	return variants, err
}

// balanced returns the first n labels of each verdict, pass and fail in turn.
func balanced(labels []label, n int) (picked []label) {
	byVerdict := map[bool][]label{}
	for _, l := range labels {
		byVerdict[l.pass] = append(byVerdict[l.pass], l)
	}
	for i := range n {
		for _, pass := range []bool{true, false} {
			if i < len(byVerdict[pass]) {
				picked = append(picked, byVerdict[pass][i])
			}
		}
	}
	return picked
}

// instructive picks the drafts to show: first those with a reason, then those that the judge
// got wrong, and of equals the shorter. It leaves half of each verdict to try them on.
func instructive(train []label, samples []sample) []label {
	const mostOfEach, mostBytes = 3, 2000
	worth := func(l label) (points int) {
		if l.why != "" {
			points += 2
		}
		if slices.ContainsFunc(samples, func(s sample) bool { return s.row == l.Number && s.verdict != s.label }) {
			points++
		}
		return points
	}
	usable := slices.DeleteFunc(slices.Clone(train), func(l label) bool {
		return len(l.Draft) > mostBytes || strings.TrimSpace(l.Draft) == ""
	})
	// The order of train is random, and the very shortest drafts are not typical.
	const typicalBytes = 200
	slices.SortStableFunc(usable, func(a, b label) int {
		return cmp.Or(worth(b)-worth(a), len(a.Draft)/typicalBytes-len(b.Draft)/typicalBytes)
	})
	passes := countPasses(usable)
	return balanced(usable, min(mostOfEach, (min(passes, len(usable)-passes)+1)/2))
}

func countPasses(labels []label) (n int) {
	for _, l := range labels {
		if l.pass {
			n++
		}
	}
	return n
}

func withExamples(v variant, shown []label) variant {
	keys := maps.Clone(v.parts[0])
	examples, _ := keys["examples"].([]any)
	if one, ok := keys["examples"].(map[string]any); ok {
		examples = []any{one}
	}
	for _, l := range shown {
		example := map[string]any{"draft": spec.Literal(l.Draft), "verdict": verdictName(l.pass)}
		if l.why != "" {
			example["why"] = spec.Literal(report.Clip(l.why, 300))
		}
		examples = append(slices.Clip(examples), example)
	}
	keys["examples"] = examples
	v.name, v.parts, v.examples = "examples", []map[string]any{keys}, shown
	return v
}

// fit gives v the threshold with the best kappa on some labels, and returns that kappa.
// A judge without probabilities gets none. Pass and fail weigh what they do in train.
func (t *Tuner) fit(ctx context.Context, v variant, labels, train []label) (variant, float64, error) {
	v.threshold, v.fittedOn = 0, labels
	samples, err := t.judgeAll(ctx, v, labels)
	if err != nil || !slices.Contains(t.Kinds, TryThreshold) {
		return v, weightedKappa(samples, train), err
	}
	threshold, kappa := bestThreshold(samples, train)
	if v.threshold = threshold; threshold == 0 {
		kappa = weightedKappa(samples, train)
	}
	return v, kappa, nil
}

// bestThreshold returns the one with the highest kappa, or zero if none does better than passing or failing everything.
func bestThreshold(samples []sample, train []label) (threshold, highest float64) {
	var best []float64
	for _, threshold := range thresholdsBetween(samples) {
		if kappa := weightedKappa(decidedAt(samples, threshold), train); kappa > highest+1e-9 {
			best, highest = []float64{threshold}, kappa
		} else if best != nil && kappa > highest-1e-9 {
			best = append(best, threshold)
		}
	}
	if best == nil {
		return 0, 0
	}
	return best[len(best)/2], highest
}

// thresholdsBetween returns a short number between each two neighbouring confidences.
func thresholdsBetween(samples []sample) (thresholds []float64) {
	var confidences []float64
	for _, s := range samples {
		if s.confidence != nil {
			confidences = append(confidences, *s.confidence)
		}
	}
	slices.Sort(confidences)
	confidences = slices.Compact(confidences)
	// A judge's probabilities crowd near 0 and 1, so the middle is taken by their odds.
	odds := func(p float64) float64 { return (p + 5e-5) / (1 - p + 5e-5) }
	for i := 1; i < len(confidences); i++ {
		low, high := confidences[i-1], confidences[i]
		middle := 1 - 1/(1+math.Sqrt(odds(low)*odds(high)))
		threshold := high
		for scale := 1e5; scale >= 100; scale /= 10 {
			if rounded := math.Round(middle*scale) / scale; low < rounded && rounded < high {
				threshold = rounded
			}
		}
		thresholds = append(thresholds, threshold)
	}
	return thresholds
}

// weightedKappa is the kappa that the samples would have with the share of passes in train.
func weightedKappa(samples []sample, train []label) float64 {
	a := agreementOf("", samples)
	if a.LabelledPass == 0 || a.LabelledFail == 0 {
		return 0
	}
	passes := float64(countPasses(train)) / float64(len(train))
	falseFails := passes * float64(a.FalseFails) / float64(a.LabelledPass)
	falsePasses := (1 - passes) * float64(a.FalsePasses) / float64(a.LabelledFail)
	kappa, _ := cohensKappa(passes, falsePasses, falseFails)
	return kappa
}

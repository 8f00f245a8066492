package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
)

// A trend is how a spec, the one that it extends and those that extend it have done, version by version.
type trend struct {
	Lead string
	// Steps has the oldest first.
	Steps []step
}

type step struct {
	figures
	Name, Learned string
	// Tries counts the runs whose first draft got a verdict.
	Tries int
}

func (s site) trendOf(r *http.Request, name string) (t trend, err error) {
	const mostSteps = 10
	ctx := r.Context()
	counted, err := store.Collect(s.store.TotalsOf(ctx, tagCounted))
	atOnce, otherErr := store.Collect(s.store.TotalsOf(ctx, tagFirstDraft))
	untried, lastErr := store.Collect(s.store.TotalsOf(ctx, tagNoFirstTry))
	if err = cmp.Or(err, otherErr, lastErr); err != nil {
		return t, err
	}
	counted = slices.DeleteFunc(counted, func(total store.Total) bool { return total.Runs == 0 || !s.areRelated(name, total.Spec) })
	slices.SortFunc(counted, func(a, b store.Total) int { return a.Earliest.Compare(b.Earliest) })
	numbers := map[string]int{}
	for i, total := range counted {
		if numbers[total.Spec]++; i < len(counted)-mostSteps {
			continue
		}
		own := step{figures: figures{Total: total, spec: total.Spec, filter: []string{"version", total.Version}}}
		own.Name = fmt.Sprintf("%s, version %d", total.Spec, numbers[total.Spec])
		if own.AtOnce, own.Tries = runsOf(atOnce, total), total.Runs-runsOf(untried, total); own.Tries == 0 {
			continue
		}
		runs, _, err := s.store.Search(ctx, store.Search{Tags: []string{tagCounted, tagSpec + total.Spec, tagVersion + total.Version}, Limit: 1})
		if err != nil {
			return t, err
		}
		for _, run := range runs {
			var o runner.Outline
			saved, _ := s.store.Outline(ctx, run.ID) // The page does without it.
			_ = json.Unmarshal(saved, &o)
			own.Learned = strings.Join(o.Learned, "; ")
		}
		t.Steps = append(t.Steps, own)
	}
	if n := len(t.Steps); n > 1 {
		const fewRuns = 10 // A version that was only tried says little.
		before := t.Steps[n-2]
		for _, earlier := range t.Steps[:n-1] {
			if earlier.Tries >= fewRuns {
				before = earlier
			}
		}
		t.Lead = compareSteps(before, t.Steps[n-1])
	}
	return t, nil
}

// runsOf returns the count that totals have for the same version of the same spec.
func runsOf(totals []store.Total, same store.Total) int {
	if at := slices.IndexFunc(totals, func(t store.Total) bool { return t.Spec == same.Spec && t.Version == same.Version }); at >= 0 {
		return totals[at].Runs
	}
	return 0
}

// areRelated reports whether two specs are the same, or one extends the other.
func (s site) areRelated(a, b string) bool {
	first, firstErr := s.Get(a)
	second, secondErr := s.Get(b)
	return a == b || firstErr == nil && secondErr == nil &&
		(slices.Contains(first.Spec.Files(), second.Path) || slices.Contains(second.Spec.Files(), first.Path))
}

func compareSteps(before, after step) string {
	verdict := "No change shows beyond chance."
	if old, now := stats.Rate(before.AtOnce, before.Tries), stats.Rate(after.AtOnce, after.Tries); now.Low > old.High {
		verdict = "It is getting better."
	} else if now.High < old.Low {
		verdict = "It has got worse."
	}
	return fmt.Sprintf("%s In the newest version %s of first tries pass, against %s in %s.",
		verdict, share(after.AtOnce, after.Tries), share(before.AtOnce, before.Tries), before.Name)
}

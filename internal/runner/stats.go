package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/hone/hone/internal/measure/stats"
	"github.com/hone/hone/internal/store"
)

// Stats sums up, spec by spec, the loops that f selects and that have ended.
func (rn *Runner) Stats(ctx context.Context, f store.Filter) ([]stats.Summary, error) {
	f.Kinds = []store.Kind{store.Loop, store.Code}
	bySpec := map[string]*stats.Collector{}
	for run, err := range rn.Store.List(ctx, f) {
		if err != nil {
			return nil, err
		}
		if run.Stop == "" {
			continue
		}
		if bySpec[run.Spec] == nil {
			bySpec[run.Spec] = &stats.Collector{}
		}
		bySpec[run.Spec].Add(run.Result)
	}
	summaries := []stats.Summary{}
	for _, name := range slices.Sorted(maps.Keys(bySpec)) {
		summaries = append(summaries, bySpec[name].Summary(name))
	}
	return summaries, nil
}

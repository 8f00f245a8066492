package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/hone/hone/internal/measure/summary"
	"github.com/hone/hone/internal/store"
)

// Stats sums up, spec by spec, the loops that f selects and that have ended.
func (rn *Runner) Stats(ctx context.Context, f store.Filter) ([]summary.Spec, error) {
	f.Kinds = []store.Kind{store.Loop, store.Code}
	bySpec := map[string]*summary.History{}
	for run, err := range rn.Store.List(ctx, f) {
		if err != nil {
			return nil, err
		}
		job := JobOf(run)
		if run.Stop == "" || job.Edit != nil {
			continue
		}
		if bySpec[run.Spec] == nil {
			bySpec[run.Spec] = &summary.History{}
		}
		bySpec[run.Spec].Add(job.Version(), run.Created, run.Result)
	}
	summaries := []summary.Spec{}
	for _, name := range slices.Sorted(maps.Keys(bySpec)) {
		summaries = append(summaries, bySpec[name].Spec(name))
	}
	return summaries, nil
}

package runner

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hone/hone/internal/measure/stats"
	"github.com/hone/hone/internal/store"
)

// Stats sums up, spec by spec, the loops that f selects and that have ended.
func (rn *Runner) Stats(ctx context.Context, f store.Filter) ([]stats.Spec, error) {
	f.Kinds = []store.Kind{store.Loop, store.Code}
	bySpec := map[string]*stats.History{}
	for run, err := range rn.Store.List(ctx, f) {
		if err != nil {
			return nil, err
		}
		if run.Stop == "" {
			continue
		}
		if bySpec[run.Spec] == nil {
			bySpec[run.Spec] = &stats.History{}
		}
		bySpec[run.Spec].Add(versionOf(run), run.Created, run.Result)
	}
	summaries := []stats.Spec{}
	for _, name := range slices.Sorted(maps.Keys(bySpec)) {
		summaries = append(summaries, bySpec[name].Spec(name))
	}
	return summaries, nil
}

// versionOf names the state of the spec that a run was made from.
func versionOf(run store.Run) string {
	var saved Recipe
	_ = json.Unmarshal(run.Request, &saved) // hone encoded it, so it decodes.
	o := saved.Overrides
	if o.Prompt == "" && o.Criteria == nil && o.Writer == "" {
		return saved.Hash
	}
	return saved.Hash + "+" + digest([]any{o.Prompt, o.Criteria, o.Writer})[:8]
}

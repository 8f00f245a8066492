package runner

import (
	"context"
	"encoding/json"
	"iter"
	"slices"

	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// Labels yields those of a spec's runs that were given on a criterion as it is worded now.
func Labels(ctx context.Context, s *store.Store, sp *spec.Spec) iter.Seq2[store.Label, error] {
	return func(yield func(store.Label, error) bool) {
		labels, err := store.Collect(s.Labels(ctx, sp.Name(), ""))
		var last string
		var reworded []string
		for _, l := range labels {
			if err == nil && l.Run != last {
				var run store.Run
				if run, err = s.Get(ctx, l.Run); err == nil {
					reworded, err = Reworded(ctx, s, sp, run)
				}
				last = l.Run
			}
			if err == nil && !slices.Contains(reworded, l.Criterion) && !yield(l, nil) {
				return
			}
		}
		if err != nil {
			yield(store.Label{}, err)
		}
	}
}

// Reworded returns the judged criteria of a run for which the spec now has other words. The first release kept no wording.
func Reworded(ctx context.Context, s *store.Store, sp *spec.Spec, run store.Run) (ids []string, err error) {
	job := JobOf(run)
	if job.Hash == sp.Hash() {
		return nil, nil
	}
	saved, err := s.Outline(ctx, run.ID)
	var then Outline
	_ = json.Unmarshal(saved, &then)
	for _, c := range then.Criteria {
		if now := sp.Wording(c.ID, job.Under(then.Defaults).Vars); c.Judged && now != "" && now != c.Text {
			ids = append(ids, c.ID)
		}
	}
	return ids, err
}

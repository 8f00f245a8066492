package calibrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

const mostSavedRuns = 10_000

// Saved returns, as a file of labels, the verdicts that the judge gave in runs of the spec as it is. A person's mark wins.
// Runs with a trained judge are left out: the verdicts that it sent up are no fair sample.
func Saved(ctx context.Context, s *store.Store, recipe runner.Recipe) (string, error) {
	marks := map[store.Label]hone.Outcome{}
	for l, err := range s.Labels(ctx, recipe.Spec.Name(), "") {
		if err != nil {
			return "", err
		}
		marks[store.Label{Run: l.Run, Round: l.Round, Criterion: l.Criterion}] = l.Outcome
	}
	var rows strings.Builder
	trainable := recipe.Spec.Trainable()
	filter := store.Filter{Spec: recipe.Spec.Name(), Kinds: []store.Kind{store.Loop, store.Check}, Limit: mostSavedRuns}
	for run, err := range s.List(ctx, filter) {
		if err != nil {
			return "", err
		}
		if _, in := runner.RequestOf(run); !runner.JudgedBy(recipe, run) || in.Chat != nil || in.Edit != nil {
			continue
		}
		for _, round := range run.Rounds {
			labels := map[string]hone.Outcome{}
			for _, v := range round.Criteria {
				if mark, isMarked := marks[store.Label{Run: run.ID, Round: round.N, Criterion: v.ID}]; isMarked {
					v.Outcome = mark
				}
				if trainable[v.ID] != "" && isDecided(v) {
					labels[v.ID] = v.Outcome
				}
			}
			if len(labels) > 0 && !slices.ContainsFunc(round.Criteria, func(v hone.Verdict) bool { return v.Judge != "" }) {
				writeLabels(&rows, recipe.Spec, run, round.N, labels, nil)
			}
		}
	}
	if rows.Len() == 0 {
		return "", fmt.Errorf("no saved run of %s, as it is now, has a verdict of its judge to learn from; "+
			"run `hone batch` on some hundreds of cases, or name a file of labels", recipe.Spec.Name())
	}
	return rows.String(), nil
}

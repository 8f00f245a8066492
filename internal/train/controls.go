package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Control is a training with the same steps as the kept round, but other rows.
type Control struct {
	Name string `json:"name"`
	Scores
}

// trainControls repeats the rounds after the first with no corrections, and
// with as many practice rows picked at random.
func (t *training) trainControls(ctx context.Context, rounds []Round) error {
	if len(rounds) == 1 {
		t.result.Warnings = append(t.result.Warnings,
			"The kept round is the first, which had no corrections, so there are no controls.")
		return nil
	}
	for _, name := range []string{"no corrections", "random practice rows"} {
		rows, a := rounds[0].rows, rounds[0].adapter
		for _, r := range rounds[1:] {
			if name != "no corrections" {
				rows = withCorrections(rows, t.randomPractice(r))
			}
			var err error
			if a, err = t.fit(ctx, fmt.Sprintf("%s, round %d", name, r.N), rows, a, r.settings); err != nil {
				return err
			}
		}
		s := t.studentWith(a, name)
		scores, err := s.scores(ctx, testSplit, retentionSplit)
		if s.close(); err != nil {
			return err
		}
		t.result.Controls = append(t.result.Controls, Control{name, scores})
	}
	return nil
}

func (t *training) randomPractice(r Round) []example {
	items := slices.Clone(t.splits[practiceSplit])
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Compare(digest([]any{r.N, a.prompt()}), digest([]any{r.N, b.prompt()}))
	})
	var rows []example
	for _, it := range items[:min(r.Corrections, len(items))] {
		rows = append(rows, example{chat(t.System, it.prompt(), it.reference()), "correction", it.where, "reference", "picked at random", true})
	}
	return rows
}

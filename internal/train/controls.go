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
				picked, err := t.randomPractice(ctx, r)
				if err != nil {
					return err
				}
				rows = withCorrections(rows, picked)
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

// randomPractice picks as many practice rows as the round corrected, and has them reworded alike.
func (t *training) randomPractice(ctx context.Context, r Round) ([]example, error) {
	items := slices.Clone(t.splits[practiceSplit])
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Compare(digest([]any{r.N, a.prompt()}), digest([]any{r.N, b.prompt()}))
	})
	corrected := slices.DeleteFunc(slices.Clone(r.rows), func(e example) bool { return !e.New || e.Kind != "correction" })
	items = items[:min(len(corrected), len(items))]
	input := []any{t.System, t.Standard, t.Vars, t.Paraphrases, t.splits, items}
	return step(ctx, t.folder, "random", input, func(ctx context.Context) ([]example, error) {
		made, err := each(ctx, t, "random practice rows", items, func(ctx context.Context, it item) ([]example, error) {
			row := example{
				Messages: chat(t.System, it.prompt(), it.reference()), Kind: "correction", Parent: it.where,
				Author: "reference", Why: "picked at random", New: true,
			}
			more, err := t.paraphrase(ctx, it, row)
			return append([]example{row}, more...), err
		})
		return slices.Concat(made...), err
	})
}

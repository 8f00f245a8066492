package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
)

// read loads and splits the data, and refuses any that would spoil the scores.
func (t *training) read() error {
	items, err := readItems(t.Data, true)
	if err != nil {
		return err
	}
	if t.splits, t.result.HeldOut, err = split(items, t.HoldOut); err != nil {
		return err
	}
	if t.Retention != "" {
		if t.splits[retentionSplit], err = readItems(t.Retention, true); err != nil {
			return err
		}
	}
	for _, it := range t.splits[trainSplit] {
		t.given = append(t.given, example{
			Messages: chat(t.System, it.prompt(), it.reference()), Kind: trainSplit, Parent: it.where,
			Author: "dataset",
		})
	}
	for _, path := range t.Extra {
		rows, err := readChats(path, t.System)
		if t.given = append(t.given, rows...); err != nil {
			return err
		}
	}
	if len(t.given) == 0 {
		return fmt.Errorf("%s has no row to train on; give some the split train", t.Data)
	}
	t.seal = newSeal(t.splits)
	t.replayItems, err = t.replayPrompts()
	for _, e := range t.given {
		err = cmp.Or(err, t.seal.refuse(e.prompt(), e.Parent))
	}
	for _, it := range t.splits[practiceSplit] {
		err = cmp.Or(err, t.seal.refuse(it.prompt(), it.where))
	}
	return err
}

// tryRubrics finds a missing variable, a bad criterion or an unusable model
// now, and not after hours of training.
func (t *training) tryRubrics(ctx context.Context) error {
	tried := map[string]bool{}
	for _, split := range []string{practiceSplit, validationSplit, testSplit, retentionSplit} {
		for _, it := range t.splits[split] {
			shape := digest([]any{split, it.Rubric, slices.Sorted(maps.Keys(it.Vars))})
			if tried[shape] {
				continue
			}
			tried[shape] = true
			_, err := t.job(store.Check, t.scoringOf(split), it, "").Loop(ctx, t.Runner.Models)
			if err == nil && split == practiceSplit && t.Teaching != nil {
				_, err = t.job(store.Loop, t.Teaching, it, "").Loop(ctx, t.Runner.Models)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", it.where, err)
			}
		}
	}
	return nil
}

// tooFewRows returns a warning if a held-out split is so small that one miss falls short of the
// target, so that meeting it says little. Otherwise it returns "".
func tooFewRows(validation, test int, target float64) string {
	const plenty = 200
	needed := int(math.Ceil(min(100/(100-target), plenty) - slack))
	fewest := min(validation, test)
	if fewest >= needed {
		return ""
	}
	return fmt.Sprintf("The set is too small for a target of %g%%: it has %s and %s. Passing %d of %[4]d shows only "+
		"that the true rate is above %s. Add rows until each has %d, or lower `target`.",
		target, report.Count(validation, "validation row"), report.Count(test, "test row"), fewest,
		report.Percent(stats.Rate(fewest, fewest).Low), needed)
}

package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
)

// read loads and splits the data, and refuses any that would spoil the scores.
func (t *training) read() error {
	items, err := readItems(t.Data, t.Layout, true)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.split(items), t.readGuards()); err != nil {
		return err
	}
	for _, it := range t.splits[trainSplit] {
		t.given = append(t.given, finetune.Row{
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
	for _, e := range t.given {
		err = cmp.Or(err, t.seal.refuse(e.Prompt(), e.Parent))
	}
	for _, it := range t.splits[practiceSplit] {
		err = cmp.Or(err, t.seal.refuse(it.prompt(), it.where))
	}
	return err
}

// split deals the items to their splits, unless they contradict each other or are too few.
func (t *training) split(items []item) error {
	dealt, how := gate.Deal(items, t.HoldOut)
	t.splits, t.result.HeldOut = map[string][]item{}, how
	for part, items := range dealt {
		t.splits[splitNames[part]] = items
	}
	first := map[string]item{}
	for _, it := range items {
		switch twin, repeated := first[gate.Key(it.prompt())]; {
		case it.part != 0:
		case !repeated:
			first[gate.Key(it.prompt())] = it
		case gate.Key(twin.answer()) != gate.Key(it.answer()):
			return fmt.Errorf("%s has the prompt of %s and another answer; keep one", it.where, twin.where)
		}
	}
	for _, name := range []string{validationSplit, testSplit} {
		if t.splits[name] == nil {
			return fmt.Errorf("no row is left for the split %s; add rows, in several groups, or give each a `split`", name)
		}
	}
	return nil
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
	const plenty, rounding = 200, 1e-9
	needed := int(math.Ceil(min(100/(100-target), plenty) - rounding))
	fewest := min(validation, test)
	if fewest >= needed {
		return ""
	}
	return fmt.Sprintf("The set is too small for a target of %g%%: it has %s and %s. Passing %d of %[4]d shows only "+
		"that the true rate is above %s. Add rows until each has %d, or lower `target`.",
		target, report.Count(validation, "validation row"), report.Count(test, "test row"), fewest,
		report.Percent(stats.Rate(fewest, fewest).Low), needed)
}

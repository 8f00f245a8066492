package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
)

// taskShares teach from more than text's do, since a coder needs hundreds, and each score runs tests.
var taskShares = gate.Shares{Train: 60, Validation: 15}

func (l tasks) split(ctx context.Context, all []*Case) (gate.Splits[*Case], error) {
	functions, done := map[*Case][]string{}, 0
	find := func(ctx context.Context, c *Case) ([]string, error) {
		if c.task.Fault != "" && c.task.Group != "" { // A planted fault's group is its function.
			return nil, nil
		}
		names, _ := l.Bench.Functions(ctx, *l.Recipe.Spec.Code(), *c.task) // A task that cannot be laid out fails when it is run.
		return names, context.Cause(ctx)
	}
	err := pool.Run(ctx, l.Jobs, pool.Slice(all), find, func(names []string) error {
		functions[all[done]] = names
		if done++; names != nil {
			l.Progress("Finding the functions of the tasks", done, done, len(all))
		}
		return nil
	})
	if err != nil {
		return gate.Splits[*Case]{}, err
	}
	placeTasks(all, functions)
	kept := withoutShared(all, functions)
	if n := len(all) - len(kept); n > 0 {
		l.Note(fmt.Sprintf("Left out %s, so that no function or commit is both learned from and scored.", report.Count(n, "task")))
	}
	l.heldOut = marksOf(kept, functions, (*Case).isHeldOut)
	return gate.Split(kept), nil
}

func (c *Case) isHeldOut() bool { return c.traits.Part >= gate.Validation }

// givesAway reports whether a model's answer to a training task changes a function of a held-out one, which its own solution may not have shown.
func (l tasks) givesAway(ctx context.Context, c *Case, patch string) bool {
	if c.isHeldOut() || l.heldOut == nil || slices.Equal(workspace.ChangedLines(patch), workspace.ChangedLines(c.task.Solution)) {
		return false
	}
	answered := *c.task
	answered.Solution = patch
	names, err := l.Bench.Functions(ctx, *l.Recipe.Spec.Code(), answered)
	return err != nil || slices.ContainsFunc(names, func(name string) bool { return l.heldOut[name] })
}

// date is zero for a planted fault, which has no place in the history.
func (c *Case) date() time.Time {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, c.task.Created); err == nil && c.task.Fault == "" {
			return at
		}
	}
	return time.Time{}
}

// placeTasks gives each task a part, unless the user has. Dated tasks go by time, the newest sealed, so those
// that an earlier generation held out may now be learned from. The others go by a hash of their function.
func placeTasks(all []*Case, functions map[*Case][]string) {
	var dated []*Case
	for _, c := range all {
		switch {
		case c.traits.Part != 0 && strings.TrimSpace(c.Vars[gate.SplitColumn]) != "":
		case !c.date().IsZero():
			dated = append(dated, c)
		case c.traits.Part == 0:
			c.traits.Part = taskShares.PartOf(cmp.Or(c.traits.Group, cmp.Or(functions[c]...), c.traits.Text))
		}
	}
	slices.SortStableFunc(dated, func(a, b *Case) int { return cmp.Or(a.date().Compare(b.date()), cmp.Compare(a.Name, b.Name)) })
	learned := 0
	for i, c := range dated {
		if c.traits.Taught {
			learned = i + 1
		}
	}
	for i, c := range dated {
		if c.traits.Part = taskShares.At(100 * i / len(dated)); i < learned {
			c.traits.Part = gate.Train
		}
	}
}

// withoutShared drops each training task that has a function or a group in common with a held-out one.
// If an adapter has learned it already, the held-out one goes instead.
func withoutShared(all []*Case, functions map[*Case][]string) []*Case {
	without := func(cases []*Case, stays, goes func(*Case) bool) []*Case {
		taken := marksOf(cases, functions, stays)
		return slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool {
			return goes(c) && (taken[c.traits.Group] || slices.ContainsFunc(functions[c], func(name string) bool { return taken[name] }))
		})
	}
	all = without(all, func(c *Case) bool { return c.traits.Taught }, (*Case).isHeldOut)
	return without(all, (*Case).isHeldOut, func(c *Case) bool { return !c.isHeldOut() })
}

// marksOf returns the functions and groups of the cases that are wanted.
func marksOf(cases []*Case, functions map[*Case][]string, wanted func(*Case) bool) map[string]bool {
	marks := map[string]bool{}
	for _, c := range cases {
		if !wanted(c) {
			continue
		}
		marks[c.traits.Group] = true
		for _, name := range functions[c] {
			marks[name] = true
		}
	}
	delete(marks, "")
	return marks
}

package learn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// newTask is newCase for a coding spec.
func (r reader) newTask(name string, in runner.Input) *Case {
	in.Unseen = nil // They are those of the command that saved it.
	task, err := coding.CaseOf(in.Vars)
	c := &Case{Name: name, Input: in, task: &task, invalid: err, shown: map[string]string{"task": task.Problem}}
	for _, name := range r.shown {
		if value := in.Vars[name]; value != "" && name != "task" {
			c.shown[name] = value
		}
	}
	c.traits.Text, c.traits.Group = task.Problem, task.Group
	if task.Fault != "" { // Planted faults are all worded alike, so the fault itself tells them apart.
		c.traits.Text = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, task.Group, workspace.ChangedLines(task.Fault))))
	}
	c.offer(answer{output: task.Solution, rank: given})
	return c
}

// mostSavedTasks is lower than the limit for text, since the tests of each are run.
const mostSavedTasks = 2000

func (l tasks) savedCases(ctx context.Context) ([]*Case, error) {
	runs, err := l.codingRuns(ctx)
	if err != nil {
		return nil, err
	}
	r, code := newReader(l.Recipe.Spec), *l.Recipe.Spec.Code()
	var all []*Case
	byText, done, left := map[string]*Case{}, 0, map[string]int{}
	read := func(ctx context.Context, run store.Run) (*Case, error) {
		_, in := runner.RequestOf(run)
		var err error
		if run.Kind == store.Code {
			task, isOwn, unusable := l.Bench.TaskOf(ctx, code, run)
			if !isOwn {
				return nil, unusable
			}
			vars := task.Vars()
			maps.Copy(vars, in.Vars)
			in.Vars, err = vars, unusable
		}
		in.Draft = ""
		c := r.newTask(cmp.Or(in.Vars[coding.CaseID], run.ID), in.Under(l.Vars))
		if !runner.Settled(run.Result) {
			err = errors.New("it has not ended, or ended in an error")
		}
		if c.invalid = cmp.Or(err, c.invalid); c.invalid == nil {
			c.invalid = l.Bench.Prove(ctx, code, *c.task, l.Unseen)
		}
		c.traits.Part, _ = gate.ParsePart(in.Vars[gate.SplitColumn]) // `hone batch` ran it whatever that says.
		c.takeFrom(run)
		return c, context.Cause(ctx)
	}
	err = pool.Run(ctx, l.Jobs, pool.Slice(runs), read, func(c *Case) error {
		switch done++; {
		case c == nil:
		case c.invalid != nil:
			why, _, _ := strings.Cut(c.invalid.Error(), ";")
			left[report.Clip(why, 120)]++
		case byText[c.traits.Text] == nil:
			byText[c.traits.Text], all = c, append(all, c)
		default:
			byText[c.traits.Text].merge(c)
			left["a newer run has the same task, and takes what it found"]++
		}
		l.Progress("Making tasks of the saved runs", done, len(all), len(runs))
		return nil
	})
	for _, why := range slices.Sorted(maps.Keys(left)) {
		l.Note(fmt.Sprintf("Left out %s. For each, %s.", report.Count(left[why], "run"), why))
	}
	return all, err
}

// codingRuns returns the runs of `hone code` in a repository of this name, and those of the spec on tasks.
func (l tasks) codingRuns(ctx context.Context) (runs []store.Run, err error) {
	root, err := l.Bench.Root(ctx, *l.Recipe.Spec.Code())
	if err != nil {
		return nil, err
	}
	own := l.Runner.Store.List(ctx, store.Filter{Spec: runner.RepositoryName(root), Kinds: []store.Kind{store.Code}, Limit: mostSavedTasks})
	runs, err = store.Collect(own)
	ofSpec, specErr := store.Collect(l.savedRuns(ctx))
	runs = append(runs, ofSpec...)
	slices.SortStableFunc(runs, func(a, b store.Run) int { return b.Created.Compare(a.Created) })
	return runs[:min(len(runs), mostSavedTasks)], errors.Join(err, specErr)
}

// takeFrom notes a saved run's change that passed, and its first that failed.
func (c *Case) takeFrom(run store.Run) {
	if run.Passed {
		a := answer{output: run.Output, rank: corrected}
		if run.BestRound == 1 {
			a.rank = firstDraft
		}
		if run.Kind == store.Code { // Its tests are now the task's.
			a.output, c.offered = c.task.Solution, nil
		}
		c.offer(a)
	}
	if len(run.Rounds) > 0 && run.Rounds[0].Output != "" && (!run.Passed || run.BestRound > 1) {
		c.mistake = coding.Attempt{Patch: run.Rounds[0].Output + "\n"}
	}
}

// merge adds what an older run of the same task found. A task with a solution is better than one without.
func (c *Case) merge(older *Case) {
	switch {
	case c.task.Revision == older.task.Revision && (c.task.Solution != "" || older.task.Solution == ""):
		c.offered = append(c.offered, older.offered...)
		if c.mistake.Patch == "" {
			c.mistake = older.mistake
		}
	case c.task.Solution == "" && older.task.Solution != "":
		*c = *older
	}
}

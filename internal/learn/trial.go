package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A trial is one run of a case under a change.
type trial struct {
	hone.Result
	of     *Case
	change *Change
	// loop is nil if the run could not start.
	loop *hone.Loop
	// Practice is set for a coding task.
	coding.Practice
	// givesAway says that its change must not be learned, since it is to a function of a held-out task.
	givesAway bool
	// isOffTask says that a teacher's answer meets the rubric, but not the task.
	isOffTask bool
}

// isGood reports whether the run passed with a draft of its own.
func (t trial) isGood() bool {
	return t.Passed && (t.of.task != nil || !t.of.isMarkedWrong(t.Output) && !t.isCopied())
}

// hasFailed is false for a run that gave no verdict.
func (t trial) hasFailed() bool { return !t.isGood() && runner.Settled(t.Result) }

func (t trial) isTeachable() bool { return t.isGood() && !t.givesAway && !t.isOffTask }

// isExample reports whether it may be learned, and is short enough to show.
func (t trial) isExample() bool {
	return t.isTeachable() && (t.of.task == nil || len(t.Output) <= coding.LongestExample)
}

// try runs a case. It returns an error only if the other cases would fail too.
func (l *Learner) try(ctx context.Context, change *Change, c *Case, o spec.Overrides) (trial, error) {
	return l.run(ctx, change, c, attempt{Overrides: o})
}

// A stage is some cases that are run alike, under one line of progress.
type stage struct {
	name      string
	change    *Change
	overrides spec.Overrides
	// total is the most cases that it will run. done and passed count those so far.
	total, done, passed int
}

// firstDraftOnly ends a run after its first round.
var firstDraftOnly = spec.Overrides{Rounds: 1}

// tryAll runs cases of a stage, several at a time, and gives keep their trials in order.
func (l *Learner) tryAll(ctx context.Context, s *stage, cases []*Case, keep func(trial)) error {
	s.total = max(s.total, len(cases))
	try := func(ctx context.Context, c *Case) (trial, error) { return l.try(ctx, s.change, c, s.overrides) }
	return pool.Run(ctx, l.Jobs, pool.Slice(cases), try, func(t trial) error {
		if s.done++; t.isGood() {
			s.passed++
		}
		keep(t)
		l.Progress(s.name, s.done, s.passed, s.total)
		return nil
	})
}

// An attempt says how a case is run. Of the same case, two with another pass get other samples.
type attempt struct {
	spec.Overrides
	kind  store.Kind
	draft string
	pass  int
}

func (l *Learner) run(ctx context.Context, change *Change, c *Case, a attempt) (trial, error) {
	t, o := trial{of: c, change: change}, a.Overrides
	job, err := l.job(change, c, o)
	if err != nil {
		return t, err
	}
	if l.adapting != nil && o.Writer == "" {
		done, err := l.adapting.lend(ctx, change)
		if err != nil {
			return t, err
		}
		defer done()
	}
	job.Kind, job.Draft = cmp.Or(a.kind, job.Kind), a.draft
	run := func(job runner.Job) (hone.Result, error) {
		build := job.Build
		job.Build = func(ctx context.Context) (_ *hone.Loop, err error) {
			t.loop, err = build(ctx)
			return t.loop, err
		}
		return l.Series.Run(ctx, runner.Place{Pass: a.pass}, job)
	}
	if c.task != nil {
		t.Result, t.Practice, err = l.Bench.Practise(ctx, l.Runner, job, run)
		t.givesAway = t.Passed && a.draft == "" && tasks{l}.givesAway(ctx, c, t.Output) // verify has seen a given draft.
	} else {
		t.Result, err = run(job)
	}
	if err = l.settle(ctx, &t, err, o); err == nil && o.Writer != "" {
		t.isOffTask, err = l.isOffTask(ctx, t)
	}
	return t, err
}

// settle counts a run that ended with err. It returns an error only if the other cases would fail too.
func (l *Learner) settle(ctx context.Context, t *trial, err error, o spec.Overrides) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, store.ErrFailed), errors.Is(err, store.ErrRunning), errors.Is(err, spec.ErrModel):
		return err
	case t.Cause == hone.CauseOuterLimit:
		return batch.ErrBudget
	case err != nil && t.of.task != nil: // The task is at fault, and no model.
		t.Result = hone.Result{Error: err.Error()}
		l.lastError.Store(fmt.Sprintf("case %s: %s", t.of.Name, err))
		l.unrunnable.Store(t.of.Name, err)
		return nil
	case err != nil:
		t.Result = hone.Result{Error: err.Error()}
	case gate.IsTooLong(t.Result) && (t.change.addsText() || o.Rounds != firstDraftOnly.Rounds):
		// Only the spec's own first draft must fit. For examples, a revision or the teacher, this is no outage.
		l.tooLongRuns.Add(1)
		return nil
	}
	return l.count(*t)
}

func (l *Learner) job(change *Change, c *Case, o spec.Overrides) (runner.Job, error) {
	job := runner.Job{Kind: store.Trial, Recipe: l.Recipe, Input: c.Input, Lessons: runner.RecallOnly}
	changed, err := change.appliedTo(l.Recipe.Spec)
	if err != nil {
		return job, err
	}
	if changed != l.Recipe.Spec { // Lessons belong to a file, so a new spec starts with none.
		job.Hash, job.Lessons = changed.Hash(), runner.NoLessons
	}
	if change.writer != "" {
		o.Writer, job.Lessons = cmp.Or(o.Writer, change.writer), runner.NoLessons
	}
	job.Overrides = job.Overrides.Merge(o)
	if o.Dir = job.Overrides.Dir; c.task != nil { // The bench builds its loop.
		job.Unseen = l.Unseen
		job.Spec, err = changed.With(o)
		return job, err
	}
	o.Rubric = c.Rubric
	job.Build = func(ctx context.Context) (*hone.Loop, error) {
		s, err := changed.With(o)
		if err != nil {
			return nil, err
		}
		return s.Loop(ctx, l.Runner.Models, c.Vars)
	}
	return job, nil
}

// count notes a run, and returns an error once so many have failed that the rest would too.
func (l *Learner) count(t trial) error {
	if !runner.Settled(t.Result) {
		l.lastError.Store(fmt.Sprintf("case %s: %s", t.of.Name, t.Error))
	}
	return l.Add(batch.Row{Result: t.Result})
}

// meetsChecks puts an offered answer to today's rubric without calling a model. A criterion
// for the judge keeps any verdict that the answer has; unjudged says that some have none.
func (l *Learner) meetsChecks(ctx context.Context, loop hone.Loop, a answer) (passed, unjudged bool, err error) {
	loop.Rubric = slices.Clone(loop.Rubric)
	for i, c := range loop.Rubric {
		if c.Check != nil {
			continue
		}
		outcome := a.judged[c.ID]
		if outcome != hone.Pass && outcome != hone.Fail {
			outcome, unjudged = hone.Pass, true
		}
		loop.Rubric[i] = hone.Criterion{
			ID: c.ID, Weight: c.Weight, Required: c.Required, Review: c.Review, Check: settled(outcome),
		}
	}
	result, err := loop.Evaluate(ctx, a.output)
	return result.Passed, unjudged, cmp.Or(context.Cause(ctx), err)
}

// settled is a check whose outcome is already known.
type settled hone.Outcome

func (s settled) Check(context.Context, string) (hone.Verdict, error) {
	return hone.Verdict{Outcome: hone.Outcome(s)}, nil
}

// noVerdict is the error for a writer none of whose first drafts got a verdict.
func (l *Learner) noVerdict() error {
	if l.Tally().Unsettled == 0 {
		return fmt.Errorf("no task can be run; the last was %s", l.lastError.Load())
	}
	return fmt.Errorf("%w, since every run failed: %s", batch.ErrOutage, l.lastError.Load())
}

// noteUnrunnable names the first few tasks that could not be run.
func (l *Learner) noteUnrunnable() {
	const mostNamed = 10
	var notes []string
	for name, err := range l.unrunnable.Range {
		notes = append(notes, fmt.Sprintf("The task %s counts for no side: %s", name, err))
	}
	slices.Sort(notes)
	for _, note := range notes[:min(len(notes), mostNamed)] {
		l.Note(note)
	}
	if len(notes) > mostNamed {
		l.Note(fmt.Sprintf("Nor do %d more.", len(notes)-mostNamed))
	}
}

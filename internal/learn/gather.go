package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

// How much is gathered. An answer that is already there is free, and each other costs a run.
const (
	mostKnownAnswers = 1000
	mostToJudge      = 24
	enoughFailures   = 6
	enoughAnswers    = 4
	mostTried        = 40
	// wave is how many cases are run before looking at what there is. It does not
	// depend on --jobs, so that learning resumes with the same requests.
	wave = 4
)

// gathered is what the training cases have given.
type gathered struct {
	// answers has at most one for each case, the best example first.
	answers []answer
	// taught are the teacher's.
	taught []answer
	// drafts are the writer's first drafts under the spec as it is, and failures those that failed.
	drafts, failures []trial
}

func (g *gathered) hasAnswer(c *Case) bool {
	return slices.ContainsFunc(g.answers, func(a answer) bool { return a.of == c })
}

func (g *gathered) add(a answer) {
	g.answers = append(g.answers, a)
	slices.SortStableFunc(g.answers, betterExample)
}

// betterExample orders answers by where they came from, and then puts first those that
// invent no figure and that keep to their own case.
func betterExample(a, b answer) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.unsourced, b.unsourced), cmp.Compare(b.onTopic, a.onTopic))
}

// gather finds right answers to the training cases, and how the writer fails them.
func (l *Learner) gather(ctx context.Context, holder *Change, train []*Case) (gathered, error) {
	var g gathered
	if err := l.addKnownAnswers(ctx, holder, train, &g); err != nil {
		return g, err
	}
	if err := l.addFirstDrafts(ctx, holder, train, &g); err != nil || len(g.failures) == 0 {
		return g, err
	}
	// The cases that the writer is known to fail come first.
	var open []*Case
	for _, t := range g.failures {
		open = append(open, t.of)
	}
	open = slices.DeleteFunc(append(open, train[len(g.drafts):]...), func(c *Case) bool { return !c.canBeShown() })
	if l.Teacher != "" {
		if err := l.addTaught(ctx, holder, open, &g); err != nil {
			return g, err
		}
	}
	return g, l.addMended(ctx, holder, slices.DeleteFunc(open, g.hasAnswer), &g)
}

// addKnownAnswers keeps, for each case, the best of its offered answers that meets today's rubric.
func (l *Learner) addKnownAnswers(ctx context.Context, holder *Change, train []*Case, g *gathered) error {
	offering := slices.DeleteFunc(slices.Clone(train), func(c *Case) bool { return c.offered == nil || !c.canBeShown() })
	for _, c := range offering {
		slices.SortStableFunc(c.offered, betterExample)
	}
	slices.SortStableFunc(offering, func(a, b *Case) int { return betterExample(a.offered[0], b.offered[0]) })
	offering = offering[:min(len(offering), mostKnownAnswers)]

	done := 0
	for cases := range slices.Chunk(offering, mostToJudge) {
		mayJudge := l.Tally().Rows < mostToJudge // Every run so far has judged an answer.
		verify := func(ctx context.Context, c *Case) (*answer, error) { return l.verify(ctx, holder, c, mayJudge) }
		err := pool.Run(ctx, l.Jobs, pool.Slice(cases), verify, func(a *answer) error {
			if done++; a != nil {
				g.answers = append(g.answers, *a)
			}
			l.Progress("Checking known answers", done, len(g.answers), len(offering))
			return nil
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(g.answers, betterExample)
	return nil
}

// verify returns the first of a case's offered answers that is right, if any.
func (l *Learner) verify(ctx context.Context, holder *Change, c *Case, mayJudge bool) (*answer, error) {
	job, err := l.job(holder, c, spec.Overrides{})
	if err != nil {
		return nil, err
	}
	loop, err := job.Loop(ctx, l.Runner.Models)
	if errors.Is(err, spec.ErrModel) || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	} else if err != nil {
		return nil, l.count(trial{of: c, Result: hone.Result{Error: err.Error()}})
	}
	for _, a := range c.offered {
		if c.isMarkedWrong(a.output) {
			continue
		}
		passed, unjudged, err := l.meetsChecks(ctx, *loop, a)
		if passed && unjudged && err == nil {
			var t trial
			if mayJudge {
				t, err = l.run(ctx, holder, c, spec.Overrides{Rounds: 1}, a.output)
			}
			passed = t.Passed
		}
		if passed || err != nil {
			return new(trial{Result: hone.Result{Output: a.output}, of: c, loop: loop}.answer(a.rank)), err
		}
	}
	return nil, nil
}

// inWaves runs cases until there is enough of something. have counts it.
func (l *Learner) inWaves(
	ctx context.Context, stage string, cases []*Case, have func() int, enough int,
	run func(context.Context, *Case) (trial, error), keep func(trial),
) error {
	cases = cases[:min(len(cases), mostTried)]
	done, passed := 0, 0
	for some := range slices.Chunk(cases, wave) {
		if have() >= enough {
			break
		}
		var trials []trial
		err := pool.Run(ctx, l.Jobs, pool.Slice(some), run, func(t trial) error {
			if done, trials = done+1, append(trials, t); t.isGood() {
				passed++
			}
			l.Progress(stage, done, passed, len(cases))
			return nil
		})
		if err != nil {
			return err
		}
		for _, t := range trials {
			keep(t)
		}
	}
	return nil
}

func (l *Learner) addFirstDrafts(ctx context.Context, holder *Change, train []*Case, g *gathered) error {
	run := func(ctx context.Context, c *Case) (trial, error) {
		return l.try(ctx, holder, c, spec.Overrides{Rounds: 1})
	}
	have := func() int { return len(g.failures) }
	return l.inWaves(ctx, "First drafts", train, have, enoughFailures, run, func(t trial) {
		switch g.drafts = append(g.drafts, t); {
		case t.isGood() && t.of.canBeShown() && !g.hasAnswer(t.of):
			g.add(t.answer(firstDraft))
		case !t.isGood() && runner.Settled(t.Result):
			g.failures = append(g.failures, t)
		}
	})
}

func (l *Learner) addTaught(ctx context.Context, holder *Change, open []*Case, g *gathered) error {
	run := func(ctx context.Context, c *Case) (trial, error) {
		return l.try(ctx, holder, c, spec.Overrides{Writer: l.Teacher})
	}
	// This limits the cost of a teacher that keeps failing.
	open = open[:min(len(open), 3*enoughAnswers)]
	err := l.inWaves(ctx, "The teacher", open, func() int { return len(g.taught) }, enoughAnswers, run, func(t trial) {
		if t.isGood() {
			g.taught = append(g.taught, t.answer(taught))
		}
	})
	slices.SortStableFunc(g.taught, betterExample)
	return err
}

// addMended has the loop work on cases that have no answer yet. It is not shown the answers
// so far, since it would imitate them, and one bland answer would make the rest bland.
func (l *Learner) addMended(ctx context.Context, holder *Change, open []*Case, g *gathered) error {
	run := func(ctx context.Context, c *Case) (trial, error) { return l.try(ctx, holder, c, spec.Overrides{}) }
	have := func() int { return len(g.answers) + len(g.taught) }
	return l.inWaves(ctx, "Mending failures", open, have, enoughAnswers, run, func(t trial) {
		switch {
		case t.isGood() && memory.IsCorrection(t.Result):
			g.add(t.answer(corrected))
		case t.isGood():
			g.add(t.answer(firstDraft))
		}
	})
}

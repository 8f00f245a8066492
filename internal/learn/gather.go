package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/spec"
)

// How much is gathered. An answer that is already there is free, and each other costs a run.
const (
	mostKnownAnswers = 1000
	mostToJudge      = 24
	mostTested       = 100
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

// addKnownAnswers keeps the offered answers that can be examples. It asks the judge about few of them.
func (l *Learner) addKnownAnswers(ctx context.Context, holder *Change, train []*Case, g *gathered) (err error) {
	showable := slices.DeleteFunc(slices.Clone(train), func(c *Case) bool { return !c.canBeShown() })
	most := mostToJudge
	if code := l.Recipe.Spec.Code(); code != nil && code.Unjudged {
		most = mostTested
	}
	g.answers, err = l.knownAnswers(ctx, holder, showable, most)
	slices.SortStableFunc(g.answers, betterExample)
	return err
}

// knownAnswers returns, for each case, the best of its offered answers that meets today's rubric.
// Once the judge has been asked about mostJudged of them, it takes only those that need no new verdict.
func (l *Learner) knownAnswers(ctx context.Context, writer *Change, cases []*Case, mostJudged int) (answers []answer, err error) {
	offering := slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool { return len(c.offered) == 0 })
	for _, c := range offering {
		slices.SortStableFunc(c.offered, betterExample)
	}
	// What is not learned yet comes first, so that earlier cases cannot crowd out the new.
	slices.SortStableFunc(offering, func(a, b *Case) int {
		return cmp.Or(untaughtFirst(a, b), betterExample(a.offered[0], b.offered[0]))
	})
	offering = offering[:min(len(offering), mostKnownAnswers)]

	done, runsBefore := 0, l.Tally().Rows
	for some := range slices.Chunk(offering, mostJudged) {
		mayJudge := l.Tally().Rows-runsBefore < mostJudged
		verify := func(ctx context.Context, c *Case) (*answer, error) { return l.kind().verify(ctx, writer, c, mayJudge) }
		err := pool.Run(ctx, l.Jobs, pool.Slice(some), verify, func(a *answer) error {
			if done++; a != nil {
				answers = append(answers, *a)
			}
			l.Progress("Checking known answers", done, len(answers), len(offering))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (l texts) verify(ctx context.Context, holder *Change, c *Case, mayJudge bool) (*answer, error) {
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
				t, err = l.run(ctx, holder, c, attempt{Overrides: firstDraftOnly, draft: a.output})
			}
			passed = t.Passed
		}
		if passed || err != nil {
			return new(trial{Result: hone.Result{Output: a.output}, of: c, loop: loop}.answer(a.rank)), err
		}
	}
	return nil, nil
}

// inWaves runs the cases of a stage until there is enough.
func (l *Learner) inWaves(ctx context.Context, s stage, cases []*Case, isEnough func() bool, keep func(trial)) error {
	s.total = min(len(cases), mostTried)
	for some := range slices.Chunk(cases[:s.total], wave) {
		if isEnough() {
			break
		}
		if err := l.tryAll(ctx, &s, some, keep); err != nil {
			return err
		}
	}
	return nil
}

func (l *Learner) addFirstDrafts(ctx context.Context, holder *Change, train []*Case, g *gathered) error {
	s := stage{name: "First drafts", change: holder, overrides: firstDraftOnly}
	return l.inWaves(ctx, s, train, func() bool { return len(g.failures) >= enoughFailures }, func(t trial) {
		switch g.drafts = append(g.drafts, t); {
		case t.isExample() && t.of.canBeShown() && !g.hasAnswer(t.of):
			g.add(t.answer(firstDraft))
		case t.hasFailed():
			g.failures = append(g.failures, t)
		}
	})
}

func (l *Learner) addTaught(ctx context.Context, holder *Change, open []*Case, g *gathered) error {
	s := stage{name: "The teacher", change: holder, overrides: spec.Overrides{Writer: l.Teacher}}
	// This limits the cost of a teacher that keeps failing.
	open = open[:min(len(open), 3*enoughAnswers)]
	err := l.inWaves(ctx, s, open, func() bool { return len(g.taught) >= enoughAnswers }, func(t trial) {
		if t.isExample() {
			g.taught = append(g.taught, t.answer(taught))
		}
	})
	slices.SortStableFunc(g.taught, betterExample)
	return err
}

// addMended has the loop work on cases that have no answer yet. It is not shown the answers
// so far, since it would imitate them, and one bland answer would make the rest bland.
func (l *Learner) addMended(ctx context.Context, holder *Change, open []*Case, g *gathered) error {
	isEnough := func() bool { return len(g.answers)+len(g.taught) >= enoughAnswers }
	return l.inWaves(ctx, stage{name: "Mending failures", change: holder}, open, isEnough, func(t trial) {
		switch {
		case t.isExample() && memory.IsCorrection(t.Result):
			g.add(t.answer(corrected))
		case t.isExample():
			g.add(t.answer(firstDraft))
		}
	})
}

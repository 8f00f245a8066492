package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// verify runs the tests, and asks the judge, on each offered change. For an adapter it must also be one that the writer could reply with.
func (l tasks) verify(ctx context.Context, writer *Change, c *Case, mayJudge bool) (*answer, error) {
	if !mayJudge {
		return nil, nil
	}
	for _, a := range c.offered {
		a.of, a.attempt = c, coding.Attempt{Patch: a.output + "\n"}
		if l.givesAway(ctx, c, a.attempt.Patch) {
			continue
		}
		var passed bool
		var err error
		if l.adapting != nil {
			passed, err = l.word(ctx, writer, &a)
		} else if len(a.output) <= coding.LongestExample {
			var t trial
			t, err = l.run(ctx, writer, c, attempt{kind: store.Check, draft: a.attempt.Patch})
			passed = t.Passed
		}
		if passed || err != nil {
			return &a, err
		}
	}
	return nil, nil
}

// word gives an answer the writer's first request and the reply that makes its change, if that passes.
func (l tasks) word(ctx context.Context, writer *Change, a *answer) (bool, error) {
	turns, err := l.demonstrate(ctx, writer, a.of, a.attempt)
	if len(turns) > 0 {
		a.turn = turns[0]
	}
	return len(turns) > 0, err
}

// demonstrate returns a turn for each attempt, or none unless the last passes and no other does.
func (l tasks) demonstrate(ctx context.Context, writer *Change, c *Case, attempts ...coding.Attempt) (turns []coding.Turn, err error) {
	job, err := l.job(writer, c, spec.Overrides{})
	if err != nil {
		return nil, err
	}
	done, err := l.adapting.lend(ctx, writer)
	if err != nil {
		return nil, err
	}
	defer done()
	t := trial{of: c, change: writer}
	var failure error
	err = l.Series.Do(ctx, fmt.Sprint("demonstration ", c.traits.Text, len(attempts)), func(ctx context.Context) error {
		turns, t.Result, failure = l.Bench.Demonstrate(ctx, l.Runner, job, attempts...)
		return context.Cause(ctx)
	})
	if errors.Is(failure, coding.ErrUnteachable) || errors.Is(failure, coding.ErrPatch) {
		c.isOutOfReach = c.isOutOfReach || len(attempts) == 1 && errors.Is(failure, coding.ErrUnteachable)
		return nil, err
	}
	if err = cmp.Or(err, l.settle(ctx, &t, failure, spec.Overrides{})); err != nil || !t.Passed || t.BestRound != len(attempts) {
		return nil, err
	}
	return turns, nil
}

// rows has, for each answer, the first request with its reply, preferred to the writer's own that failed. A task
// that the writer failed also gives the repair: the request that followed the failure, and the reply that mends it.
func (l tasks) rows(ctx context.Context, c *curriculum, writer *Change, answers []answer) (rows []finetune.Row, err error) {
	done := 0
	teach := func(ctx context.Context, a answer) ([]finetune.Row, error) { return l.rowsOf(ctx, c, writer, a) }
	err = pool.Run(ctx, l.Jobs, pool.Slice(answers), teach, func(some []finetune.Row) error {
		done, rows = done+1, append(rows, some...)
		l.Progress("Making rows to train on", done, done, len(answers))
		return nil
	})
	return rows, err
}

func (l tasks) rowsOf(ctx context.Context, c *curriculum, writer *Change, a answer) ([]finetune.Row, error) {
	isNew := c.isNew(a)
	if a.turn.Reply == "" {
		if passed, err := l.word(ctx, writer, &a); err != nil {
			return nil, err
		} else if !passed { // A teacher may have changed code that this writer is not shown.
			known, err := l.verify(ctx, writer, a.of, true)
			if known == nil || err != nil {
				return nil, err
			}
			a = *known
		}
	}
	row := func(turn coding.Turn, kind string) finetune.Row {
		return finetune.Row{Messages: finetune.Chat(turn.Request, turn.Reply), Kind: kind, Parent: a.of.Name, Author: origins[a.rank], New: isNew}
	}
	first, mistake := row(a.turn, "train"), a.of.mistake
	if l.adapting.SolutionsOnly || mistake.Reply+mistake.Patch == "" {
		return []finetune.Row{first}, nil
	}
	if a.attempt.Reply == "" && mistake.Patch != "" { // The two are worded alike, so that form does not tell them apart.
		mistake.Reply = ""
	}
	turns, err := l.demonstrate(ctx, writer, a.of, mistake, a.attempt)
	if turns == nil {
		return []finetune.Row{first}, err
	}
	first.Rejected = turns[0].Reply
	repair := row(turns[1], "correction")
	repair.Why = mistake.Why
	return []finetune.Row{first, repair}, nil
}

// judging returns the part of a trial's usage that was not the writer's.
func (t trial) judging() (tokens int, cost float64) {
	if t.of.task == nil {
		return 0, 0
	}
	return max(t.Usage.Tokens()-t.Writing.Tokens(), 0), max(t.Usage.Cost()-t.Writing.Cost(), 0)
}

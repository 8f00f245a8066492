package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/meter"
)

// evaluate adds round, with draft, to the run. The round is kept even on an error.
func (r *run) evaluate(ctx context.Context, round Round, draft Draft) error {
	err := r.checkDraft(ctx, &round, draft)
	r.record(append(r.rounds, round))

	last := len(r.rounds) - 1
	if err == nil && r.unjudged(round) && (r.alwaysJudge || r.worthJudging(last)) {
		return r.judge(ctx, last)
	}
	r.emit(EventEvaluated, r.rounds[last], "")
	return err
}

// record brings the history, and each round's score and cures, up to date with the verdicts. Rounds
// with the same text share those, and a verdict on one round can show that another cured nothing.
func (r *run) record(rounds []Round) {
	r.history = r.after(rounds)
	for i := range rounds {
		rounds[i].Score, rounds[i].Cured = r.score(rounds[i]), r.listedCures(i)
	}
}

// checkDraft gives round its text, and the verdicts that need no judge.
func (r *run) checkDraft(ctx context.Context, round *Round, draft Draft) (err error) {
	ctx, p := r.begin(ctx, meter.Checking, *round)
	defer func() { round.Usage = round.Usage.Add(p.End()) }()
	round.Output, round.Edits, round.cutOff, round.StopSequence = draft.Text, draft.edits, draft.CutOff, draft.stopSequence
	if draft.calls != nil {
		return r.checkCalls(ctx, p, round, draft)
	}
	if round.Move != MoveGiven && draft.edits == 0 {
		draft = r.aidOf(round.Move).clean(ctx, r, round, draft)
	}
	flaw := r.incompleteness(round, draft)
	same := slices.IndexFunc(r.rounds, func(old Round) bool {
		return old.Output == round.Output && old.Complete() && old.ToolCalls == nil
	})
	switch {
	case flaw != nil:
		round.Criteria = append(r.unasked("the draft is incomplete"), *flaw)
	case same >= 0:
		round.Criteria = r.rounds[same].Criteria // Shared, so that one text has one set of verdicts.
	default:
		round.Criteria, err = r.check(ctx, p, *round)
	}
	return err
}

func (r *run) unasked(reason string) []Verdict {
	verdicts := make([]Verdict, len(r.rubric))
	for i, c := range r.rubric {
		verdicts[i] = Verdict{ID: c.ID, Outcome: Skipped, Reason: reason}
	}
	return verdicts
}

// check runs every Check that applies, and leaves the other criteria skipped.
func (r *run) check(ctx context.Context, p *meter.Phase, round Round) ([]Verdict, error) {
	verdicts := r.unasked("not judged")
	var first error
	started := time.Now()
	for i, c := range r.rubric {
		if !r.applies(i, round) {
			if verdicts[i].Reason = "it is about tool calls"; round.ToolCalls != nil {
				verdicts[i].Reason = "it is about replies in text"
			}
			continue
		}
		if c.Check == nil {
			continue
		}
		var v Verdict
		err := p.UntilAskedAnew(ctx, func() (err error) {
			if ctx.Err() != nil && time.Since(started) > time.Second { // Quick checks are finished even then.
				return context.Cause(ctx)
			}
			if v, err = r.runCheck(ctx, c, round); err == nil && !v.decided() {
				err = fmt.Errorf("its check answered %q", v.Outcome)
			}
			return err
		})
		if err != nil {
			v = undecided(ctx, err)
			first = cmp.Or(first, context.Cause(ctx), fmt.Errorf("%s: %w", c.ID, err))
		}
		v.ID = c.ID
		verdicts[i] = v
	}
	if first != nil {
		return verdicts, failure{CauseCheck, first}
	}
	return verdicts, nil
}

func (r *run) runCheck(ctx context.Context, c Criterion, round Round) (Verdict, error) {
	text := round.Output
	if check, ok := c.Check.(CallCheck); ok {
		return check.CheckCalls(ctx, round.ToolCalls, r.submission(text, Rubric{c}))
	}
	if check, ok := c.Check.(SubmissionCheck); ok {
		return check.CheckSubmission(ctx, r.submission(text, Rubric{c}))
	}
	return c.Check.Check(ctx, text)
}

func undecided(ctx context.Context, err error) Verdict {
	if ctx.Err() != nil || errors.Is(err, ErrBudget) {
		return Verdict{Outcome: Skipped, Reason: "the run stopped first"}
	}
	return Verdict{Outcome: Error, Reason: err.Error()}
}

// judge fills in the judged criteria of round i.
func (r *run) judge(ctx context.Context, i int) error {
	round := &r.rounds[i]
	ctx, p := r.begin(ctx, meter.Judging, *round)
	r.emit(EventJudging, Round{N: round.N, Move: round.Move}, "")

	missing := r.rubric.Judged()
	err := p.UntilAskedAnew(ctx, func() error {
		answers, err := r.askJudges(ctx, i, missing)
		missing = slices.DeleteFunc(slices.Clone(missing), func(c Criterion) bool {
			v, decided := decidedIn(answers, c.ID)
			if decided {
				round.setVerdict(c.ID, v)
			}
			return decided
		})
		if len(missing) == 0 {
			return nil
		}
		return failure{CauseJudge, cmp.Or(context.Cause(ctx), err, errors.New("the judge gave no verdict"))}
	})
	for _, c := range missing {
		round.setVerdict(c.ID, undecided(ctx, err))
	}
	round.Usage = round.Usage.Add(p.End())
	r.record(r.rounds)
	r.emit(EventEvaluated, *round, "")
	return err
}

func (r *run) askJudges(ctx context.Context, i int, criteria Rubric) (_ []Verdict, err error) {
	s := r.submission(r.rounds[i].Output, criteria)
	if s.Earlier = r.earlier(i); r.loop.Evidence != nil {
		if s.Evidence, err = r.loop.Evidence(ctx, s.Draft); err != nil {
			return nil, err
		}
	}
	return panel{r.loop.Judge}.Evaluate(ctx, s)
}

func (r *Round) setVerdict(id string, v Verdict) {
	v.ID = id
	r.Criteria[slices.IndexFunc(r.Criteria, func(old Verdict) bool { return old.ID == id })] = v
}

// judgeContenders judges the drafts that could still turn out best, so that
// the one returned has been evaluated in full.
func (r *run) judgeContenders(ctx context.Context, d decision) decision {
	if slices.Contains([]Stop{StopPassed, StopReview, StopJudgeError, StopInterrupted}, d.stop) {
		return d
	}
	for i := r.contender(); i >= 0; i = r.contender() {
		if err := r.judge(ctx, i); err != nil {
			if halted := r.halt(ctx, err); halted.stop == StopJudgeError || halted.stop == StopInterrupted {
				return halted
			}
			break // The budget ran out, so the first reason to stop stands.
		}
		if r.needsReview(r.rounds[i]) {
			return decision{stop: StopReview}
		}
	}
	return d
}

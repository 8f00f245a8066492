package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// evaluate adds draft as the next round. The round is kept even on an error.
func (r *run) evaluate(ctx context.Context, move Move, draft Draft) error {
	ctx, cancel := r.begin(ctx, checking, hold{})
	defer cancel()
	round := r.current
	round.Output = draft.Text
	if move != MoveGiven {
		round.Output = r.unwrap(ctx, draft.Text)
	}

	var err error
	flaw := incompleteness(round.Output, draft.CutOff)
	twin := slices.IndexFunc(r.rounds, func(old Round) bool { return old.Output == round.Output && r.complete(old) })
	switch {
	case flaw != nil:
		round.Criteria = append(r.unasked("the draft is incomplete"), *flaw)
	case twin >= 0:
		round.Criteria = r.rounds[twin].Criteria // shared, so that one text has one set of verdicts
	default:
		round.Criteria, err = r.check(ctx, round.Output)
	}
	round.Usage = r.takeUsage()
	round.Score = r.score(round)
	r.rounds = append(r.rounds, round)

	last := len(r.rounds) - 1
	if err == nil && r.unjudged(round) && (r.alwaysJudge || r.worthJudging(last)) {
		return r.judge(ctx, last)
	}
	r.emit(EventEvaluated, round, "")
	return err
}

func incompleteness(text string, cutOff bool) *Verdict {
	switch {
	case cutOff:
		return &Verdict{ID: completeID, Outcome: Fail, Reason: "the draft was cut off at the token cap", Fix: "write less, and finish it"}
	case strings.TrimSpace(text) == "":
		return &Verdict{ID: completeID, Outcome: Fail, Reason: "the draft is empty", Fix: "write a full answer"}
	}
	return nil
}

func (r *run) unasked(reason string) []Verdict {
	verdicts := make([]Verdict, len(r.rubric))
	for i, c := range r.rubric {
		verdicts[i] = Verdict{ID: c.ID, Outcome: Skipped, Reason: reason}
	}
	return verdicts
}

// check runs every Check and leaves the judged criteria skipped.
func (r *run) check(ctx context.Context, text string) ([]Verdict, error) {
	verdicts := r.unasked("not judged")
	var failure error
	for i, c := range r.rubric {
		if c.Check == nil {
			continue
		}
		v, err := r.runCheck(ctx, c, text)
		if err == nil && v.Outcome != Pass && v.Outcome != Fail {
			err = fmt.Errorf("its check answered %q", v.Outcome)
		}
		if err != nil {
			v = undecided(ctx, err)
			failure = cmp.Or(failure, context.Cause(ctx), fmt.Errorf("%s: %w", c.ID, err))
		}
		v.ID = c.ID
		verdicts[i] = v
	}
	return verdicts, failure
}

func (r *run) runCheck(ctx context.Context, c Criterion, text string) (Verdict, error) {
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
	ctx, cancel := r.begin(ctx, judging, hold{})
	defer cancel()
	round := &r.rounds[i]
	r.current = Round{N: round.N, Move: round.Move}
	r.emit(EventJudging, r.current, "")

	answers, err := panel{r.Judge}.Evaluate(ctx, r.submission(round.Output, r.rubric.Judged()))
	var failure error
	for k, c := range r.rubric {
		if c.Check != nil {
			continue
		}
		at := slices.IndexFunc(answers, func(v Verdict) bool { return v.ID == c.ID && (v.Outcome == Pass || v.Outcome == Fail) })
		if at >= 0 {
			round.Criteria[k] = answers[at]
			continue
		}
		failure = cmp.Or(context.Cause(ctx), err, errors.New("the judge gave no verdict"))
		round.Criteria[k] = undecided(ctx, failure)
		round.Criteria[k].ID = c.ID
	}
	used := r.takeUsage()
	r.noteJudging(used)
	round.Usage = round.Usage.Add(used)
	for k := range r.rounds { // twins share these verdicts
		r.rounds[k].Score = r.score(r.rounds[k])
	}
	r.emit(EventEvaluated, *round, "")
	return failure
}

// judgeContenders judges the drafts that could still turn out best, so that
// the one returned has been evaluated in full.
func (r *run) judgeContenders(ctx context.Context, d decision) decision {
	if slices.Contains([]Stop{StopPassed, StopReview, StopJudgeError, StopInterrupted}, d.stop) {
		return d
	}
	for i := r.contender(); i >= 0; i = r.contender() {
		if err := r.judge(ctx, i); err != nil {
			if halted := r.halt(ctx, StopJudgeError, err); halted.stop == StopJudgeError || halted.stop == StopInterrupted {
				return halted
			}
			break // out of budget: the first reason to stop stands
		}
		if r.needsReview(r.rounds[i]) {
			return decision{stop: StopReview}
		}
	}
	return d
}

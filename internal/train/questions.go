package train

import (
	"context"
	"errors"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/finetune"
)

// scoreBase scores the base model, and makes the rows of the first round.
func (t *training) scoreBase(ctx context.Context) (err error) {
	base, scores := t.serve(finetune.Adapter{}), &t.result.BaseScores
	if t.baseFingerprint, err = base.fingerprint(ctx, t.given); err != nil {
		return err
	}
	if scores.Validation, err = base.score(ctx, validationSplit); err != nil {
		return err
	}
	var replay []finetune.Row
	if scores.Retention, replay, err = t.Begin(ctx); err != nil {
		return err
	}
	t.rows = slices.Concat(t.given, replay)
	t.OnRound(finetune.Round{Scores: *scores})
	return nil
}

var errNoEffect = errors.New("the adapter answers exactly as the base model does, even on rows that it was trained on; " +
	"check that the trainer learns, and that the student uses $HONE_ADAPTER only when it is set")

// Score implements [finetune.Cases].
func (t *training) Score(ctx context.Context, a finetune.Adapter) (scores finetune.Scores, err error) {
	s := t.serve(a)
	own, err := s.fingerprint(ctx, t.given)
	if err != nil {
		return scores, err
	}
	if scores.Practice, err = s.score(ctx, practiceSplit); err != nil {
		return scores, err
	}
	if scores.Validation, err = s.score(ctx, validationSplit); err != nil {
		return scores, err
	}
	if own.equals(t.baseFingerprint) && scores.Validation.Correct == t.result.BaseScores.Validation.Correct {
		return scores, failure{hone.StopStalled, errNoEffect}
	}
	scores.NothingToCorrect = scores.Practice == nil || len(scores.Practice.Misses) == 0
	return scores, nil
}

// Correct implements [finetune.Cases]. The base model gets the given rows, and no correction.
func (t *training) Correct(ctx context.Context, a finetune.Adapter) ([]finetune.Row, error) {
	if len(t.result.Rounds) == 0 {
		return t.rows, nil
	}
	var corrections []finetune.Row
	if last := t.result.Rounds[len(t.result.Rounds)-1]; !last.NothingToCorrect {
		var err error
		if corrections, err = t.serve(a).correct(ctx, last.Practice.Misses); err != nil {
			return nil, err
		}
		if len(corrections) == 0 {
			t.warn("No correction passed the rubric. Check that the reference answers do, or name a `teacher`.")
		}
	}
	t.rows = withCorrections(t.rows, corrections)
	return t.rows, nil
}

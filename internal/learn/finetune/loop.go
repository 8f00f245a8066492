// Package finetune is the training loop of `hone train` and `hone learn --adapter`:
// correct what the model fails, train on that, score the adapter, and keep the best.
package finetune

import (
	"context"
	"slices"

	"github.com/hone/hone"
)

// Cases are a kind of case that an adapter can learn, such as questions with answers or a spec's inputs.
type Cases interface {
	// Correct returns all the rows on which to train the adapter further.
	// Those that put its failures right are marked New.
	Correct(context.Context, Adapter) ([]Row, error)
	// Score scores the adapter on the validation cases at least.
	Score(context.Context, Adapter) (Scores, error)
}

// A Trainer makes adapters, and measures what they have forgotten.
type Trainer interface {
	// Fit trains from further, in the round that follows the earlier ones.
	Fit(ctx context.Context, from Adapter, rows []Row, earlier []Round) (Adapter, error)
	// MeasureRetention returns a nil score if there is nothing to measure it with.
	MeasureRetention(context.Context, Adapter) (score *Score, forgot bool, err error)
	// CanSteady reports whether a round after one that forgot keeps closer to the base model.
	CanSteady() bool
}

// A Loop trains adapters until one meets the target, or until more rounds would not help.
type Loop struct {
	Cases   Cases
	Trainer Trainer
	// Target is the percentage of validation cases that must pass.
	Target float64
	// Patience is the number of rounds without a better one that make a plateau.
	MostRounds, Patience int
	// OnRound is given each round once it is scored. An error ends the loop.
	OnRound func(Round) error
}

// Run trains from an adapter, or for the zero value from the base model.
// It returns the finished rounds even with an error; [Best] picks the one to keep.
func (l Loop) Run(ctx context.Context, from Adapter) (rounds []Round, stop hone.Stop, err error) {
	for stop == "" {
		rows, err := l.Cases.Correct(ctx, from)
		if err != nil {
			return rounds, "", err
		}
		if len(rows) == 0 || len(rounds) > 0 && countNew(rows) == 0 && !l.wouldSteady(rounds) {
			return rounds, hone.StopStalled, nil
		}
		round, err := l.round(ctx, from, rows, rounds)
		if err != nil {
			return rounds, "", err
		}
		rounds, from = append(rounds, round), round.Adapter
		if err := l.OnRound(round); err != nil {
			return rounds, "", err
		}
		stop = l.decide(rounds)
	}
	return rounds, stop, nil
}

func (l Loop) round(ctx context.Context, from Adapter, rows []Row, earlier []Round) (Round, error) {
	a, err := l.Trainer.Fit(ctx, from, rows, earlier)
	if err != nil {
		return Round{}, err
	}
	r := Round{N: len(earlier) + 1, Adapter: a, Trained: rows, Rows: len(rows), Corrections: countNew(rows)}
	if r.Scores, err = l.Cases.Score(ctx, a); err != nil {
		return r, err
	}
	r.Retention, r.Forgot, err = l.Trainer.MeasureRetention(ctx, a)
	return r, err
}

func countNew(rows []Row) int {
	return len(slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !row.New }))
}

// decide returns why to stop after these rounds, or "".
func (l Loop) decide(rounds []Round) hone.Stop {
	kept, last, patience := Best(rounds), rounds[len(rounds)-1], l.Patience
	if last.Forgot { // One round that forgot is no plateau.
		patience = max(patience, 2)
	}
	switch {
	case !kept.IsBarred() && kept.Validation.Meets(l.Target):
		return hone.StopPassed
	case last.N-kept.N >= patience, last.NothingToCorrect && !l.wouldSteady(rounds):
		return hone.StopStalled
	case len(rounds) >= l.MostRounds:
		return hone.StopMaxRounds
	}
	return ""
}

// wouldSteady reports whether another round could help even with nothing new to learn.
func (l Loop) wouldSteady(rounds []Round) bool {
	return rounds[len(rounds)-1].Forgot && l.Trainer.CanSteady()
}

// Best returns the round to keep, of one or more: one that is not barred before any
// that is, then the best on validation, then the earliest.
func Best(rounds []Round) Round {
	kept := rounds[0]
	for _, r := range rounds {
		if kept.IsBarred() && !r.IsBarred() ||
			kept.IsBarred() == r.IsBarred() && r.Validation.Correct > kept.Validation.Correct {
			kept = r
		}
	}
	return kept
}

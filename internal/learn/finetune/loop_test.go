package finetune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
)

// A scripted round says how its adapter does, and whether anything new is found to teach it.
type scripted struct {
	correct                               int
	forgot, refused, nothingNew, mastered bool
	err                                   error
}

// A script is both the cases and the trainer. An adapter's Steps is the number of its round.
type script struct {
	rounds    []scripted
	canSteady bool
}

func (s script) Correct(_ context.Context, a Adapter) ([]Row, error) {
	return []Row{{}, {New: a.Steps > 0 && !s.rounds[a.Steps-1].nothingNew}}, nil
}

func (s script) Score(_ context.Context, a Adapter) (Scores, error) {
	r := s.rounds[a.Steps-1]
	return Scores{Validation: NewScore(r.correct, 50), Refused: r.refused, NothingToCorrect: r.mastered}, nil
}

func (s script) Fit(_ context.Context, from Adapter, _ []Row, earlier []Round) (Adapter, error) {
	if from.Steps != len(earlier) {
		return Adapter{}, fmt.Errorf("round %d goes on from round %d", len(earlier)+1, from.Steps)
	}
	return Adapter{Steps: from.Steps + 1}, s.rounds[from.Steps].err
}

func (s script) MeasureRetention(_ context.Context, a Adapter) (*Score, bool, error) {
	return nil, s.rounds[a.Steps-1].forgot, nil
}

func (s script) CanSteady() bool { return s.canSteady }

func (s script) run(ctx context.Context, patience int) ([]Round, hone.Stop, error) {
	loop := Loop{Cases: s, Trainer: s, Target: 98, MostRounds: len(s.rounds), Patience: patience}
	loop.OnRound = func(Round) error { return nil }
	return loop.Run(ctx, Adapter{})
}

func TestStops(t *testing.T) {
	type rounds = []scripted
	for name, c := range map[string]struct {
		script
		patience    int
		want        hone.Stop
		after, kept int
	}{
		"the target":      {script{rounds: rounds{{correct: 40}, {correct: 49}, {}}}, 2, hone.StopPassed, 2, 2},
		"the cap":         {script{rounds: rounds{{correct: 40}, {correct: 48}}}, 2, hone.StopMaxRounds, 2, 2},
		"a plateau":       {script{rounds: rounds{{correct: 40}, {correct: 40}, {correct: 9}, {}}}, 2, hone.StopStalled, 3, 1},
		"a short plateau": {script{rounds: rounds{{correct: 40}, {correct: 40}, {}}}, 1, hone.StopStalled, 2, 1},
		"nothing new":     {script{rounds: rounds{{nothingNew: true}, {}}}, 2, hone.StopStalled, 1, 1},
		"all is learned":  {script{rounds: rounds{{mastered: true}}}, 2, hone.StopStalled, 1, 1},
		"a leak":          {script{rounds: rounds{{correct: 50, refused: true}, {correct: 1}}}, 2, hone.StopMaxRounds, 2, 2},
		"a steadier round": {
			script{rounds{{correct: 50, forgot: true, mastered: true, nothingNew: true}, {correct: 49}}, true}, 2, hone.StopPassed, 2, 2,
		},
		"no way to steady": {
			script{rounds{{correct: 50, forgot: true, nothingNew: true}, {}}, false}, 2, hone.StopStalled, 1, 1,
		},
		"one round that forgot": {
			script{rounds: rounds{{correct: 9}, {forgot: true}, {correct: 49}}}, 1, hone.StopPassed, 3, 3,
		},
	} {
		got, stop, err := c.run(t.Context(), c.patience)
		if err != nil || stop != c.want || len(got) != c.after || Best(got).N != c.kept {
			t.Errorf("%s: %s after %d rounds, keeping %d; %v", name, stop, len(got), Best(got).N, err)
		}
	}
}

func TestAnErrorKeepsTheFinishedRounds(t *testing.T) {
	crash := errors.New("out of memory")
	rounds, stop, err := script{rounds: []scripted{{correct: 1}, {err: crash}}}.run(t.Context(), 2)
	if len(rounds) != 1 || stop != "" || !errors.Is(err, crash) {
		t.Errorf("%q after %d rounds: %v", stop, len(rounds), err)
	}
}

func TestTheLoopEndsAndNeverPassesABarredRound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		round := rapid.Custom(func(t *rapid.T) scripted {
			is := func(name string) bool { return rapid.Bool().Draw(t, name) }
			return scripted{rapid.IntRange(45, 50).Draw(t, "correct"), is("forgot"), is("refused"), is("nothingNew"), is("mastered"), nil}
		})
		s := script{rapid.SliceOfN(round, 1, 6).Draw(t, "rounds"), rapid.Bool().Draw(t, "canSteady")}
		rounds, stop, err := s.run(t.Context(), rapid.IntRange(1, 2).Draw(t, "patience"))
		kept := Best(rounds)
		meets := !kept.Forgot && !kept.Refused && kept.Validation.Correct >= 49
		beats := func(r Round) bool {
			return !r.IsBarred() && (kept.IsBarred() || r.Validation.Correct > kept.Validation.Correct)
		}
		if err != nil || stop == "" || (stop == hone.StopPassed) != meets || slices.ContainsFunc(rounds, beats) {
			t.Fatalf("%s after %d rounds, keeping %+v: %v", stop, len(rounds), kept, err)
		}
	})
}

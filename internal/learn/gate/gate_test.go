package gate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/hone/hone/llm"
)

// numbered returns validation cases from 0, and sealed ones from 1000.
func numbered(validation, sealed int) Splits[int] {
	var s Splits[int]
	for i := range validation {
		s.Validation = append(s.Validation, i)
	}
	for i := range sealed {
		s.Sealed = append(s.Sealed, 1000+i)
	}
	return s
}

func candidate(name string, outcome func(int) Outcome) Candidate[int] {
	return Candidate[int]{name, func(_ context.Context, c int) (Outcome, error) { return outcome(c), nil }}
}

func always(o Outcome) func(int) Outcome { return func(int) Outcome { return o } }

func contest(t *testing.T, g *Gate[int], challengers ...Candidate[int]) Decision {
	t.Helper()
	if _, err := g.Race(t.Context(), challengers...); err != nil {
		t.Fatal(err)
	}
	decision, err := g.Decide(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

// winRate holds many contests between a holder and challengers that pass at these rates.
func winRate(t *testing.T, splits Splits[int], holder float64, challengers ...float64) float64 {
	const contests = 300
	random, wins := rand.New(rand.NewPCG(7, uint64(len(splits.Sealed)))), 0
	passing := func(name string, rate float64) Candidate[int] {
		return candidate(name, func(int) Outcome { return Outcome{Passed: random.Float64() < rate} })
	}
	for range contests {
		var field []Candidate[int]
		for i, rate := range challengers {
			field = append(field, passing(fmt.Sprint(i), rate))
		}
		if contest(t, &Gate[int]{Holder: passing("holder", holder), Splits: splits}, field...).Won {
			wins++
		}
	}
	return float64(wins) / contests
}

func TestUselessCandidatesWinAtMostOnceInTwenty(t *testing.T) {
	for _, sealed := range []int{8, 15, 60} {
		for _, rate := range []float64{0.1, 0.5, 0.9} {
			if got := winRate(t, numbered(12, sealed), rate, slices.Repeat([]float64{rate}, 8)...); got > 0.05 {
				t.Errorf("with %d sealed cases at a pass rate of %g, they won %.1f%%", sealed, rate, 100*got)
			}
		}
	}
}

func TestAGoodCandidateIsFoundAmongUselessOnes(t *testing.T) {
	if got := winRate(t, numbered(25, 40), 0.3, 0.3, 0.1, 0.8, 0.3); got < 0.9 {
		t.Errorf("it won only %.0f%% of the time", 100*got)
	}
}

func TestOnlyTheLeaderAndTheHolderSeeSealedCasesAndNoCaseIsTriedTwice(t *testing.T) {
	var mu sync.Mutex
	tried := map[string][]int{}
	logged := func(name string, passes func(int) bool) Candidate[int] {
		return candidate(name, func(c int) Outcome {
			mu.Lock()
			defer mu.Unlock()
			if slices.Contains(tried[name], c) {
				t.Errorf("%s is tried on case %d again", name, c)
			}
			tried[name] = append(tried[name], c)
			return Outcome{Passed: passes(c)}
		})
	}
	never := func(int) bool { return false }
	g := &Gate[int]{Holder: logged("holder", never), Splits: numbered(80, 20), Jobs: 4}
	leader, err := g.Race(t.Context(), logged("poor", never), logged("fair", func(c int) bool { return c%4 > 0 }))
	if leader != "fair" || err != nil {
		t.Fatalf("the leader is %q, %v", leader, err)
	}
	d := contest(t, g, logged("good", func(int) bool { return true }))
	if !d.Won || d.Challenger.Name != "good" || d.Pairs.OnlyB != 20 {
		t.Errorf("got %+v", d)
	}
	for name, want := range map[string]int{"holder": 8 + 20, "poor": 8, "fair": 16, "good": 16 + 20} {
		if len(tried[name]) != want {
			t.Errorf("%s was tried on %d cases, want %d", name, len(tried[name]), want)
		}
	}
	_, decideErr := g.Decide(t.Context())
	if _, raceErr := g.Race(t.Context()); decideErr == nil || raceErr == nil {
		t.Error("the sealed cases can be used again")
	}
}

func TestWhoWins(t *testing.T) {
	pass, fail := Outcome{Passed: true}, Outcome{}
	on := func(special int, there, elsewhere Outcome) func(int) Outcome {
		return func(c int) Outcome {
			if c == special {
				return there
			}
			return elsewhere
		}
	}
	leaks := Outcome{Passed: true, Refusal: "leaks"}
	dear := Outcome{Passed: true, Usage: llm.Usage{InputTokens: 900}}
	for name, c := range map[string]struct {
		holder, a, b func(int) Outcome
		challenger   string
		won          bool
	}{
		"a tie leaves the seal alone": {always(dear), always(pass), always(pass), "", false},
		"the cheaper of equals":       {always(fail), always(dear), always(pass), "b", true},
		"luck on validation": {
			always(fail), func(c int) Outcome { return Outcome{Passed: c < 1003} }, always(fail), "a", false,
		},
		"a refused leader puts nobody out": {
			always(fail), on(9, leaks, pass), func(c int) Outcome { return Outcome{Passed: c > 1} }, "b", true,
		},
		"a refusal on a sealed case": {always(fail), on(1005, leaks, pass), always(fail), "a", false},
		"the holder's errors":        {always(Outcome{Unscored: true}), always(pass), always(fail), "a", false},
		"a challenger's errors":      {always(fail), always(Outcome{Passed: true, Unscored: true}), always(fail), "", false},
	} {
		g := &Gate[int]{Holder: candidate("holder", c.holder), Splits: numbered(24, 20)}
		d := contest(t, g, candidate("a", c.a), candidate("b", c.b))
		if d.Won != c.won || d.Challenger.Name != c.challenger {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestAnErrorEndsTheRace(t *testing.T) {
	broken := errors.New("no money")
	g := &Gate[int]{Holder: candidate("holder", always(Outcome{})), Splits: numbered(8, 8)}
	failing := Candidate[int]{"a", func(context.Context, int) (Outcome, error) { return Outcome{}, broken }}
	if _, err := g.Race(t.Context(), failing); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

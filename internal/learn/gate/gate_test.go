package gate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/hone/hone/llm"
)

type item struct {
	n     int
	group string
}

func (it item) Traits() Traits { return Traits{Text: strconv.Itoa(it.n), Group: it.group} }

// numbered returns validation cases from 0, and sealed ones from 1000.
func numbered(validation, sealed int) Splits[item] {
	var s Splits[item]
	for i := range validation {
		s.Validation = append(s.Validation, item{n: i})
	}
	for i := range sealed {
		s.Sealed = append(s.Sealed, item{n: 1000 + i})
	}
	return s
}

func candidate(name string, outcome func(int) Outcome) Candidate[item] {
	return Candidate[item]{name, func(_ context.Context, c item) (Outcome, error) { return outcome(c.n), nil }}
}

func always(o Outcome) func(int) Outcome { return func(int) Outcome { return o } }

func contest(t *testing.T, g *Gate[item], challengers ...Candidate[item]) Decision {
	t.Helper()
	leader, err := g.Race(t.Context(), challengers...)
	if err != nil {
		t.Fatal(err)
	}
	decision, err := g.Decide(t.Context(), leader)
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

func TestOnlyTheLeaderAndTheHolderSeeSealedCasesAndNoCaseIsTriedTwice(t *testing.T) {
	var mu sync.Mutex
	tried := map[string][]int{}
	logged := func(name string, passes func(int) bool) Candidate[item] {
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
	g := &Gate[item]{Holder: logged("holder", never), Splits: numbered(80, 20), Jobs: 4}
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
	_, decideErr := g.Decide(t.Context(), "fair")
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
	refused := Outcome{Passed: true, Refusal: "too long"}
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
			always(fail), on(9, refused, pass), func(c int) Outcome { return Outcome{Passed: c > 1} }, "b", true,
		},
		"a refusal on a sealed case": {always(fail), on(1005, refused, pass), always(fail), "a", false},
		"the holder's errors":        {always(Outcome{Unscored: true}), always(pass), always(fail), "a", false},
		"a challenger's errors":      {always(fail), always(Outcome{Passed: true, Unscored: true}), always(fail), "", false},
	} {
		g := &Gate[item]{Holder: candidate("holder", c.holder), Splits: numbered(24, 20)}
		d := contest(t, g, candidate("a", c.a), candidate("b", c.b))
		if d.Won != c.won || d.Challenger.Name != c.challenger {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestAnErrorEndsTheRace(t *testing.T) {
	broken := errors.New("no money")
	g := &Gate[item]{Holder: candidate("holder", always(Outcome{})), Splits: numbered(8, 8)}
	failing := Candidate[item]{"a", func(context.Context, item) (Outcome, error) { return Outcome{}, broken }}
	if _, err := g.Race(t.Context(), failing); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

package escalation

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hone/hone"
)

// A draft of confidence c passes with the chance c, so a bound b lets (1-b)²/2 of all verdicts pass wrongly.
func TestABoundKeepsItsLimitNineTimesInTen(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	for _, n := range []int{Needed(DefaultLimit), 300, 1000} {
		const trials = 300
		broken, decided := 0, 0
		for range trials {
			samples := make([]Sample, n)
			for i := range samples {
				c := random.Float64()
				samples[i] = Sample{c, random.Float64() < c}
			}
			b := Fit(samples, DefaultLimit, 0.5)
			if decided += b.Decided; (1-b.Above)*(1-b.Above)/2 > DefaultLimit {
				broken++
			}
		}
		t.Logf("%d verdicts: broken in %d of %d, deciding %d%%", n, broken, trials, 100*decided/n/trials)
		if broken > trials*13/100 || 100*decided/n/trials < 10 { // The best bound decides 20%.
			t.Fail()
		}
	}
}

func TestTooFewVerdictsGiveNoBound(t *testing.T) {
	perfect := make([]Sample, Needed(DefaultLimit))
	for i := range perfect {
		perfect[i] = Sample{0.99, true}
	}
	if few, enough := Fit(perfect[1:], DefaultLimit, 0.5), Fit(perfect, DefaultLimit, 0.5); len(perfect) != 114 || few.Decided != 0 || enough.Decided != 114 {
		t.Errorf("%+v, %+v", few, enough)
	}
}

func TestChecksThatDisagreeSendEverythingUpUntilTheyAgreeAgain(t *testing.T) {
	home, c := t.TempDir(), Criterion{Bound: Bound{Above: 0.9, Limit: DefaultLimit, Verdicts: 200, Decided: 100}}
	next := 0
	admitted := func(drafts int, small float64, large hone.Outcome) (n int) {
		for range drafts {
			next++
			g, draft, v := NewGate(c, home, "large"), fmt.Sprint(next), hone.Verdict{Outcome: hone.Pass, Confidence: &small}
			if g.Admits(draft, v) {
				n++
			} else {
				g.Note(draft, v, hone.Verdict{Outcome: large})
			}
		}
		return n
	}
	if unsure, right := admitted(100, 0.9, hone.Fail), admitted(200, 0.99, hone.Pass); unsure != 0 || right < 165 || right > 195 {
		t.Errorf("%d that it was unsure of stood, and %d right ones", unsure, right)
	}
	if early, late := admitted(100, 0.99, hone.Fail), admitted(50, 0.99, hone.Fail); early > 70 || late != 0 {
		t.Errorf("%d wrong passes stood, and then %d", early, late)
	}
	if admitted(window+50, 0.99, hone.Pass) == 0 {
		t.Error("it never came back")
	}
}

package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestRepeatingEachCaseWithinItsGroupAddsNoEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var alone Pairs
		var ungrouped, repeated Tally
		copies := rapid.IntRange(2, 10).Draw(t, "copies")
		for i, cell := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 60).Draw(t, "cases") {
			a, b := cell == 0, cell < 3
			alone.Add(a, b)
			ungrouped.Add("", a, b)
			for range copies {
				repeated.Add(fmt.Sprint(i), a, b)
			}
		}
		got, want := repeated.Pairs().Difference(), alone.Difference()
		if math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-9 ||
			repeated.Pairs().Better() != alone.Better() || ungrouped.Pairs() != alone {
			t.Fatalf("%+v gives %v, and %+v gives %v", repeated.Pairs(), got, alone, want)
		}
	})
}

func TestTheIntervalCoversTheTruthWithGroups(t *testing.T) {
	const trials, lost, gained = 2000, 0.1, 0.3
	random, covered := rand.New(rand.NewPCG(3, 4)), 0
	for range trials {
		var tally Tally
		for group := range 30 {
			draw := random.Float64()
			for range 5 + random.IntN(6) {
				tally.Add(fmt.Sprint(group), draw < lost, draw > 1-gained)
			}
		}
		if d := tally.Pairs().Difference(); d.Low <= gained-lost && gained-lost <= d.High {
			covered++
		}
	}
	if share := float64(covered) / trials; share < 0.93 || share > 0.97 {
		t.Errorf("it covered %.1f%%", 100*share)
	}
}

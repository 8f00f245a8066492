package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The expected values were computed apart from Difference's formula, from the method's
// definition: add half a case to each of the four cells, then take the mean of the
// cases' differences (1, 0 or -1) plus and minus 1.96 standard errors.
func TestPairedIntervals(t *testing.T) {
	for _, c := range []struct {
		onlyFirst, onlySecond, total int
		want                         Estimate
	}{
		{1, 7, 21, Estimate{-0.28571, -0.49323, -0.02851}},
		{40, 20, 160, Estimate{0.12500, 0.03090, 0.21602}},
		{3, 9, 32, Estimate{-0.18750, -0.37567, 0.02273}},
		{8, 0, 30, Estimate{0.26667, 0.08795, 0.41205}},
		{0, 0, 50, Estimate{0, -0.03769, 0.03769}},
		{5, 5, 10, Estimate{0, -0.54171, 0.54171}},
		{8, 0, 8, Estimate{1, 0.48397, 1}},
		{0, 1, 1, Estimate{-1, -1, 0.51010}},
	} {
		got := Pairs{OnlyB: c.onlyFirst, OnlyA: c.onlySecond, Both: c.total - c.onlyFirst - c.onlySecond}.Difference()
		off := math.Abs(got.Value-c.want.Value) + math.Abs(got.Low-c.want.Low) + math.Abs(got.High-c.want.High)
		if !(off < 2e-5) {
			t.Errorf("%d against %d of %d: got %#v, want %#v", c.onlyFirst, c.onlySecond, c.total, got, c.want)
		}
	}
}

func TestBeyondChance(t *testing.T) {
	for _, c := range []struct {
		Pairs
		better, worse bool
	}{
		{Pairs{}, false, false},
		{Pairs{OnlyB: 4}, false, false}, // A coin does that once in 16.
		{Pairs{OnlyB: 5}, true, false},
		{Pairs{Both: 25, OnlyA: 5}, false, true},
		{Pairs{Both: 20, OnlyA: 9, OnlyB: 3}, false, false},
		{Pairs{OnlyA: 50_000, OnlyB: 51_000}, true, false},
	} {
		if c.Better() != c.better || c.Worse() != c.worse {
			t.Errorf("%+v: better %t, worse %t", c.Pairs, c.Better(), c.Worse())
		}
	}
}

// Given the cases that it asks for, a true difference is found about four times in five.
func TestCasesNeededAreEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ lost, gained float64 }{{0, 0.1}, {0.1, 0.2}, {0.05, 0.35}, {0.2, 0.25}} {
		const trials = 500
		cases, found := CasesNeeded(c.gained-c.lost, c.gained+c.lost), 0
		for range trials {
			var p Pairs
			for range cases {
				draw := random.Float64()
				p.Add(draw < c.lost, draw > 1-c.gained)
			}
			if p.Better() {
				found++
			}
		}
		if share := float64(found) / trials; share < 0.72 || share > 0.95 {
			t.Errorf("%+v: %d cases found it %.0f%% of the time", c, cases, 100*share)
		}
	}
}

package stats

import (
	"math"
	"testing"
)

// The expected values were computed apart from Paired's formula, from the method's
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
		got := Paired(c.onlyFirst, c.onlySecond, c.total)
		off := math.Abs(got.Value-c.want.Value) + math.Abs(got.Low-c.want.Low) + math.Abs(got.High-c.want.High)
		if !(off < 2e-5) {
			t.Errorf("%d against %d of %d: got %#v, want %#v", c.onlyFirst, c.onlySecond, c.total, got, c.want)
		}
	}
}

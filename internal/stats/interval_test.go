package stats

import (
	"math"
	"testing"
)

func TestWilsonIntervals(t *testing.T) {
	// The examples of Newcombe (1998), "Two-sided confidence intervals for the single proportion".
	for _, c := range []struct {
		hits, total int
		low, high   float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if got := Rate(c.hits, c.total); math.Abs(got.Low-c.low)+math.Abs(got.High-c.high) > 2e-4 {
			t.Errorf("%d of %d: got %#v", c.hits, c.total, got)
		}
	}
}

func TestTheChangeBetweenSeparateRuns(t *testing.T) {
	// Example (a) of Newcombe (1998), "Interval estimation for the difference between independent proportions".
	if got := Change(Rate(48, 80), Rate(56, 70)); math.Abs(got.Low-0.0524)+math.Abs(got.High-0.3339) > 2e-4 {
		t.Errorf("got %#v", got)
	}
}

package stats

import (
	"math"
	"testing"
)

func TestTheChangeBetweenSeparateRuns(t *testing.T) {
	// Example (a) of Newcombe (1998), "Interval estimation for the difference between independent proportions".
	if got := change(Rate(48, 80), Rate(56, 70)); math.Abs(got.Low-0.0524)+math.Abs(got.High-0.3339) > 2e-4 {
		t.Errorf("got %#v", got)
	}
}

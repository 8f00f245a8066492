package cli

import (
	"testing"
	"time"
)

func TestAResumedDownloadsSpeedCountsOnlyNewBytes(t *testing.T) {
	start := time.Now()
	resumed := transfer{startedAt: start, startedOn: 2e9}
	for after, want := range map[time.Duration]string{
		time.Millisecond: "2.5 GB of 6.0 GB",
		10 * time.Second: "2.5 GB of 6.0 GB, 50.0 MB/s, 1m11s left",
	} {
		if got := resumed.describe(start.Add(after), 2.5e9, 6e9); got != want {
			t.Errorf("after %v: %q, want %q", after, got, want)
		}
	}
}

package pool_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/batch/pool"
)

func TestOutputsComeInOrderUpToTheFirstFailure(t *testing.T) {
	broken := errors.New("broken")
	rapid.Check(t, func(t *rapid.T) {
		delays := rapid.SliceOfN(rapid.IntRange(0, 30), 0, 40).Draw(t, "delays")
		workers, failAt := rapid.IntRange(1, 8).Draw(t, "workers"), rapid.IntRange(0, 80).Draw(t, "failAt")
		inputs := make([]int, len(delays))
		for i := range inputs {
			inputs[i] = i
		}
		var busy atomic.Int64
		var crowded atomic.Bool
		got := []int{}
		err := pool.Run(t.Context(), workers, pool.Slice(inputs), func(_ context.Context, i int) (int, error) {
			defer busy.Add(-1)
			if busy.Add(1) > int64(workers) {
				crowded.Store(true)
			}
			if time.Sleep(time.Duration(delays[i]) * time.Microsecond); i == failAt {
				return 0, broken
			}
			return i, nil
		}, func(i int) error {
			got = append(got, i)
			return nil
		})
		switch fails := failAt < len(inputs); {
		case busy.Load() != 0 || crowded.Load():
			t.Fatalf("%d still at work; too many at once: %v", busy.Load(), crowded.Load())
		case !slices.Equal(got, inputs[:len(got)]):
			t.Fatalf("out of order: %v", got)
		case fails && (!errors.Is(err, broken) || len(got) > failAt), !fails && (err != nil || len(got) != len(inputs)):
			t.Fatalf("%v after %v", err, got)
		}
	})
}

package train

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
)

// MeasureRetention implements [finetune.Trainer].
func (s *Session) MeasureRetention(ctx context.Context, a finetune.Adapter) (score *finetune.Score, forgot bool, err error) {
	if score, err = s.serve(a).score(ctx, retentionSplit); score == nil {
		return nil, false, err
	}
	first := gate.Answers{Base: rightIn(s.baseRetention), Adapted: rightIn(score)}
	forgot, err = gate.Forgot(first, s.Tolerance, func(questions []int) (again gate.Answers, err error) {
		if again.Adapted, err = s.serve(a).askAgain(ctx, questions); err == nil {
			again.Base, err = s.serve(finetune.Adapter{}).askAgain(ctx, questions)
		}
		return again, err
	})
	return score, forgot, err
}

// rightIn says which of a score's cases were right.
func rightIn(score *finetune.Score) []bool {
	right := slices.Repeat([]bool{true}, score.Total)
	for _, m := range score.Misses {
		right[m.Index] = false
	}
	return right
}

// askAgain asks retention questions one at a time, since a server's answer can depend on what shares its batch.
func (s *student) askAgain(ctx context.Context, questions []int) ([]bool, error) {
	items := make([]item, len(questions))
	for i, at := range questions {
		items[i] = s.splits[retentionSplit][at]
	}
	replies, err := s.replies(ctx, "retention-again", retentionSplit, items, 1)
	right := make([]bool, len(replies))
	for i, reply := range replies {
		right[i] = reply.Why == ""
	}
	return right, err
}

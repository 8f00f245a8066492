package learn

import (
	"context"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
)

// A kind is what learning does differently for cases of text and for coding tasks.
type kind interface {
	// savedCases returns the inputs of the newest saved runs, with the answers that they found.
	savedCases(context.Context) ([]*Case, error)
	// split deals the cases to their parts.
	split(context.Context, []*Case) (gate.Splits[*Case], error)
	// verify returns the first of a case's offered answers that is right, if any.
	verify(ctx context.Context, writer *Change, c *Case, mayJudge bool) (*answer, error)
	// writeGuidance returns each version that is worth trying. untried are training cases that it may run.
	writeGuidance(ctx context.Context, found gathered, untried []*Case) ([]string, error)
	// rows returns what an adapter is trained on to learn some answers.
	rows(context.Context, *curriculum, *Change, []answer) ([]finetune.Row, error)
}

// texts and tasks are the two kinds.
type (
	texts struct{ *Learner }
	tasks struct{ *Learner }
)

func (l *Learner) isCoding() bool { return l.Recipe.Spec.Code() != nil }

func (l *Learner) kind() kind {
	if l.isCoding() {
		return tasks{l}
	}
	return texts{l}
}

package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose/align"
	"github.com/hone/hone/internal/words"
)

// Changes passes a draft that changes at most a percentage of an original's words. A word that
// is replaced, added or removed counts once, and white space not at all.
//
// The original is from. If that is empty it is [hone.Submission.Given]: the check is a
// [hone.SubmissionCheck], and returns an error in a run that was given no draft.
func Changes(percent float64, from string) Check { return changes{percent, from} }

type changes struct {
	percent float64
	from    string
}

func (c changes) Requirement() string {
	return fmt.Sprintf("Change at most %g%% of the original's words.", c.percent)
}

func (c changes) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	return c.CheckSubmission(ctx, hone.Submission{Draft: draft})
}

func (c changes) CheckSubmission(_ context.Context, s hone.Submission) (hone.Verdict, error) {
	before, after := words.Fields(normalize(cmp.Or(c.from, s.Given))), words.Fields(normalize(s.Draft))
	if len(before) == 0 {
		return hone.Verdict{}, errors.New("there is no original to count changes from; " +
			"use `hone edit`, or give --draft or `from`")
	}
	changed := 0
	for _, change := range align.Changes(before, after) {
		changed += max(change.End-change.Start, change.NewEnd-change.NewStart)
	}
	allowed := int(math.Floor(c.percent*float64(len(before))/100 + 1e-9))
	found := fmt.Sprintf("changes %d of %s (%.1f%%)", changed, plural(len(before), "word"),
		100*float64(changed)/float64(len(before)))
	return AtMost(allowed).verdict(changed, found, "put back at least %d as the original has them", ""), nil
}

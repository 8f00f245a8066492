package hone

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hone/hone/internal/meter"
	"github.com/hone/hone/llm"
)

// A CallCheck is a Check of tool calls. A draft that calls tools is put to these
// criteria alone, and a draft in text to all the others.
type CallCheck interface {
	Check
	// CheckCalls is called in place of Check.
	CheckCalls(ctx context.Context, calls []llm.ToolCall, s Submission) (Verdict, error)
}

func (c Criterion) isAboutCalls() bool {
	_, ok := c.Check.(CallCheck)
	return ok
}

// applies reports whether criterion i is about the kind of draft that r has.
func (s standard) applies(i int, r Round) bool {
	return s.rubric[i].isAboutCalls() == (r.ToolCalls != nil)
}

func (l *Loop) validateTools() error {
	if len(l.Tools.Offered) > 0 && !slices.ContainsFunc(l.Rubric, Criterion.isAboutCalls) {
		return errors.New("nothing would check a tool call; add check.ToolCalls to the rubric")
	}
	return nil
}

func (l *Loop) usesTools() bool { return len(l.Tools.Offered)+len(l.ToolTurns) > 0 }

// checkCalls is checkDraft for a draft that calls tools. Its Output lists the calls.
func (r *run) checkCalls(ctx context.Context, p *meter.Phase, round *Round, draft Draft) (err error) {
	round.ToolCalls = *draft.calls
	lines := make([]string, len(round.ToolCalls))
	for i, call := range round.ToolCalls {
		lines[i] = call.String()
	}
	round.Output = strings.Join(lines, "\n")
	if draft.CutOff {
		round.Criteria = append(r.unasked("the draft is incomplete"), *r.incompleteness(round, draft))
		return nil
	}
	if r.meetsRubricQuickly(ctx, draft.Text) {
		round.Remark = draft.Text
	} else if draft.Text != "" {
		round.Removed = []Removal{{Kind: "preamble", Text: draft.Text}}
	}
	round.Criteria, err = r.check(ctx, p, *round)
	return err
}

// meetsRubricQuickly reports whether quick checks are enough to show that a text passes.
func (r *run) meetsRubricQuickly(ctx context.Context, text string) bool {
	return text != "" && !slices.ContainsFunc(r.rubric, func(c Criterion) bool {
		quick, ok := c.Check.(Steerer)
		return !c.isAboutCalls() && (!ok || !passes(ctx, quick, text))
	})
}

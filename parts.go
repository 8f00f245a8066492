package hone

import (
	"context"
	"slices"

	"github.com/hone/hone/llm"
)

// isNarrowed reports whether c is judged on parts of the draft.
func (c Criterion) isNarrowed() bool { return c.Judging != nil && c.Judging.At != nil }

// steer adds what c's check, or its selector, says that it will accept.
func (c Criterion) steer(wanted *llm.Steering) {
	if steerer, ok := c.Check.(Steerer); ok {
		steerer.Steer(wanted)
	} else if c.isNarrowed() {
		c.Judging.At.Steer(wanted)
	}
}

// A partJudge puts each part of a draft to a judge.
type partJudge struct {
	judge Evaluator
	at    Selector
}

// questions returns the criteria as they are put to the judge of one part.
func questions(criteria Rubric) Rubric {
	criteria = slices.Clone(criteria)
	for i, c := range criteria {
		if c.Judging.Question != "" {
			criteria[i].Text = c.Judging.Question
		}
	}
	return criteria
}

// Evaluate gives no verdict on a criterion that was not decided for every part.
func (p partJudge) Evaluate(ctx context.Context, s Submission) ([]Verdict, error) {
	s.Criteria = questions(s.Criteria)
	parts, join, err := p.at.Select(s)
	if err != nil {
		return nil, err
	}
	found := map[string][]Verdict{}
	for _, part := range parts {
		var answers []Verdict
		answers, err = p.judge.Evaluate(ctx, part)
		for _, c := range s.Criteria {
			if v, decided := decidedIn(answers, c.ID); decided {
				found[c.ID] = append(found[c.ID], v)
			}
		}
		if err != nil {
			break
		}
	}
	var verdicts []Verdict
	for _, c := range s.Criteria {
		if len(found[c.ID]) == len(parts) {
			v := join(found[c.ID])
			v.ID = c.ID
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, err
}

// Estimate takes a draft that has no parts, such as one that is yet to be written, for one part.
func (p partJudge) Estimate(s Submission) (total llm.Usage) {
	s.Criteria = questions(s.Criteria)
	parts, _, _ := p.at.Select(s)
	if len(parts) == 0 {
		return p.judge.Estimate(s)
	}
	for _, part := range parts {
		total = total.Add(p.judge.Estimate(part))
	}
	return total
}

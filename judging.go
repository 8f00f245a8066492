package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hone/hone/llm"
)

// Judging says how one criterion without a Check is judged.
type Judging struct {
	// By decides the criterion in place of the loop's Judge.
	By Evaluator
	// Threshold is the probability that passes, for a judge that gives one. Zero means the
	// judge's own.
	Threshold float64
	// Examples show the judge where the line is. The writer never sees them.
	Examples []JudgedExample
	// Claims has the judge look for each sentence's facts and promises in the source.
	Claims bool
	// Source is what claims must rest on. Empty means [Submission.Source].
	Source string
	// Hearsay holds what a party such as a customer wrote. It supports only that they said so, even where the source has it.
	Hearsay []string
	// At, if set, has each of some parts of the draft judged. Question is then put to the judge in
	// place of the criterion's Text, which also says where it applies. check.At sets both.
	At       Selector
	Question string
}

// A Selector picks the parts of a draft that a criterion is about.
type Selector interface {
	// Select returns s once for each part, with that as its draft. join makes one verdict of a
	// Pass or a Fail on each, in the same order.
	Select(s Submission) (parts []Submission, join func([]Verdict) Verdict, err error)
	// Steer says what a draft must be like to have such parts.
	Steer(*llm.Steering)
	// String is the same for selectors that pick the same parts.
	String() string
}

// A JudgedExample is a draft and the verdict that it deserves, which is Pass or Fail.
type JudgedExample struct {
	Draft   string
	Verdict Outcome
	Why     string
}

// validateJudging reports settings that no judge could follow.
func (c Criterion) validateJudging() error {
	j := c.Judging
	undecided := func(e JudgedExample) bool { return e.Verdict != Pass && e.Verdict != Fail }
	switch {
	case j == nil:
		return nil
	case c.Check != nil:
		return fmt.Errorf("the criterion %q has a Check, so no judge sees it; remove its Judging", c.ID)
	case !(j.Threshold >= 0 && j.Threshold <= 1):
		return fmt.Errorf("the threshold of %q must be from 0 to 1", c.ID)
	case c.Scale != nil && (j.Threshold != 0 || j.Claims):
		return fmt.Errorf("the criterion %q has a Scale, so it takes no Threshold or Claims", c.ID)
	case slices.ContainsFunc(j.Examples, undecided):
		return fmt.Errorf("the verdict of each example of %q must be pass or fail", c.ID)
	}
	return nil
}

// A panel is the Evaluator that a loop really asks. It hands each criterion to its own
// judge, or else to the loop's.
type panel struct{ fallback Evaluator }

// An assignment is a judge and the criteria that it decides.
type assignment struct {
	judge    Evaluator
	criteria Rubric
	// at is the name of the criteria's selector, if they have one.
	at string
}

// assign groups the judged criteria by judge, and by the parts that they are about, so that
// each judge is asked once about each text.
func (p panel) assign(criteria Rubric) []assignment {
	var groups []assignment
	for _, c := range criteria.Judged() {
		var own assignment
		if c.Judging != nil {
			own.judge = c.Judging.By
		}
		if c.isNarrowed() {
			own.at = c.Judging.At.String()
		}
		at := slices.IndexFunc(groups, func(a assignment) bool { return sameJudge(a.judge, own.judge) && a.at == own.at })
		if at < 0 {
			at, groups = len(groups), append(groups, own)
		}
		groups[at].criteria = append(groups[at].criteria, c)
	}
	for i := range groups {
		if groups[i].judge == nil {
			groups[i].judge = p.fallback
		}
		if first := groups[i].criteria[0]; first.isNarrowed() && groups[i].judge != nil {
			groups[i].judge = partJudge{groups[i].judge, first.Judging.At}
		}
	}
	return groups
}

// sameJudge is ==, but false for the types on which that would panic.
func sameJudge(a, b Evaluator) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

// Evaluate asks every judge even if one fails, and keeps only the verdicts that each was
// asked for.
func (p panel) Evaluate(ctx context.Context, s Submission) ([]Verdict, error) {
	var verdicts []Verdict
	var failure error
	for _, a := range p.assign(s.Criteria) {
		s.Criteria = a.criteria
		answers, err := a.judge.Evaluate(ctx, s)
		for _, v := range answers {
			if slices.ContainsFunc(a.criteria, func(c Criterion) bool { return c.ID == v.ID }) {
				verdicts = append(verdicts, v)
			}
		}
		if failure = cmp.Or(failure, err); ctx.Err() != nil || errors.Is(err, ErrBudget) {
			break
		}
	}
	return verdicts, failure
}

// Estimate adds up the judges' estimates.
func (p panel) Estimate(s Submission) llm.Usage {
	var total llm.Usage
	for _, a := range p.assign(s.Criteria) {
		s.Criteria = a.criteria
		estimate := a.judge.Estimate(s)
		// Add takes no cost from a usage without calls, and drops it beside an unknown one.
		estimate.Calls, estimate.CostUSD = max(estimate.Calls, 1), new(estimate.Cost())
		total = total.Add(estimate)
	}
	return total
}

// validate reports a criterion that has no judge.
func (p panel) validate(criteria Rubric) error {
	for _, a := range p.assign(criteria) {
		if a.judge == nil {
			return fmt.Errorf("the criterion %q has no Check, so the Loop needs a Judge", a.criteria[0].ID)
		}
	}
	return nil
}

// ownJudges returns the judges that criteria name for themselves.
func (r Rubric) ownJudges() []any {
	var judges []any
	for _, c := range r {
		if c.Judging != nil && c.Judging.By != nil {
			judges = append(judges, c.Judging.By)
		}
	}
	return judges
}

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

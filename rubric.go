package hone

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hone/hone/llm"
)

// A Rubric is the standard that a draft must meet.
type Rubric []Criterion

// A Criterion is one requirement.
type Criterion struct {
	// ID names it in results. It is unique in a rubric.
	ID string
	// Text is the requirement in words, for the writer and the judge.
	Text string
	// Check decides it. If nil, the loop's Judge does.
	Check Check
	// Weight is its share of the score. Zero means 1.
	Weight float64
	// Required criteria must pass whatever the score.
	Required bool
	// Gate, on a criterion with a Check, keeps a draft that fails it from the judge.
	Gate bool
	// Feedback is said to the writer when it fails.
	Feedback string
	// Hidden keeps all but Feedback from the writer.
	Hidden bool
	// Review keeps it from the writer altogether; a failure ends the run.
	Review bool
	// Scale has the judge give a number instead of a verdict.
	Scale *Scale
	// Reference is a known-good answer that only the judge sees.
	Reference string
	// Judging, if set, gives it a judge, a threshold or examples of its own.
	Judging *Judging
}

// A Scale passes a score of at least Min out of Of.
type Scale struct {
	Min, Of float64
}

// A Check decides a criterion in code. An error means that it could not
// decide, which is neither a pass nor a fail.
type Check interface {
	Check(ctx context.Context, draft string) (Verdict, error)
}

// A SubmissionCheck is a Check that needs more than the draft, such as the task
// or the context. A Loop calls CheckSubmission in place of Check.
type SubmissionCheck interface {
	Check
	CheckSubmission(ctx context.Context, s Submission) (Verdict, error)
}

// A Steerer is a quick Check that can say in advance what it will accept.
type Steerer interface {
	Check
	Steer(*llm.Steering)
}

// Func returns a criterion that fails when test returns an error. The
// error's text is the feedback.
func Func(id, text string, test func(draft string) error) Criterion {
	return Criterion{ID: id, Text: text, Check: funcCheck(test)}
}

type funcCheck func(string) error

func (f funcCheck) Check(_ context.Context, draft string) (Verdict, error) {
	if problem := f(draft); problem != nil {
		return Verdict{Outcome: Fail, Reason: problem.Error()}, nil //nolint:nilerr // the error is the feedback
	}
	return Verdict{Outcome: Pass}, nil
}

// An Evaluator decides the criteria that have no Check.
type Evaluator interface {
	// Evaluate returns a verdict, by ID, for each criterion it could decide.
	// The error says why any are missing.
	Evaluate(ctx context.Context, s Submission) ([]Verdict, error)
	// Estimate says what Evaluate would spend, so that it can be held back.
	Estimate(s Submission) llm.Usage
}

// Worth returns the weight that c counts with.
func (c Criterion) Worth() float64 {
	if c.Weight == 0 {
		return 1
	}
	return c.Weight
}

// Judged returns the criteria that have no Check.
func (r Rubric) Judged() Rubric {
	var judged Rubric
	for _, c := range r {
		if c.Check == nil {
			judged = append(judged, c)
		}
	}
	return judged
}

func (r Rubric) validate() error {
	if len(r) == 0 {
		return errors.New("the rubric is empty; give at least one criterion")
	}
	seen := map[string]bool{completeID: true}
	for _, c := range r {
		switch {
		case c.ID == "":
			return fmt.Errorf("the criterion %q needs an ID", c.Text)
		case seen[c.ID]:
			return fmt.Errorf("the id %q is taken; choose another", c.ID)
		case !(c.Weight >= 0) || math.IsInf(c.Weight, 0):
			return fmt.Errorf("the weight of %q must be a positive number", c.ID)
		case c.Check == nil && c.Text == "":
			return fmt.Errorf("the criterion %q needs a Text or a Check", c.ID)
		}
		if err := c.validateJudging(); err != nil {
			return err
		}
		seen[c.ID] = true
	}
	return nil
}

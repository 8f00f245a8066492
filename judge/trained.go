package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// Trained asks a model that `hone calibrate --tune --adapter` has taught to decide some criteria in one token.
// It goes by no criterion's Threshold or Examples, which were chosen for another judge.
type Trained struct {
	Model llm.Model
	// Thresholds are the probabilities of Yes that pass, by the criterion's ID. The default is 0.5.
	Thresholds map[string]float64
}

const trainedMark = " (trained)"

// Info describes the model.
func (j Trained) Info() llm.Info { return j.Model.Info() }

// TrainedRequest returns what a [Trained] judge is asked, and so what it must be trained on.
// The criterion comes last, so that a server reads the draft only once.
func TrainedRequest(s hone.Submission, c hone.Criterion) llm.Request {
	var asked strings.Builder
	writeContext(&asked, s)
	if task := strings.TrimSpace(s.Task); task != "" {
		fmt.Fprintf(&asked, "Task: %s\n", textio.QuoteJSON(task))
	}
	req := oneTokenRequest("Answer Yes or No.")
	req.Messages = []llm.Message{{Role: llm.User, Content: asked.String() + yesNoQuestion(strings.TrimSpace(s.Draft), c)}}
	return req
}

// Estimate returns what the calls are likely to take.
func (j Trained) Estimate(s hone.Submission) (total llm.Usage) {
	for _, c := range s.Criteria {
		total = total.Add(estimate(j.Model, 1, TrainedRequest(s, c)))
	}
	return total
}

// Evaluate stops at the first criterion that gets no usable answer.
func (j Trained) Evaluate(ctx context.Context, s hone.Submission) (verdicts []hone.Verdict, err error) {
	if hone.Attached(s.Context) != nil || len(s.Evidence) > 0 {
		return nil, fmt.Errorf("%s was trained on text alone; give it an `escalate` that can read the rest", j.Info().Name)
	}
	for _, c := range s.Criteria {
		asker := YesNo{Model: j.Model, Threshold: cmp.Or(j.Thresholds[c.ID], 0.5)}
		yes, err := asker.ask(ctx, TrainedRequest(s, c))
		if err != nil {
			return verdicts, err
		}
		c.Judging = nil
		v := withFix(asker.verdict(c, yes), c)
		v.Judge = j.Info().Name + trainedMark
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

// A Cascade lets a small judge pass what it is sure of. The large one gets the rest, so every failure has its feedback.
type Cascade struct {
	Small Trained
	Large hone.Evaluator
	// LargeName is given with its verdicts.
	LargeName string
	// Gates has one for each criterion that the small judge knows, by ID.
	Gates map[string]Gate
}

// A Gate says which of a small judge's verdicts on one criterion stand.
type Gate interface {
	// Admits reports whether a verdict on a draft stands without the large judge.
	Admits(draft string, small hone.Verdict) bool
	// Note is told of both verdicts where it did not.
	Note(draft string, small, large hone.Verdict)
}

// Estimate allows for both judges.
func (j *Cascade) Estimate(s hone.Submission) llm.Usage {
	total := j.Large.Estimate(s)
	if s.Criteria = j.known(s); len(s.Criteria) > 0 {
		small := j.Small.Estimate(s)
		small.CostUSD = new(small.Cost())
		total = total.Add(small)
	}
	return total
}

// known leaves out all criteria for a revision of a given text, since the small judge is not shown that.
func (j *Cascade) known(s hone.Submission) hone.Rubric {
	return slices.DeleteFunc(slices.Clone(s.Criteria), func(c hone.Criterion) bool { return j.Gates[c.ID] == nil || original(s) != "" })
}

// Evaluate also sends up what the small judge could not answer.
func (j *Cascade) Evaluate(ctx context.Context, s hone.Submission) (verdicts []hone.Verdict, err error) {
	all := s.Criteria
	s.Criteria = j.known(s)
	opinions, err := j.Small.Evaluate(ctx, s)
	if ctx.Err() != nil || errors.Is(err, hone.ErrBudget) {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	doubted := map[string]hone.Verdict{}
	s.Criteria = slices.Clone(all)
	for _, v := range opinions {
		if !j.Gates[v.ID].Admits(s.Draft, v) {
			doubted[v.ID] = v
			continue
		}
		verdicts = append(verdicts, v)
		s.Criteria = slices.DeleteFunc(s.Criteria, func(c hone.Criterion) bool { return c.ID == v.ID })
	}
	if len(s.Criteria) == 0 {
		return verdicts, nil
	}
	answers, err := j.Large.Evaluate(ctx, s)
	for _, v := range answers {
		if small, has := doubted[v.ID]; has {
			j.Gates[v.ID].Note(s.Draft, small, v)
		}
		v.Judge = j.LargeName
		verdicts = append(verdicts, v)
	}
	return verdicts, err
}

package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/jsontext"
	"github.com/hone/hone/llm"
)

// DefaultThreshold is the Threshold of a [YesNo] that sets none.
const DefaultThreshold = 0.5

// YesNo asks about one criterion a call and reads the probability of Yes. It
// suits small models, and needs a server that gives token probabilities.
type YesNo struct {
	Model llm.Model
	// Threshold is the probability of Yes that passes.
	Threshold float64
}

// Info describes the model.
func (j YesNo) Info() llm.Info { return j.Model.Info() }

// Estimate returns what the calls are likely to take.
func (j YesNo) Estimate(s hone.Submission) llm.Usage {
	requests := make([]llm.Request, len(s.Criteria))
	for i, c := range s.Criteria {
		requests[i] = yesNoRequest(s, c)
	}
	return estimate(j.Model, 1, requests...)
}

// Evaluate stops at the first criterion that gets no usable answer.
func (j YesNo) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	var verdicts []hone.Verdict
	for _, c := range s.Criteria {
		resp, err := hone.Ask(ctx, j.Model, yesNoRequest(s, c))
		if err != nil {
			return verdicts, err
		}
		yes, err := probabilityOfYes(resp)
		if err != nil {
			return verdicts, fmt.Errorf("%s %w; use the judge method `reasoned`", j.Info().Name, err)
		}
		verdicts = append(verdicts, withFix(j.verdict(c, yes), c))
	}
	return verdicts, nil
}

// verdict reads a scale as Yes for full marks and No for none, so that the
// expected score is the probability of Yes times the scale.
func (j YesNo) verdict(c hone.Criterion, yes float64) hone.Verdict {
	v := hone.Verdict{ID: c.ID, Outcome: hone.Pass, Confidence: new(math.Floor(yes*1e4) / 1e4)}
	if c.Scale != nil {
		return scored(v, *c.Scale, math.Floor(yes*c.Scale.Of*10)/10)
	}
	v.Reason = "met"
	if threshold := cmp.Or(j.Threshold, DefaultThreshold); *v.Confidence < threshold {
		v.Outcome, v.Reason, v.Nearness = hone.Fail, "not met", yes/threshold
	}
	return v
}

func probabilityOfYes(resp llm.Response) (float64, error) {
	if len(resp.TopTokens) == 0 {
		return 0, errors.New("gave no token probabilities")
	}
	var yes, no float64
	for token, p := range resp.TopTokens {
		switch strings.ToLower(strings.TrimSpace(token)) {
		case "yes":
			yes += p
		case "no":
			no += p
		}
	}
	// A model that wants to say something else, such as <think>, has not answered.
	if yes+no < 0.5 {
		return 0, fmt.Errorf("began its answer with %q and not with Yes or No", resp.Text)
	}
	return yes / (yes + no), nil
}

// workedExamples is the start of every request, which servers cache.
var workedExamples = sync.OnceValue(func() llm.Request {
	var file struct {
		System   string
		Examples []struct{ Task, Draft, Criterion, Answer string }
	}
	if err := json.Unmarshal([]byte(prompt("yesno.json")), &file); err != nil {
		panic(err) // embedded at build time
	}
	req := llm.Request{System: file.System, MaxTokens: 1, TopTokens: 20, Temperature: new(0.0)}
	for _, e := range file.Examples {
		question := yesNoQuestion(hone.Submission{Task: e.Task, Draft: e.Draft}, hone.Criterion{Text: e.Criterion})
		req.Messages = append(req.Messages, llm.Message{Role: llm.User, Content: question}, llm.Message{Role: llm.Assistant, Content: e.Answer})
	}
	return req
})

func yesNoRequest(s hone.Submission, c hone.Criterion) llm.Request {
	req := workedExamples()
	req.Messages = append(slices.Clip(req.Messages), llm.Message{Role: llm.User, Content: yesNoQuestion(s, c)})
	return req
}

// yesNoQuestion fences each text as a JSON string, which it cannot end. The
// criterion comes last, so that the server reads the draft only once.
func yesNoQuestion(s hone.Submission, c hone.Criterion) string {
	var q strings.Builder
	for _, d := range s.Context {
		fmt.Fprintf(&q, "Background: %s\n", jsontext.Quote(strings.TrimSpace(d.Text)))
	}
	if s.Task != "" {
		fmt.Fprintf(&q, "The writer was told: %s\n", jsontext.Quote(strings.TrimSpace(s.Task)))
	}
	fmt.Fprintf(&q, "The writer's text: %s\n", jsontext.Quote(s.Draft))
	if c.Reference != "" {
		fmt.Fprintf(&q, "A known-good answer: %s\n", jsontext.Quote(c.Reference))
	}
	fmt.Fprintf(&q, "Requirement: %s\nDoes the writer's text meet the requirement?", c.Text)
	return q.String()
}

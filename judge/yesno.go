package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// YesNo asks about one criterion a call and reads the probability of Yes. It
// suits small models, and needs a server that gives token probabilities.
type YesNo struct {
	Model llm.Model
	// Threshold is the probability of Yes that passes. Zero means 0.5, or 0.8
	// for a small model, which leans to Yes.
	Threshold float64
}

// Info describes the model.
func (j YesNo) Info() llm.Info { return j.Model.Info() }

// Estimate returns what the calls are likely to take.
func (j YesNo) Estimate(s hone.Submission) llm.Usage {
	plain, aboutClaims := splitCriteria(s.Criteria)
	total := estimateClaimByClaim(j.Model, s, aboutClaims, j.sieve(), j.claimRequest)
	for _, c := range plain {
		total = total.Add(estimate(j.Model, 1, j.request(s, c)))
	}
	return total
}

// Evaluate stops at the first criterion that gets no usable answer.
func (j YesNo) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	plain, aboutClaims := splitCriteria(s.Criteria)
	var verdicts []hone.Verdict
	for _, c := range plain {
		yes, err := j.ask(ctx, j.request(s, c))
		if err != nil {
			return verdicts, err
		}
		verdicts = append(verdicts, withFix(j.verdict(c, yes), c))
	}
	more, err := evaluateClaims(ctx, s, aboutClaims, j.sieve(), j.findSupport)
	return append(verdicts, more...), err
}

// ask returns the probability that the answer to req is Yes.
func (j YesNo) ask(ctx context.Context, req llm.Request) (float64, error) {
	resp, err := hone.Ask(ctx, j.Model, req)
	if err != nil {
		return 0, err
	}
	yes, err := probabilityOfYes(resp)
	if err != nil {
		return 0, unusable{fmt.Errorf("%s %w; use the judge method `reasoned`", j.Info().Name, err)}
	}
	return yes, nil
}

// verdict reads a scale as Yes for full marks and No for none, so that the
// expected score is the probability of Yes times the scale.
func (j YesNo) verdict(c hone.Criterion, yes float64) hone.Verdict {
	v := hone.Verdict{ID: c.ID, Outcome: hone.Pass, Confidence: new(math.Floor(yes*1e4) / 1e4)}
	if c.Scale != nil {
		return scored(v, *c.Scale, math.Floor(yes*c.Scale.Of*10)/10)
	}
	v.Reason = "met"
	if threshold := cmp.Or(judgingOf(c).Threshold, j.threshold()); *v.Confidence < threshold {
		v.Outcome, v.Reason, v.Nearness = hone.Fail, "not met", yes/threshold
	}
	return v
}

func (j YesNo) threshold() float64 {
	if j.Info().Small {
		return cmp.Or(j.Threshold, 0.8)
	}
	return cmp.Or(j.Threshold, 0.5)
}

func probabilityOfYes(resp llm.Response) (float64, error) { return probabilityOf(resp, "Yes", "No") }

// probabilityOf returns that of one answer against the only other.
func probabilityOf(resp llm.Response, answer, other string) (float64, error) {
	if len(resp.TopTokens) == 0 {
		return 0, errors.New("gave no token probabilities")
	}
	var ours, theirs float64
	for token, p := range resp.TopTokens {
		if token = strings.TrimSpace(token); strings.EqualFold(token, answer) {
			ours += p
		} else if strings.EqualFold(token, other) {
			theirs += p
		}
	}
	// A model that wants to say something else, such as <think>, has not answered.
	if ours+theirs < 0.5 {
		return 0, fmt.Errorf("began its answer with %q and not with %s or %s", resp.Text, answer, other)
	}
	return ours / (ours + theirs), nil
}

// workedExamples is the start of every request, which servers cache.
var workedExamples = sync.OnceValue(func() llm.Request {
	var file struct {
		System   string
		Examples []struct{ Draft, Criterion, Answer string }
	}
	decodePrompt("yesno.json", &file)
	req := oneTokenRequest(file.System)
	for _, e := range file.Examples {
		req.Messages = append(req.Messages, exchange(yesNoQuestion(e.Draft, hone.Criterion{Text: e.Criterion}), e.Answer)...)
	}
	req.Preamble = len(req.Messages)
	return req
})

// oneTokenRequest asks for the probabilities of a reply's first token.
func oneTokenRequest(system string) llm.Request {
	return llm.Request{System: system, MaxTokens: 1, TopTokens: 20, Temperature: new(0.0)}
}

func exchange(asked, answer string) []llm.Message {
	return []llm.Message{{Role: llm.User, Content: asked}, {Role: llm.Assistant, Content: answer}}
}

// request gives the task a turn of its own. Beside the draft, a small
// model credits the draft with what only the task says.
func (j YesNo) request(s hone.Submission, c hone.Criterion) llm.Request {
	var background strings.Builder
	writeContext(&background, s)
	if given := original(s); given != "" {
		fmt.Fprintf(&background, "The original, which the next text revises: %s\n", textio.QuoteJSON(given))
	}
	room := claimView.within(j.Info()).whole
	for _, d := range s.Evidence {
		if room -= len(d.Text); room < 0 {
			break
		}
		fmt.Fprintf(&background, "%s: %s\n", d.Name, textio.QuoteJSON(strings.TrimSpace(d.Text)))
	}
	task := cmp.Or(strings.TrimSpace(s.Task), "Write a text.")
	fmt.Fprintf(&background, "The next text was written for this task, which is not part of it: %s",
		textio.QuoteJSON(task))
	req := workedExamples()
	req.Messages = slices.Concat(req.Messages, exchange(background.String(), "I will judge only the text."))
	req.Messages[req.Preamble].Parts = hone.Attached(s.Context)
	for _, e := range judgingOf(c).Examples {
		req.Messages = append(req.Messages, exchange(yesNoQuestion(e.Draft, c), answerTo(e))...)
	}
	req.Messages = append(req.Messages, llm.Message{Role: llm.User, Content: yesNoQuestion(s.Draft, c)})
	return req
}

// writeContext gives each document a line of a one-token request.
func writeContext(p *strings.Builder, s hone.Submission) {
	for _, d := range s.Context {
		fmt.Fprintf(p, "Background: %s\n", textio.QuoteJSON(strings.TrimSpace(d.Text)))
	}
}

// answerTo puts the reason last, so that the model learns to begin with Yes or No.
func answerTo(e hone.JudgedExample) string {
	answer := "No"
	if e.Verdict == hone.Pass {
		answer = "Yes"
	}
	if e.Why == "" {
		return answer
	}
	return answer + ". " + oneLine(e.Why)
}

// yesNoQuestion fences the draft as a JSON string, which it cannot end. The
// criterion comes after it, so that the server reads the draft only once.
func yesNoQuestion(draft string, c hone.Criterion) string {
	reference := ""
	if c.Reference != "" {
		reference = "A known-good answer: " + textio.QuoteJSON(c.Reference) + "\n"
	}
	return fmt.Sprintf("Text: %s\n%sRequirement: %s\nDoes the text meet the requirement?",
		textio.QuoteJSON(draft), reference, c.Text)
}

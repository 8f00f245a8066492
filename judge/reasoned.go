package judge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// Reasoned judges all criteria in one call, with a quote, a reason and a fix
// for each. Small models pass nearly everything this way; give them [YesNo].
type Reasoned struct {
	Model llm.Model
}

// Info describes the model.
func (j Reasoned) Info() llm.Info { return j.Model.Info() }

// Estimate returns what one call is likely to take.
func (j Reasoned) Estimate(s hone.Submission) llm.Usage {
	const tokensPerVerdict = 90
	return estimate(j.Model, tokensPerVerdict*len(s.Criteria), reasonedRequest(s, ""))
}

// Evaluate asks up to three times, each time only for what is still missing.
func (j Reasoned) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	const tries = 3
	var verdicts []hone.Verdict
	var problem, reminder string
	room := j.Info().Room
	for try := 1; try <= tries; try++ {
		req := reasonedRequest(s, reminder)
		req.MaxTokens = room
		resp, err := hone.Ask(ctx, j.Model, req)
		if err != nil {
			return verdicts, err
		}
		switch resp.Finish {
		case llm.Refused:
			return verdicts, fmt.Errorf("%s refused to judge the draft; use another judge", j.Info().Name)
		case llm.CutOff:
			problem, room = "it was cut off at the token cap", 2*room
		case llm.Complete:
			var read []hone.Verdict
			read, problem = readVerdicts(resp, s)
			verdicts = append(verdicts, read...)
			s.Criteria = slices.DeleteFunc(slices.Clone(s.Criteria), func(c hone.Criterion) bool {
				return slices.ContainsFunc(read, func(v hone.Verdict) bool { return v.ID == c.ID })
			})
		}
		if len(s.Criteria) == 0 {
			return verdicts, nil
		}
		reminder = fmt.Sprintf("\n\nReply %d could not be used: %s. Answer again in your own words, briefly, with only the JSON object.", try, problem)
	}
	return verdicts, fmt.Errorf("%s gave no usable verdict in %d tries (%s); use a stronger judge or raise its max_tokens", j.Info().Name, tries, problem)
}

// reasonedRequest puts the draft last, after the part that providers cache.
// The format is in the prompt too, for servers that ignore a schema.
func reasonedRequest(s hone.Submission, reminder string) llm.Request {
	var p strings.Builder
	for _, d := range s.Context {
		fmt.Fprintf(&p, "Context from %s:\n%s\n\n", d.Name, fence("context", d.Text))
	}
	if s.Task != "" {
		fmt.Fprintf(&p, "The writer's task:\n%s\n\n", fence("task", s.Task))
	}
	p.WriteString("Criteria:\n")
	var shapes []string
	for _, c := range s.Criteria {
		fmt.Fprintf(&p, "- %s: %s\n", c.ID, c.Text)
		answer := `"verdict": <"pass" or "fail">`
		if c.Scale != nil {
			answer = fmt.Sprintf(`"score": <0 to %g>`, c.Scale.Of)
			fmt.Fprintf(&p, "  Score it from 0 (not at all) to %g (flawless).\n", c.Scale.Of)
		}
		if c.Reference != "" {
			fmt.Fprintf(&p, "  A known-good answer, which your reason and fix must not give away:\n%s\n", fence("reference", c.Reference))
		}
		shapes = append(shapes, fmt.Sprintf(`%s: {"quote": "…", "reason": "…", %s, "fix": "…"}`, textio.QuoteJSON(c.ID), answer))
	}
	fmt.Fprintf(&p, "\nFormat: {%s}\n\n", strings.Join(shapes, ", "))
	stable := p.Len()
	fmt.Fprintf(&p, "The draft:\n%s%s", fence("draft", s.Draft), reminder)
	return llm.Request{
		System:      prompt("reasoned.txt"),
		Messages:    []llm.Message{{Role: llm.User, Content: p.String(), Stable: stable}},
		Temperature: new(0.0),
		Steering:    llm.Steering{JSON: true, Schema: schema(s.Criteria)},
	}
}

// schema is written as text because its order matters: a model that gives
// its reason first decides better.
func schema(criteria hone.Rubric) json.RawMessage {
	const object = `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`
	var properties, ids []string
	for _, c := range criteria {
		name, kind := "verdict", `{"type":"string","enum":["pass","fail"]}`
		if c.Scale != nil {
			name, kind = "score", `{"type":"number"}`
		}
		fields := fmt.Sprintf(`"quote":{"type":"string"},"reason":{"type":"string"},%q:%s,"fix":{"type":"string"}`, name, kind)
		properties = append(properties, textio.QuoteJSON(c.ID)+":"+fmt.Sprintf(object, fields, fmt.Sprintf(`"quote","reason",%q,"fix"`, name)))
		ids = append(ids, textio.QuoteJSON(c.ID))
	}
	return fmt.Appendf(nil, object, strings.Join(properties, ","), strings.Join(ids, ","))
}

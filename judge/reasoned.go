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

// Reasoned judges all plain criteria in one call, with a quote, a reason and a fix for each.
// For claims it must quote the source.
// Small models pass nearly everything this way; give them [YesNo].
type Reasoned struct {
	Model llm.Model
}

// Info describes the model.
func (j Reasoned) Info() llm.Info { return j.Model.Info() }

// Estimate returns what the calls are likely to take.
func (j Reasoned) Estimate(s hone.Submission) llm.Usage {
	const tokensPerVerdict = 90
	var total llm.Usage
	plain, aboutClaims := splitCriteria(s.Criteria)
	if s.Criteria = plain; len(plain) > 0 {
		total = estimate(j.Model, tokensPerVerdict*len(plain), reasonedRequest(s, ""))
	}
	for _, c := range aboutClaims {
		total = total.Add(j.estimateClaims(s, c))
	}
	return total
}

// Evaluate decides the plain criteria, and then those about claims.
func (j Reasoned) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	plain, aboutClaims := splitCriteria(s.Criteria)
	verdicts, err := j.evaluatePlain(ctx, s, plain)
	if err != nil {
		return verdicts, err
	}
	more, err := evaluateClaims(ctx, s, aboutClaims, j.findSupport)
	return append(verdicts, more...), err
}

// evaluatePlain asks each time only for what is still missing.
func (j Reasoned) evaluatePlain(ctx context.Context, s hone.Submission, criteria hone.Rubric) ([]hone.Verdict, error) {
	if s.Criteria = criteria; len(criteria) == 0 {
		return nil, nil
	}
	var verdicts []hone.Verdict
	request := func(reminder string) llm.Request { return reasonedRequest(s, reminder) }
	err := j.askUntilUsable(ctx, request, func(resp llm.Response) string {
		read, problem := readVerdicts(resp, s)
		verdicts = append(verdicts, read...)
		s.Criteria = slices.DeleteFunc(slices.Clone(s.Criteria), func(c hone.Criterion) bool {
			return slices.ContainsFunc(read, func(v hone.Verdict) bool { return v.ID == c.ID })
		})
		return problem
	})
	return verdicts, err
}

// An unusableError says that a judge replied, but never as it was asked to.
type unusableError struct{ error }

// askUntilUsable asks up to three times. read returns what is wrong with a reply, if anything.
func (j Reasoned) askUntilUsable(
	ctx context.Context, request func(reminder string) llm.Request, read func(llm.Response) string,
) error {
	const tries = 3
	var problem, reminder string
	room := j.Info().Room
	for try := 1; try <= tries; try++ {
		req := request(reminder)
		req.MaxTokens = room
		resp, err := hone.Ask(ctx, j.Model, req)
		if err != nil {
			return err
		}
		switch resp.Finish {
		case llm.Refused:
			return fmt.Errorf("%s refused to judge the draft; use another judge", j.Info().Name)
		case llm.CutOff:
			problem, room = "it was cut off at the token cap", 2*room
		case llm.Complete:
			if problem = read(resp); problem == "" {
				return nil
			}
		}
		reminder = fmt.Sprintf("\n\nReply %d could not be used: %s. "+
			"Answer again in your own words, briefly, with only the JSON object.", try, problem)
	}
	return unusableError{fmt.Errorf("%s gave no usable verdict in %d tries (%s); "+
		"use a stronger judge or raise its max_tokens",
		j.Info().Name, tries, problem)}
}

// reasonedRequest puts the draft last, after the part that providers cache.
// The format is in the prompt too, for servers that ignore a schema.
func reasonedRequest(s hone.Submission, reminder string) llm.Request {
	var p strings.Builder
	for _, d := range s.Context {
		if d.Attachment == nil {
			fmt.Fprintf(&p, "Context from %s:\n%s\n\n", d.Name, fence("context", d.Text))
		}
	}
	if s.Task != "" {
		fmt.Fprintf(&p, "The writer's task:\n%s\n\n", fence("task", s.Task))
	}
	if given := original(s); given != "" {
		fmt.Fprintf(&p, "The original that the writer revised. It is not the draft:\n%s\n\n", fence("original", given))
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
			fmt.Fprintf(&p, "  A known-good answer, which your reason and fix must not give away:\n%s\n",
				fence("reference", c.Reference))
		}
		if examples := judgingOf(c).Examples; len(examples) > 0 {
			p.WriteString("  Other drafts, and how they were judged on this:\n")
			writeExamples(&p, examples)
		}
		shapes = append(shapes, fmt.Sprintf(`%s: {"quote": "…", "reason": "…", %s, "fix": "…"}`,
			textio.QuoteJSON(c.ID), answer))
	}
	fmt.Fprintf(&p, "\nFormat: {%s}\n\n", strings.Join(shapes, ", "))
	stable := p.Len()
	fmt.Fprintf(&p, "The draft:\n%s%s", fence("draft", s.Draft), reminder)
	return llm.Request{
		System:      prompt("reasoned.txt"),
		Messages:    []llm.Message{{Role: llm.User, Content: p.String(), Stable: stable, Parts: hone.Attached(s.Context)}},
		Temperature: new(0.0),
		Steering:    llm.Steering{JSON: true, Schema: schema(s.Criteria)},
	}
}

func writeExamples(p *strings.Builder, examples []hone.JudgedExample) {
	for _, e := range examples {
		fmt.Fprintf(p, "  %s: %s", e.Verdict, textio.QuoteJSON(e.Draft))
		if e.Why != "" {
			fmt.Fprintf(p, " (%s)", oneLine(e.Why))
		}
		p.WriteString("\n")
	}
}

// objectSchema takes an object's properties, and the names of the required ones.
const objectSchema = `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`

// schema is written as text because its order matters: a model that gives
// its reason first decides better.
func schema(criteria hone.Rubric) json.RawMessage {
	var properties, ids []string
	for _, c := range criteria {
		name, kind := "verdict", `{"type":"string","enum":["pass","fail"]}`
		if c.Scale != nil {
			name, kind = "score", `{"type":"number"}`
		}
		fields := fmt.Sprintf(`"quote":{"type":"string"},"reason":{"type":"string"},`+
			`%q:%s,"fix":{"type":"string"}`, name, kind)
		required := fmt.Sprintf(`"quote","reason",%q,"fix"`, name)
		properties = append(properties, textio.QuoteJSON(c.ID)+":"+fmt.Sprintf(objectSchema, fields, required))
		ids = append(ids, textio.QuoteJSON(c.ID))
	}
	return fmt.Appendf(nil, objectSchema, strings.Join(properties, ","), strings.Join(ids, ","))
}

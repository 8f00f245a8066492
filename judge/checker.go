package judge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// Checker asks a model that was trained to check claims, such as Bespoke-MiniCheck, in the
// form that it was trained on. It decides only the criteria that [Claims] returns.
type Checker struct {
	Model llm.Model
	// Threshold is the probability of Yes that passes, where the server gives one. Zero means 0.5.
	Threshold float64
}

// Info describes the model.
func (j Checker) Info() llm.Info { return j.Model.Info() }

// Estimate returns what the calls are likely to take.
func (j Checker) Estimate(s hone.Submission) llm.Usage {
	_, aboutClaims := splitCriteria(s.Criteria)
	return estimateClaimByClaim(j.Model, s, aboutClaims, isPlainCourtesy, j.request)
}

// Evaluate asks about each sentence that may hold a claim.
func (j Checker) Evaluate(ctx context.Context, s hone.Submission) ([]hone.Verdict, error) {
	plain, aboutClaims := splitCriteria(s.Criteria)
	verdicts, err := evaluateClaims(ctx, s, aboutClaims, isPlainCourtesy, j.findSupport)
	if err == nil && len(plain) > 0 {
		err = fmt.Errorf("%s only checks claims, so %s needs another judge", j.Info().Name, plain[0].ID)
	}
	return verdicts, err
}

func (j Checker) findSupport(ctx context.Context, g grounding) ([]finding, error) {
	threshold := cmp.Or(judgingOf(g.criterion).Threshold, j.Threshold, 0.5)
	var findings []finding
	for _, claim := range g.claims {
		resp, err := hone.Ask(ctx, j.Model, j.request(g, claim))
		if err != nil {
			return nil, err
		}
		said := words.Folded(resp.Text)
		switch yes, err := probabilityOfYes(resp); {
		case err == nil:
			findings = append(findings, weigh(yes, threshold))
		case len(said) == 1 && (said[0] == "yes" || said[0] == "no"):
			findings = append(findings, finding{supported: said[0] == "yes"})
		default:
			return nil, fmt.Errorf("%s answered %.60q and not Yes or No; use a trained checker, or another `method`",
				j.Info().Name, resp.Text)
		}
	}
	return findings, nil
}

// request has no system prompt, since the checker's own template brings one.
func (j Checker) request(g grounding, claim string) llm.Request {
	document := "Document: " + g.source.excerpt([]string{claim}, claimView.within(j.Info())) + "\n"
	asked := document + "Claim: " + oneLine(claim)
	return llm.Request{
		Messages:    []llm.Message{{Role: llm.User, Content: asked, Stable: len(document), Parts: g.attached}},
		MaxTokens:   4,
		TopTokens:   20,
		Temperature: new(0.0),
	}
}

package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

const (
	// wholeSourceBytes is the longest source that is shown whole with each claim. It leaves
	// room in a context of 4,096 tokens. Of a longer one, excerptBytes are shown.
	wholeSourceBytes = 9000
	excerptBytes     = 3000

	// claimThreshold is the probability of support that passes.
	claimThreshold = 0.5
	// noveltyWeight is how far a sentence of only new words lowers the log odds of support.
	noveltyWeight = 4
)

// findSupport asks about each claim after the source, which the server then reads only once.
func (j YesNo) findSupport(ctx context.Context, g grounding) ([]finding, error) {
	threshold := cmp.Or(judgingOf(g.criterion).Threshold, claimThreshold)
	var findings []finding
	for _, claim := range g.claims {
		yes, err := j.ask(ctx, claimRequest(g, claim))
		if err != nil {
			return nil, err
		}
		findings = append(findings, weigh(discount(yes, g.source.novelty(claim)), threshold))
	}
	return findings, nil
}

// discount lowers the probability of support for a sentence with words that the source lacks.
// A small model overlooks what a sentence adds; one that is sure is hardly moved.
func discount(yes, novelty float64) float64 {
	kept := yes * math.Exp(-noveltyWeight*novelty)
	return kept / (kept + 1 - yes)
}

// workedClaims is the start of every request about a claim, which servers cache.
var workedClaims = sync.OnceValue(func() llm.Request {
	var file struct {
		System, Source string
		Examples       []struct{ Sentence, Answer string }
	}
	if err := json.Unmarshal([]byte(prompt("claims.json")), &file); err != nil {
		panic(err) // embedded at build time
	}
	req := llm.Request{System: file.System, MaxTokens: 1, TopTokens: 20, Temperature: new(0.0)}
	req.Messages = sourceTurn(file.Source)
	for _, e := range file.Examples {
		req.Messages = append(req.Messages, exchange(claimQuestion(e.Sentence), e.Answer)...)
	}
	return req
})

func claimRequest(g grounding, claim string) llm.Request {
	req := workedClaims()
	req.Messages = slices.Concat(req.Messages, sourceTurn(g.source.excerpt([]string{claim}, wholeSourceBytes, excerptBytes)))
	for _, e := range judgingOf(g.criterion).Examples {
		req.Messages = append(req.Messages, exchange(claimQuestion(e.Draft), answerTo(e))...)
	}
	req.Messages = append(req.Messages, llm.Message{Role: llm.User, Content: claimQuestion(claim)})
	return req
}

func sourceTurn(text string) []llm.Message {
	return exchange("Source: "+textio.QuoteJSON(text), "I will use only this source.")
}

func claimQuestion(sentence string) string {
	return fmt.Sprintf("Sentence: %s\nIs it supported?", textio.QuoteJSON(oneLine(sentence)))
}

// estimateClaimByClaim prices one request for each claim. Before there is a draft it allows
// for a short one, since each sentence costs a reading of the source.
func estimateClaimByClaim(model llm.Model, s hone.Submission, criteria hone.Rubric, request func(grounding, string) llm.Request) llm.Usage {
	const fewestClaims, bytesPerClaim = 3, 100
	var total llm.Usage
	for _, c := range criteria {
		g := newGrounding(s, c)
		claims := g.claims[:min(len(g.claims), mostClaims)]
		for len(claims) < min(mostClaims, fewestClaims+len(s.Draft)/bytesPerClaim) {
			claims = append(claims, "")
		}
		for _, claim := range claims {
			total = total.Add(estimate(model, 1, request(g, claim)))
		}
	}
	return total
}

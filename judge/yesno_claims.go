package judge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// courtesyThreshold is high, because a claim that is taken for a courtesy is never checked.
const courtesyThreshold = 0.9

// findSupport asks about each claim after the source, which the server then reads only once.
// Models tend to say No to a courtesy, so those that fail get a second question.
func (j YesNo) findSupport(ctx context.Context, g grounding) ([]finding, error) {
	threshold := cmp.Or(judgingOf(g.criterion).Threshold, j.claimThreshold())
	findings := make([]finding, len(g.claims))
	for i, claim := range g.claims {
		yes, err := j.ask(ctx, j.claimRequest(g, claim))
		if err != nil {
			return nil, err
		}
		if j.overlooksDetails() && g.attached == nil {
			yes = discount(yes, g.source, claim)
		}
		findings[i] = weigh(yes, threshold)
	}
	for i, claim := range g.claims {
		if findings[i].supported || j.overlooksDetails() && !mayBeCourtesy(claim, g.source) {
			continue
		}
		clauses := []string{claim}
		if j.overlooksDetails() {
			clauses = unsettledClauses(claim, g.source)
		}
		courteous, err := j.isOnlyCourtesy(ctx, clauses)
		if err != nil {
			return nil, err
		}
		if courteous {
			findings[i] = finding{supported: true}
		}
	}
	return findings, nil
}

// sieve spares a small judge the plainest courtesies. Any other reads every sentence.
func (j YesNo) sieve() sieve {
	if j.overlooksDetails() {
		return isPlainCourtesy
	}
	return nil
}

// isOnlyCourtesy asks about each clause alone, so that a promise cannot hide behind thanks.
func (j YesNo) isOnlyCourtesy(ctx context.Context, clauses []string) (bool, error) {
	for _, clause := range clauses {
		req, asked := workedCourtesies, courtesyQuestion(clause)
		if strings.ContainsAny(clause, "?？؟") { // An offer often has the form of a question.
			req, asked = workedQuestions, offerQuestion(clause)
		}
		req.Messages = append(slices.Clip(req.Messages), llm.Message{Role: llm.User, Content: asked})
		if yes, err := j.ask(ctx, req); err != nil || yes < courtesyThreshold {
			return false, err
		}
	}
	return true, nil
}

// overlooksDetails reports whether the model is of a size that says Yes to a sentence which
// is mostly supported.
func (j YesNo) overlooksDetails() bool { return small.Is(j.Info()) }

func (j YesNo) claimThreshold() float64 {
	if j.overlooksDetails() {
		return cmp.Or(j.Threshold, 0.8)
	}
	return cmp.Or(j.Threshold, 0.5)
}

// discount lowers the odds of support for wording that the source lacks. The weights were
// chosen on the tuning half of bench/grounding/support.jsonl.
func discount(yes float64, src *source, claim string) float64 {
	const shareWeight, pairWeight, mostPairs = 5, 1.5, 2
	share, pairs := src.novelty(claim)
	kept := yes * math.Exp(-shareWeight*share-pairWeight*float64(min(pairs, mostPairs)))
	return kept / (kept + 1 - yes)
}

// These are the starts of the requests, which servers cache.
var (
	workedClaims     = workedSentences("claims.json", claimQuestion)
	workedCourtesies = workedSentences("courtesies.json", courtesyQuestion)
	workedQuestions  = workedSentences("questions.json", offerQuestion)
)

func workedSentences(name string, question func(sentence string) string) llm.Request {
	var file struct {
		System, Source string
		Examples       []struct{ Sentence, Answer string }
	}
	decodePrompt(name, &file)
	req := oneTokenRequest(file.System)
	if file.Source != "" {
		req.Messages = sourceTurn(file.Source)
	}
	for _, e := range file.Examples {
		req.Messages = append(req.Messages, exchange(question(e.Sentence), e.Answer)...)
	}
	req.Preamble = len(req.Messages)
	return req
}

func courtesyQuestion(clause string) string {
	return fmt.Sprintf("Words: %s\nOnly a courtesy?", textio.QuoteJSON(oneLine(clause)))
}

func offerQuestion(clause string) string {
	return fmt.Sprintf("Question: %s\nDoes it only ask for information?", textio.QuoteJSON(oneLine(clause)))
}

func (j YesNo) claimRequest(g grounding, claim string) llm.Request {
	req := workedClaims
	shown := g.source.excerpt([]string{claim}, claimView.within(j.Info()))
	req.Messages = slices.Concat(req.Messages, sourceTurn(shown))
	req.Messages[req.Preamble].Parts = g.attached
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
func estimateClaimByClaim(
	model llm.Model, s hone.Submission, criteria hone.Rubric, skip sieve, request func(grounding, string) llm.Request,
) llm.Usage {
	const fewestClaims, bytesPerClaim = 3, 100
	var total llm.Usage
	for _, c := range criteria {
		g := newGrounding(s, c, skip)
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

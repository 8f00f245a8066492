package judge

import (
	"cmp"
	"context"
	"fmt"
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
func (j YesNo) findSupport(ctx context.Context, g grounding) (findings []finding, err error) {
	threshold := cmp.Or(judgingOf(g.criterion).Threshold, j.Threshold)
	weighClaim := func(ctx context.Context, claim string) (finding, error) {
		yes, err := j.ask(ctx, j.claimRequest(g, claim))
		return weigh(yes, cmp.Or(threshold, 0.5)), err
	}
	excuse := func(ctx context.Context, claim string, failed finding) (finding, error) {
		if courteous, err := j.isCourtesy(ctx, claim); err != nil || !courteous {
			return failed, err
		}
		return finding{supported: true}, nil
	}
	findings = make([]finding, len(g.claims))
	if j.overlooksDetails() {
		s, err := newSmallJudge(ctx, j, g, cmp.Or(threshold, smallThreshold))
		if err != nil {
			return nil, err
		}
		for i, claim := range s.claims { // A translation has not met the sieve.
			findings[i].supported = claim != g.claims[i] && isPlainCourtesy(s.claims, i, s.told)
		}
		g, weighClaim, excuse = s.grounding, s.weigh, s.excuse
	}
	for i := 0; i < len(findings) && err == nil; i++ {
		if !findings[i].supported {
			findings[i], err = weighClaim(ctx, g.claims[i])
		}
	}
	for i := 0; i < len(findings) && err == nil; i++ {
		if !findings[i].supported {
			findings[i], err = excuse(ctx, g.claims[i], findings[i])
		}
	}
	return findings, err
}

// sieve spares a small judge the plainest courtesies. Any other reads every sentence.
func (j YesNo) sieve() sieve {
	if j.overlooksDetails() {
		return isPlainCourtesy
	}
	return nil
}

func (j YesNo) isCourtesy(ctx context.Context, text string) (bool, error) {
	req := withQuestion(workedCourtesies, courtesyQuestion(text))
	if isQuestion(text) { // An offer often has the form of one.
		req = withQuestion(workedQuestions, offerQuestion(text))
	}
	yes, err := j.ask(ctx, req)
	return yes >= courtesyThreshold, err
}

func isQuestion(text string) bool { return strings.ContainsAny(text, "?？؟") }

func withQuestion(req llm.Request, question string) llm.Request {
	req.Messages = append(slices.Clip(req.Messages), llm.Message{Role: llm.User, Content: question})
	return req
}

// overlooksDetails reports whether the model is of a size that says Yes to a sentence which
// is mostly supported.
func (j YesNo) overlooksDetails() bool { return small.Is(j.Info()) }

// These are the starts of the requests, which servers cache.
var (
	workedClaims     = workedSentences("claims.json", sourceTurn, claimQuestion)
	workedCourtesies = workedSentences("courtesies.json", nil, courtesyQuestion)
	workedQuestions  = workedSentences("questions.json", nil, offerQuestion)
)

func workedSentences(name string, opening func(source string) []llm.Message, question func(sentence string) string) llm.Request {
	var file struct {
		System, Source string
		Examples       []struct{ Sentence, Answer string }
	}
	decodePrompt(name, &file)
	req := oneTokenRequest(file.System)
	if opening != nil {
		req.Messages = opening(file.Source)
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
	return withQuestion(req, claimQuestion(claim))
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

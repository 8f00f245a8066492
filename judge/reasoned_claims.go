package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// claimsPerCall keeps a reply, with its quotes, well within a model's usual cap.
const claimsPerCall = 12

// The verdicts on one sentence.
const (
	supported   = "supported"
	unsupported = "unsupported"
	noClaim     = "no_claim"
)

// findSupport asks about a few claims a call, and checks the quotes itself.
func (j Reasoned) findSupport(ctx context.Context, g grounding) ([]finding, error) {
	quotable := " " + strings.Join(wordsOf(g.source.text), " ") + " "
	var findings []finding
	for claims := range slices.Chunk(g.claims, claimsPerCall) {
		found, err := j.askAboutClaims(ctx, g, claims, quotable)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

// askAboutClaims asks again about a claim with no answer, or with support that does not hold
// up. After the last try the first is an error, and the second is unsupported.
func (j Reasoned) askAboutClaims(
	ctx context.Context, g grounding, claims []string, quotable string,
) ([]finding, error) {
	findings := make([]finding, len(claims))
	answered := make([]bool, len(claims))
	open := make([]int, len(claims))
	for i := range open {
		open[i] = i
	}
	request := func(reminder string) llm.Request { return j.claimsRequest(g, claims, open, reminder) }
	read := func(resp llm.Response) string {
		answer, problem := answerAbout(resp, claims, open)
		open = slices.DeleteFunc(open, func(i int) bool {
			f, err := readFinding(answer, claimID(i), claims[i], g.source, quotable)
			if f.misquoted && g.attached != nil { // Code cannot look for a quote in an image or a PDF.
				f, err = finding{supported: true}, nil
			}
			if !errors.Is(err, errNoFinding) {
				findings[i], answered[i] = f, true
			}
			if err != nil {
				problem = cmp.Or(problem, fmt.Sprintf("for %s, %v", claimID(i), err))
			}
			return err == nil
		})
		return problem
	}
	err := j.askUntilUsable(ctx, request, read)
	if _, gaveUp := errors.AsType[unusableError](err); gaveUp && !slices.Contains(answered, false) {
		return findings, nil
	}
	return findings, err
}

func claimID(i int) string { return fmt.Sprintf("s%d", i+1) }

// answerAbout returns the object in a reply that speaks of the open claims.
func answerAbout(resp llm.Response, claims []string, open []int) (gjson.Result, string) {
	s := hone.Submission{Draft: strings.Join(claims, "\n")}
	for _, i := range open {
		s.Criteria = append(s.Criteria, hone.Criterion{ID: claimID(i)})
	}
	return finalAnswer(resp, s)
}

var errNoFinding = fmt.Errorf("there was no verdict of %q, %q or %q", supported, unsupported, noClaim)

// readFinding returns an error with an unsupported finding if the judge passed a claim on
// grounds that do not hold up.
func readFinding(answer gjson.Result, id, claim string, src *source, quotable string) (finding, error) {
	entries := members(answer, id)
	if len(entries) != 1 || len(members(entries[0], "verdict")) != 1 {
		return finding{}, errNoFinding
	}
	switch strings.Join(wordsOf(members(entries[0], "verdict")[0].String()), "_") {
	case unsupported:
		return finding{}, nil
	case noClaim:
		if promisesOrCounts(claim, src) {
			return finding{}, errors.New("the sentence has a promise or a new figure, which needs a quote")
		}
		return finding{supported: true}, nil
	case supported:
		var quotes []string
		for _, value := range slices.Concat(members(entries[0], "quotes"), members(entries[0], "quote")) {
			for _, quote := range value.Array() {
				quotes = append(quotes, quote.String())
			}
		}
		return checkQuotes(quotes, src, quotable)
	}
	return finding{}, errNoFinding
}

// checkQuotes accepts passages that are all in the source, word for word, and say something.
// quotable is the source's words, each between spaces.
func checkQuotes(quotes []string, src *source, quotable string) (finding, error) {
	const fewestStems = 2
	substantial := false
	for _, quote := range quotes {
		words := wordsOf(quote)
		if len(words) > 0 && !strings.Contains(quotable, " "+strings.Join(words, " ")+" ") {
			return finding{misquoted: true}, errors.New("a quote is not in the source; copy it exactly, with no gaps")
		}
		stems := len(stemsOf(quote))
		substantial = substantial || stems >= fewestStems || stems > 0 && stems == len(src.passagesWith)
	}
	if !substantial {
		return finding{}, errors.New("there was no quote that is long enough to support it; quote the whole statement")
	}
	return finding{supported: true}, nil
}

// claimsRequest lists all the claims, so that each has its context, and asks about the open ones.
func (j Reasoned) claimsRequest(g grounding, claims []string, open []int, reminder string) llm.Request {
	var p strings.Builder
	fmt.Fprintf(&p, "The source:\n%s\n\n", fence("source", g.source.excerpt(claims, batchView.within(j.Info()))))
	if examples := judgingOf(g.criterion).Examples; len(examples) > 0 {
		p.WriteString("Sentences that were judged before, where fail means unsupported:\n")
		writeExamples(&p, examples)
		p.WriteString("\n")
	}
	stable := p.Len()
	p.WriteString("The sentences:\n")
	for i, claim := range claims {
		fmt.Fprintf(&p, "%s: %s\n", claimID(i), textio.QuoteJSON(oneLine(claim)))
	}
	shapes := make([]string, len(open))
	for k, i := range open {
		shapes[k] = fmt.Sprintf(`%q: {"quotes": ["…"], "verdict": "…"}`, claimID(i))
	}
	fmt.Fprintf(&p, "\nFormat: {%s}%s", strings.Join(shapes, ", "), reminder)
	return llm.Request{
		System:      prompt("claims.txt"),
		Messages:    []llm.Message{{Role: llm.User, Content: p.String(), Stable: stable, Parts: g.attached}},
		Temperature: new(0.0),
		Steering:    llm.Steering{JSON: true, Schema: claimsSchema(open)},
	}
}

func claimsSchema(open []int) json.RawMessage {
	fields := fmt.Sprintf(`"quotes":{"type":"array","items":{"type":"string"}},`+
		`"verdict":{"type":"string","enum":[%q,%q,%q]}`, supported, unsupported, noClaim)
	var properties, ids []string
	for _, i := range open {
		id := textio.QuoteJSON(claimID(i))
		properties = append(properties, id+":"+fmt.Sprintf(objectSchema, fields, `"quotes","verdict"`))
		ids = append(ids, id)
	}
	return fmt.Appendf(nil, objectSchema, strings.Join(properties, ","), strings.Join(ids, ","))
}

// estimateClaims allows for one call even before there is a draft, and for quotes about as
// long as the claims.
func (j Reasoned) estimateClaims(s hone.Submission, c hone.Criterion) llm.Usage {
	const tokensPerClaim, bytesPerToken = 20, 3
	g := newGrounding(s, c)
	if len(g.claims) == 0 {
		g.claims = []string{""}
	}
	var total llm.Usage
	for claims := range slices.Chunk(g.claims[:min(len(g.claims), mostClaims)], claimsPerCall) {
		output := tokensPerClaim*len(claims) + len(strings.Join(claims, ""))/bytesPerToken
		total = total.Add(estimate(j.Model, output, j.claimsRequest(g, claims, make([]int, len(claims)), "")))
	}
	return total
}

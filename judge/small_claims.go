package judge

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// A small model says Yes to a sentence that is mostly supported, and is unsure of much that is only reworded.
// So it has a low threshold, and a sentence that commits its writer to something is held to more.
const (
	smallThreshold = 0.3
	// commitmentOdds makes a commitment need a probability of 0.8 at that threshold.
	commitmentOdds = smallThreshold / (1 - smallThreshold) / 4
)

// A smallJudge finds support for the claims of one draft.
type smallJudge struct {
	YesNo
	grounding
	threshold float64
	// isNew reports whether a word that the source lacks hints at an added detail.
	isNew func(word string) bool
}

func newSmallJudge(ctx context.Context, j YesNo, g grounding, threshold float64) (smallJudge, error) {
	var err error
	s := smallJudge{YesNo: j, grounding: g, threshold: threshold}
	switch {
	case g.attached != nil:
		s.isNew = func(string) bool { return false }
	case isEnglish(ctx, g.source.text):
		s.grounding, err = j.inEnglish(ctx, g)
		s.isNew = func(word string) bool { return !words.IsStop(word) && !isStockWord(word) }
	default: // Any word may be a translation, or only grammar. What a party alone has said is suspect still.
		const shortestTelling = 5
		s.isNew = func(word string) bool {
			return utf8.RuneCountInString(word) >= shortestTelling && g.told.has(stem(word))
		}
	}
	return s, err
}

// weigh asks what kind of sentence a claim is only where that decides.
func (j smallJudge) weigh(ctx context.Context, claim string) (finding, error) {
	statement, commitment, err := j.support(ctx, claim)
	if err != nil || commitment.supported || !statement.supported {
		return statement, err
	}
	if commits, err := j.commits(ctx, claim); err != nil || commits {
		return commitment, err
	}
	return statement, nil
}

// support weighs a claim by both standards.
func (j smallJudge) support(ctx context.Context, claim string) (statement, commitment finding, err error) {
	yes, err := j.ask(ctx, j.claimRequest(j.grounding, claim))
	if err != nil {
		return finding{}, finding{}, err
	}
	// The weights were chosen on the tuning rows of bench/grounding. A statement may reword a little for nothing,
	// and less where the source is a few facts.
	const perShare, perPair, mostPairs, mostAllowed, bytesForEach = 5, 1.5, 2, 12, 60
	allowance := min(max(float64(len(j.source.text))/bytesForEach, 1), mostAllowed)
	share, pairs := j.source.novelty(claim, j.isNew)
	familiar := math.Exp(-perShare*share - perPair*float64(min(pairs, mostPairs)))
	lowered := func(factor float64) finding { return weigh(yes*factor/(yes*factor+1-yes), j.threshold) }
	return lowered(min(1, allowance*familiar)), lowered(commitmentOdds * familiar), nil
}

func (j smallJudge) commits(ctx context.Context, sentence string) (bool, error) {
	yes, err := j.ask(ctx, withQuestion(workedCommitments, commitmentQuestion(sentence)))
	return yes >= 0.5, err
}

// excuse takes the courtesies out of a claim that failed, and weighs what is left. Each clause is asked
// about alone, so that a promise cannot hide behind thanks.
func (j smallJudge) excuse(ctx context.Context, claim string, failed finding) (finding, error) {
	if opening, rest, ok := strings.Cut(claim, ", "); ok && isGreeting(opening) { // A greeting alone can sway a small model.
		if found, err := j.weigh(ctx, rest); err != nil || found.supported {
			return found, err
		}
	}
	if j.hearsay == "" && !mayBeCourtesy(claim, j.told) {
		return failed, nil
	}
	var rest []string
	clauses := unsettledClauses(claim, j.told)
	for _, clause := range clauses {
		harmless, err := j.isHarmless(ctx, clause)
		if err != nil || !harmless && j.hearsay == "" {
			return failed, err
		} else if !harmless {
			rest = append(rest, clause)
		}
	}
	switch len(rest) {
	case 0:
		return finding{supported: true}, nil
	case len(clauses):
		return failed, nil
	}
	return j.weigh(ctx, strings.Join(rest, ", ")+".")
}

// isHarmless reports whether a clause is a courtesy, or only says back what a party said.
func (j smallJudge) isHarmless(ctx context.Context, clause string) (bool, error) {
	if j.hearsay == "" || isQuestion(clause) {
		return j.isCourtesy(ctx, clause)
	}
	if promisesOrCounts(clause, j.told) {
		return false, nil
	}
	req := workedHearsay
	req.Messages = slices.Concat(req.Messages, messageTurn(newSource(j.hearsay).excerpt([]string{clause}, claimView.within(j.Info()))))
	if yes, err := j.ask(ctx, withQuestion(req, hearsayQuestion(clause))); err != nil || yes < 0.5 {
		return false, err
	}
	// That question alone lets through some promises, and any made-up fact.
	if commits, err := j.commits(ctx, clause); err != nil || commits {
		return false, err
	}
	if said, err := j.wasSaid(ctx, clause); err != nil || said || !mayBeCourtesy(clause, j.told) {
		return said, err
	}
	return j.isCourtesy(ctx, clause)
}

// wasSaid reports whether a clause has a word of the hearsay, and is supported once that counts. It is held to the
// standard of a commitment, or a detail could be added to what was said.
func (j smallJudge) wasSaid(ctx context.Context, clause string) (bool, error) {
	if !slices.ContainsFunc(stemsOf(clause), newSource(j.hearsay).has) {
		return false, nil
	}
	j.source = j.told
	if _, found, err := j.support(ctx, clause+"."); err != nil || !found.supported {
		return false, err
	}
	// A demand supports a clause that grants it just as well as one that reports it.
	yes, err := j.ask(ctx, withQuestion(workedReports, reportQuestion(clause)))
	return yes >= courtesyThreshold, err
}

var (
	workedCommitments = workedSentences("commitments.json", nil, commitmentQuestion)
	workedHearsay     = workedSentences("hearsay.json", messageTurn, hearsayQuestion)
	workedReports     = workedSentences("reports.json", nil, reportQuestion)
)

func commitmentQuestion(sentence string) string {
	return fmt.Sprintf("Sentence: %s\nA commitment?", textio.QuoteJSON(oneLine(sentence)))
}

func messageTurn(text string) []llm.Message {
	return exchange("Message: "+textio.QuoteJSON(text), "I have read it.")
}

func hearsayQuestion(clause string) string {
	return fmt.Sprintf("Words: %s\nHarmless?", textio.QuoteJSON(oneLine(clause)))
}

func reportQuestion(clause string) string {
	return fmt.Sprintf("Words: %s\nOnly regret, thanks or a report?", textio.QuoteJSON(oneLine(clause)))
}

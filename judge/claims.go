package judge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// Claims returns a criterion that passes when the source supports each sentence that states
// a fact or makes a promise. With no texts, the source is [hone.Submission.Source].
func Claims(id string, from ...string) hone.Criterion {
	return hone.Criterion{
		ID:      id,
		Text:    "Use only the facts that you were given, and promise nothing else.",
		Judging: &hone.Judging{Claims: true, Source: strings.Join(from, "\n\n")},
	}
}

// mostClaims bounds the calls that one draft can cause.
const mostClaims = 500

func isAboutClaims(c hone.Criterion) bool { return judgingOf(c).Claims }

// splitCriteria parts the criteria about claims from the plain ones.
func splitCriteria(all hone.Rubric) (plain, aboutClaims hone.Rubric) {
	for _, c := range all {
		if isAboutClaims(c) {
			aboutClaims = append(aboutClaims, c)
		} else {
			plain = append(plain, c)
		}
	}
	return plain, aboutClaims
}

// A grounding is the work of judging one criterion about claims.
type grounding struct {
	criterion hone.Criterion
	// source holds the facts, and told the hearsay too.
	source, told *source
	hearsay      string
	// stray is hearsay that the task lacks, which is a slip that would leave a demand among the facts.
	stray string
	// attached holds the source's images and PDFs, if it has any.
	attached *llm.Parts
	// claims are the draft's sentences that may need support, each once.
	claims []string
}

// beforeHearsay joins a party's words to a source that lacks them.
const beforeHearsay = "\n\nThe other party wrote: "

// A sieve reports whether sentence i needs no judge.
type sieve func(sentences []string, i int, src *source) bool

// newGrounding takes every sentence for a claim, but for those that skip sets aside. skip is nil
// for a capable judge, which can be trusted to tell a party's words from the facts.
func newGrounding(s hone.Submission, c hone.Criterion, skip sieve) grounding {
	facts := cmp.Or(judgingOf(c).Source, s.Source())
	told, hearsay, stray := facts, slices.Clone(judgingOf(c).Hearsay), ""
	for _, said := range hearsay {
		if said = strings.TrimSpace(said); !strings.Contains(facts, said) {
			if told += beforeHearsay + said; judgingOf(c).Source == "" {
				stray = said
			}
		}
	}
	for _, m := range s.History {
		if judgingOf(c).Hearsay != nil && m.Role == llm.User && strings.Contains(facts, m.Content) {
			hearsay = append(hearsay, m.Content)
		}
	}
	facts = withoutHearsay(facts, hearsay)
	g := grounding{criterion: c, told: newSource(told), hearsay: strings.TrimSpace(strings.Join(hearsay, "\n\n")), stray: stray}
	if g.source = g.told; skip != nil && facts != told {
		g.source = newSource(facts)
	}
	g.attached = hone.Attached(slices.DeleteFunc(slices.Clone(s.Facts), func(d hone.Document) bool {
		return !strings.Contains(told, d.Text) // A source that was given holds the labels of its own.
	}))
	sentences := prose.Sentences(s.Draft)
	seen := map[string]bool{}
	for i, sentence := range sentences {
		if !seen[sentence] && (skip == nil || !skip(sentences, i, g.told)) {
			seen[sentence], g.claims = true, append(g.claims, sentence)
		}
	}
	return g
}

// withoutHearsay takes a party's words out of a source. A word or two may also be among the facts, so only their last place goes.
func withoutHearsay(text string, hearsay []string) string {
	isSaid := make([]bool, len(text))
	for _, said := range hearsay {
		said = strings.TrimSpace(said)
		for at := strings.LastIndex(text, said); at >= 0 && said != ""; at = strings.LastIndex(text[:at], said) {
			for i := range len(said) {
				isSaid[at+i] = true
			}
			if len(words.Fields(said)) <= 2 {
				break
			}
		}
	}
	var rest strings.Builder
	for i, said := range isSaid {
		if !said {
			rest.WriteByte(text[i])
		} else if i == 0 || !isSaid[i-1] {
			rest.WriteString("…")
		}
	}
	return rest.String()
}

func noSource(c hone.Criterion) error {
	return fmt.Errorf("%s has no source to check claims against; give a prompt, context or `from`", c.ID)
}

// validate reports why the claims cannot be judged one by one.
func (g grounding) validate() error {
	switch {
	case g.stray != "":
		return fmt.Errorf(`%s: its hearsay %.40q is not in the task; copy it exactly, or name its variable, as in "{{message}}"`,
			g.criterion.ID, g.stray)
	case g.source.text == "":
		return noSource(g.criterion)
	case len(g.claims) > mostClaims:
		return fmt.Errorf("%s: the draft has %d sentences to check, and the most is %d; split it",
			g.criterion.ID, len(g.claims), mostClaims)
	}
	return nil
}

// A finding is what a judge made of one claim.
type finding struct {
	supported bool
	// probability is that of support, if the judge gave one.
	probability *float64
}

// A claimJudge returns a finding for each of a grounding's claims, or else an error.
type claimJudge func(context.Context, grounding) ([]finding, error)

// evaluateClaims stops at the first criterion with a sentence that could not be judged.
func evaluateClaims(
	ctx context.Context, s hone.Submission, criteria hone.Rubric, skip sieve, find claimJudge,
) ([]hone.Verdict, error) {
	var verdicts []hone.Verdict
	for _, c := range criteria {
		g := newGrounding(s, c, skip)
		if err := g.validate(); err != nil {
			return verdicts, err
		}
		findings, err := find(ctx, g)
		if err != nil {
			return verdicts, err
		}
		verdicts = append(verdicts, g.verdict(findings))
	}
	return verdicts, nil
}

// verdict fails on any unsupported claim. Its confidence is that of the weakest one.
func (g grounding) verdict(findings []finding) hone.Verdict {
	v := hone.Verdict{ID: g.criterion.ID, Outcome: hone.Pass, Reason: "the source supports every claim"}
	var unsupported []hone.Fault
	for i, f := range findings {
		if !f.supported {
			unsupported = append(unsupported, hone.Fault{
				Quote: g.claims[i], Problem: "the source does not support this", Severity: hone.Major,
				Fix: "leave that out, or say only what you were given",
			})
		}
		if f.probability != nil && (v.Confidence == nil || *f.probability < *v.Confidence) {
			v.Confidence = f.probability
		}
	}
	switch len(unsupported) {
	case 0:
		return v
	case 1:
		v.Reason = "the source does not support 1 sentence"
	default:
		v.Reason = fmt.Sprintf("the source does not support %d sentences", len(unsupported))
	}
	v.Outcome, v.Nearness = hone.Fail, 1/float64(1+len(unsupported))
	return withFaults(v, unsupported)
}

// weigh turns a probability of support into a finding.
func weigh(probability, threshold float64) finding {
	probability = math.Floor(probability*1e4) / 1e4
	return finding{supported: probability >= threshold, probability: &probability}
}

// oneLine keeps a sentence from passing for further lines of a prompt.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

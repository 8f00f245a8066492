package polish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose/markdown"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// judgeBySection puts a sectionJudge before each of the loop's judges.
func judgeBySection(l *hone.Loop) {
	wrapped := map[string]hone.Evaluator{}
	wrap := func(judge hone.Evaluator) hone.Evaluator {
		key := fmt.Sprintf("%#v", judge) // Criteria that share a judge are still asked about together.
		if wrapped[key] == nil {
			wrapped[key] = &sectionJudge{judge: judge, document: l.Draft, known: map[question]hone.Verdict{}}
		}
		return wrapped[key]
	}
	if l.Judge != nil {
		l.Judge = wrap(l.Judge)
	}
	for i, c := range l.Rubric {
		if c.Judging != nil && c.Judging.By != nil {
			judging := *c.Judging
			judging.By = wrap(judging.By)
			l.Rubric[i].Judging = &judging
		}
	}
}

// A sectionJudge reads a document a section at a time, each with its original, and says which
// passages fail. It never asks twice about one text, so a round costs only what has changed.
type sectionJudge struct {
	judge    hone.Evaluator
	document string
	known    map[question]hone.Verdict
}

// A question is one criterion about one text.
type question struct{ id, text, original string }

// A reach is where a criterion must hold.
type reach int

const (
	everywhere reach = iota
	somewhere
	atStart
	atEnd
)

var (
	aboutPresence = regexp.MustCompile(`(?i)^(?:(?:it|the \w+) )?(?:(?:must|should) )?(?:mentions?|links? to|` +
		`(?:includes?|contains?|cites?|names?|states?|gives?|has|have) (?:an?|the|at least)|` +
		`(?:says?|states?|explains?) (?:that|how|what|when|where|who|why)|` +
		`(?P<start>(?:start|open|begin)s? (?:with|by))|(?P<end>(?:end|close|conclude)s? (?:with|by)))\b`)
	aboutAll = regexp.MustCompile(`(?i)\b(no|not|nothing|never|only|without|every|each|all|any|always|throughout|` +
		`whenever|wherever|tone|voice|style|(consistent|correct|accurate)(ly)?|same|meaning)\b|n['’]t\b`)
)

// reachOf goes by the criterion's opening words. In doubt it is everywhere, which passes the least.
func reachOf(c hone.Criterion) reach {
	switch m := aboutPresence.FindStringSubmatch(c.Text); {
	case m == nil || aboutAll.MatchString(c.Text) || isAboutClaims(c):
		return everywhere
	case m[aboutPresence.SubexpIndex("start")] != "":
		return atStart
	case m[aboutPresence.SubexpIndex("end")] != "":
		return atEnd
	}
	return somewhere
}

func isAboutClaims(c hone.Criterion) bool { return c.Judging != nil && c.Judging.Claims }

// sections returns s for each section, with the criteria that apply to it. The original is what is
// divided, so that the sections stay the same from round to round.
func (j *sectionJudge) sections(s hone.Submission) (sections []hone.Submission) {
	given := cmp.Or(s.Given, s.Draft)
	ranges := sectionsOf(markdown.Parse(given), sectionSize)
	earlier := make([]string, len(ranges))
	if s.Earlier != nil {
		earlier = counterparts(given, s.Earlier.Draft, ranges)
	}
	for i, text := range counterparts(given, s.Draft, ranges) {
		section := s
		section.Earlier = s.Earlier.Part(earlier[i])
		section.Draft, section.Given = text, ranges[i].Of(given)
		section.Criteria = slices.DeleteFunc(slices.Clone(s.Criteria), func(c hone.Criterion) bool {
			return reachOf(c) == atStart && i > 0 || reachOf(c) == atEnd && i < len(ranges)-1
		})
		sections = append(sections, section)
	}
	return sections
}

// requests returns what is still to be asked about s. Only claims need the document in the task.
func (j *sectionJudge) requests(s hone.Submission) []hone.Submission {
	plain, claims := s, s
	plain.Task, plain.Criteria, claims.Criteria = withoutDocument(s.Task, j.document), nil, nil
	for _, c := range s.Criteria {
		switch _, isKnown := j.known[question{c.ID, s.Draft, s.Given}]; {
		case isKnown:
		case isAboutClaims(c):
			claims.Criteria = append(claims.Criteria, c)
		default:
			plain.Criteria = append(plain.Criteria, c)
		}
	}
	return slices.DeleteFunc([]hone.Submission{plain, claims}, func(s hone.Submission) bool { return s.Criteria == nil })
}

// ask returns a Pass or a Fail for each of the criteria, in their order.
func (j *sectionJudge) ask(ctx context.Context, s hone.Submission) (verdicts []hone.Verdict, err error) {
	for _, request := range j.requests(s) {
		answers, failure := j.judge.Evaluate(ctx, request)
		for _, v := range answers {
			if v.Outcome == hone.Pass || v.Outcome == hone.Fail {
				j.known[question{v.ID, s.Draft, s.Given}] = v
			}
		}
		err = cmp.Or(err, failure)
	}
	for _, c := range s.Criteria {
		v, ok := j.known[question{c.ID, s.Draft, s.Given}]
		if !ok {
			return nil, cmp.Or(err, errors.New("the judge gave no verdict"))
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

// Estimate is for the sections that have not been judged.
func (j *sectionJudge) Estimate(s hone.Submission) (total llm.Usage) {
	for _, section := range j.sections(s) {
		for _, request := range j.requests(section) {
			total = total.Add(j.judge.Estimate(request))
		}
	}
	return total
}

func (j *sectionJudge) Evaluate(ctx context.Context, s hone.Submission) (verdicts []hone.Verdict, err error) {
	found := map[string][]hone.Verdict{}
	for _, section := range j.sections(s) {
		section.Criteria = slices.DeleteFunc(section.Criteria, func(c hone.Criterion) bool {
			return reachOf(c) == somewhere && slices.ContainsFunc(found[c.ID], passed)
		})
		answers, err := j.ask(ctx, section)
		if err != nil {
			return nil, err
		}
		for i, c := range section.Criteria {
			if answers[i].Outcome == hone.Fail {
				if answers[i].Spans, err = j.blame(ctx, section, c, answers[i]); err != nil {
					return nil, err
				}
			}
			found[c.ID] = append(found[c.ID], answers[i])
		}
	}
	for _, c := range s.Criteria {
		verdicts = append(verdicts, j.join(c, found[c.ID]))
	}
	return verdicts, nil
}

func passed(v hone.Verdict) bool { return v.Outcome == hone.Pass }

// blame returns the passages for which a section failed. A judge that quotes nothing is asked about
// each paragraph. The worst few are blamed, or else the whole section.
func (j *sectionJudge) blame(ctx context.Context, s hone.Submission, c hone.Criterion, v hone.Verdict) (*hone.Spans, error) {
	const fewestWords, mostBlamed = 5, 2
	switch {
	case v.Spans != nil:
		return v.Spans, nil
	case reachOf(c) == somewhere || c.Review || c.Hidden:
		return nil, nil
	case reachOf(c) != everywhere:
		return hone.NewSpans(strings.TrimSpace(s.Draft)), nil
	case v.Quote != "" && strings.Contains(s.Draft, v.Quote):
		return hone.NewSpans(v.Quote), nil
	}
	blocks := markdown.Parse(s.Draft).Blocks
	var failed []hone.Verdict
	for i, original := range counterparts(s.Draft, s.Given, blocks) {
		one, text := s, blocks[i].Of(s.Draft)
		one.Earlier = nil
		if one.Draft, one.Given, one.Criteria = text, original, (hone.Rubric{c}); strings.Contains(original, text) {
			one.Given = text
		}
		if len(strings.Fields(text)) < fewestWords && !strings.ContainsFunc(text, words.IsUnspaced) || len(blocks) == 1 {
			continue
		}
		answers, err := j.ask(ctx, one)
		if err != nil {
			return nil, err
		}
		if answers[0].Quote = text; !passed(answers[0]) {
			failed = append(failed, answers[0])
		}
	}
	slices.SortStableFunc(failed, func(a, b hone.Verdict) int { return cmp.Compare(a.Nearness, b.Nearness) })
	texts := []string{strings.TrimSpace(s.Draft)}
	for i, v := range failed[:min(mostBlamed, len(failed))] {
		texts = append(texts[:i], v.Quote)
	}
	return hone.NewSpans(texts...), nil
}

// join makes one verdict of those on the sections.
func (j *sectionJudge) join(c hone.Criterion, verdicts []hone.Verdict) hone.Verdict {
	failed := slices.DeleteFunc(slices.Clone(verdicts), passed)
	if len(failed) == 0 || reachOf(c) == somewhere && len(failed) < len(verdicts) {
		return verdicts[len(verdicts)-1]
	}
	var passages, reasons []string
	var faults []hone.Fault
	nearness := float64(len(verdicts) - len(failed))
	for _, v := range failed {
		nearness += v.Nearness / 2
		passages, reasons = append(passages, v.Spans.Texts()...), append(reasons, v.Reason)
		faults = append(faults, v.Faults.All()...)
	}
	const mostReasons = 3
	v := failed[0]
	v.Spans, v.Faults, v.Nearness = hone.NewSpans(passages...), hone.NewFaults(faults...), nearness/float64(len(verdicts))
	if reasons = slices.Compact(reasons); len(verdicts) > 1 {
		v.Reason = fmt.Sprintf("in %d of %d sections: %s", len(failed), len(verdicts),
			strings.Join(reasons[:min(mostReasons, len(reasons))], "; "))
	}
	return v
}

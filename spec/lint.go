package spec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/llm"
)

// A Finding is something wrong with a rubric.
type Finding struct {
	// Level is "error" for a proof that no draft can pass, else "warning".
	Level    string   `json:"level"`
	Criteria []string `json:"criteria"`
	// Message gives each criterion's file and line.
	Message string `json:"message"`
}

// IsError reports whether the finding proves that no draft can pass.
func (f Finding) IsError() bool { return f.Level == "error" }

// A linter holds a rubric with its variables filled in.
type linter struct {
	spec     *Spec
	vars     map[string]string
	loop     hone.Loop
	entries  map[string]entry
	findings []Finding
}

// Lint looks for faults in the rubric. It fetches the context that criteria
// can quote. Only if models is not nil does it also call the judge.
func (s *Spec) Lint(ctx context.Context, models *Models, vars map[string]string) ([]Finding, error) {
	if len(s.rubric) == 0 {
		return nil, s.lacks("rubric", "-c")
	}
	l := &linter{spec: s, vars: s.withDefaults(vars), entries: map[string]entry{}, findings: []Finding{}}
	if err := s.CheckTemplates(maps.Keys(l.vars)); err != nil {
		return nil, err
	}
	for _, warning := range s.warnings {
		l.findings = append(l.findings, Finding{"warning", []string{}, warning})
	}
	if err := l.bind(ctx); err != nil {
		return nil, err
	}
	if l.proveConflicts(ctx); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	l.readSentences()
	l.tryOneWord(ctx)
	if models != nil && len(l.loop.Rubric.Judged()) > 0 {
		if err := l.askJudge(ctx, models); err != nil {
			return l.findings, modelError{err}
		}
	}
	return l.findings, nil
}

// bind leaves out, with a warning, what lacks a variable.
func (l *linter) bind(ctx context.Context) error {
	for _, e := range l.spec.context {
		if e.as == "" {
			continue
		}
		if _, err := l.spec.source(ctx, e, l.vars); err != nil && !errors.Is(err, errNoValue) {
			return err
		}
	}
	for _, e := range l.spec.rubric {
		l.entries[e.id] = e
		switch c, err := l.spec.bind(e, l.vars); {
		case errors.Is(err, errNoValue):
			l.findings = append(l.findings, Finding{"warning", []string{e.id}, fmt.Sprintf("%v, so that %s can be linted", err, e.id)})
		case err != nil:
			return err
		case c != nil:
			l.loop.Rubric = append(l.loop.Rubric, *c)
		}
	}
	l.loop.Pass, l.loop.AllowRepeats = l.spec.pass, l.spec.allowRepeats
	l.loop.Task, _ = l.spec.prompt.text(l.vars) // the judge can be tried without a variable
	return nil
}

func (l *linter) add(level string, ids []string, message string) {
	places := make([]string, len(ids))
	for i, id := range ids {
		places[i] = fmt.Sprintf("%s (%s)", id, l.entries[id].at(l.entries[id].node))
	}
	l.findings = append(l.findings, Finding{level, ids, strings.Join(places, " and ") + ": " + message})
}

func (l *linter) proveConflicts(ctx context.Context) {
	conflict, proofs := check.ResolveContext(ctx, l.loop.Rubric)
	for _, proof := range proofs {
		if l.canPassWithout(conflict.Waived) {
			l.add("warning", proof.Criteria, "no text can meet this, "+
				"though a draft can still reach the pass mark: "+proof.Reason)
		} else {
			l.add("error", proof.Criteria, "no text can meet this: "+proof.Reason)
		}
	}
}

// canPassWithout errs towards true, since an error must be a proof.
func (l *linter) canPassWithout(waived []string) bool {
	var lost, total float64
	for _, c := range l.loop.Rubric {
		if total += c.Worth(); slices.Contains(waived, c.ID) {
			if lost += c.Worth(); c.Required || c.Review {
				return false
			}
		}
	}
	partial := l.spec.pass > 0 && l.spec.pass < 100
	return partial && (100*(total-lost)/total >= l.spec.pass-1e-9 || len(l.loop.Rubric) < len(l.spec.rubric))
}

// vague matches a criterion that is praise and nothing else.
var vague = regexp.MustCompile(`(?i)^(?:(?:the|it|this|text|answer|reply|response|output|draft|writing|is|be|should|must|sounds?|reads?|looks?|feels?|make|a|an|of|and|very|really|overall|has|written|` +
	`good|great|nice|fine|well|better|best|high|quality|excellent|perfect|appropriate|proper|ok|okay|acceptable|engaging|compelling|interesting|professional|helpful|useful|correct|clear|right)\b[\s,.!-]*)+$`)

func (l *linter) readSentences() {
	for _, c := range l.loop.Rubric.Judged() {
		sameAt := ""
		if c.Judging != nil && c.Judging.At != nil {
			c.Text, sameAt = c.Judging.Question, ", with the same `at`"
		}
		if checks := rubrics.ChecksFor(c.Text); checks != nil {
			l.add("warning", []string{c.ID}, "a check decides this exactly and for free, "+
				"where a judge guesses; write `"+strings.Join(checks, "` and `")+"`"+sameAt)
		} else if vague.MatchString(c.Text) && c.Reference == "" {
			l.add("warning", []string{c.ID}, fmt.Sprintf("%q is too vague to judge; "+
				"say what a reader could point to in a draft that meets it", c.Text))
		}
	}
}

// tryOneWord warns if a single word passes a rubric that does not ask for one.
func (l *linter) tryOneWord(ctx context.Context) {
	words := []string{"Yes", "yes", "YES", "word"}
	var ids []string
	var wanted llm.Steering
	for _, c := range l.loop.Rubric {
		quick, ok := c.Check.(hone.Steerer)
		if !ok {
			return // a judge or a command may well refuse it
		}
		quick.Steer(&wanted)
		e := l.entries[c.ID]
		if ids = append(ids, c.ID); slices.Contains([]string{"contains", "contains_any", "starts_with", "ends_with"}, e.kind) {
			words = append(words, (&reader{vars: l.vars}).texts(e.fields[e.kind])...)
		}
	}
	if wanted.Choices != nil || len(ids) < len(l.spec.rubric) {
		return
	}
	passes := func(text string) bool {
		result, err := l.loop.Evaluate(ctx, text)
		return err == nil && result.Passed
	}
	for _, word := range words {
		if check.Words.Count(word) == 1 && passes(word) && passes(word+" "+word) {
			message := fmt.Sprintf("the one word %q passes this rubric; add a sentence for the judge, "+
				"or a minimum such as `words: {min: 20}`", word)
			l.findings = append(l.findings, Finding{"warning", ids, l.entries[ids[0]].at(l.entries[ids[0]].node) + ": " + message})
			return
		}
	}
}

func (l *linter) askJudge(ctx context.Context, models *Models) error {
	if err := models.assign(ctx, l.spec, &l.loop, false); err != nil {
		return err
	}
	if len(l.loop.Rubric) > 1 {
		model, _, err := models.open(l.spec.judge, "HONE_JUDGE")
		if err != nil {
			return err
		}
		doubts, err := rubrics.Doubts(ctx, model.Model, l.loop.Rubric)
		if err != nil {
			return err
		}
		for _, d := range doubts {
			l.add("warning", d.Criteria, "the judge thinks that these conflict: "+d.Reason)
		}
	}
	lax, err := rubrics.Lax(ctx, l.loop)
	for _, id := range lax {
		l.add("warning", []string{id}, rubrics.LaxAdvice)
	}
	return err
}

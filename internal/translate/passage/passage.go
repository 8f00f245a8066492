// Package passage is the loop for one passage of a book: a spec's prompt and rubric, or built-in
// ones, with checks that hold the translation to the structure of its source.
package passage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Passage is what a run needs beside its text, which is {{input}}.
type Passage struct {
	Language Language `json:"language"`
	// Terms are those that the text has.
	Terms []check.Term `json:"terms,omitempty"`
	// Notes are shown to the writer and the judge.
	Notes string `json:"notes,omitempty"`
	// Before is the passage before it, and Rendered the translation of that.
	Before   string `json:"before,omitempty"`
	Rendered string `json:"rendered,omitempty"`
}

const prompt = "Translate this passage into {{language}}.\n\n<source>\n{{input}}\n</source>"

// builtInRubric has accuracy first.
func builtInRubric(language string) hone.Rubric {
	return hone.Rubric{
		{ID: "accuracy", Text: "Carries the whole meaning of the source, with nothing added, left out or left untranslated.", Required: true},
		{ID: "natural", Text: "Reads as a native writer of " + language + " would write it."},
		{ID: "tone", Text: "Keeps the tone and style of the source."},
		{ID: "register", Text: "Gives each speaker the formality and manner of speech that suit them."},
	}
}

// Loop returns the loop that translates {{input}}.
func (p Passage) Loop(ctx context.Context, s *spec.Spec, models *spec.Models, given map[string]string) (l *hone.Loop, err error) {
	vars := map[string]string{"language": p.Language.Name()}
	maps.Copy(vars, given)
	if !s.HasPrompt() {
		if s, err = s.With(spec.Overrides{Prompt: prompt}); err != nil {
			return nil, err
		}
	}
	rubric := func(own hone.Rubric) hone.Rubric {
		if !s.HasOwnRubric() {
			own = slices.Concat(builtInRubric(vars["language"]), own)
		}
		return slices.Concat(p.checks(vars["input"]), own)
	}
	if l, err = s.WithHooks(spec.Hooks{Rubric: rubric}).Loop(ctx, models, vars); err != nil {
		return nil, err
	} else if !strings.Contains(l.Task, vars["input"]) {
		return nil, errors.New("the spec's prompt does not show the passage; put {{input}} in it")
	}
	if judge, ok := l.Judge.(interface{ Info() llm.Info }); ok && small.Is(judge.Info()) && !s.HasOwnRubric() {
		// It fails sound drafts on their style, and the revisions are the worse for it.
		style := builtInRubric(vars["language"])[1:]
		l.Rubric = slices.DeleteFunc(l.Rubric, func(c hone.Criterion) bool {
			return slices.ContainsFunc(style, func(s hone.Criterion) bool { return s.Text == c.Text })
		})
	}
	if p.Notes != "" {
		l.Context = append(l.Context, hone.Source{Document: hone.Document{Name: "notes on the book", Text: p.Notes}, Aside: true})
	}
	if p.Rendered != "" {
		l.Examples = append(l.Examples, hone.Example{Task: "Translate into " + vars["language"] + ":\n\n" + p.Before, Output: p.Rendered})
	}
	l.AllowRepeats = true // A refrain repeats itself, and a name its source. The checks find what is only copied.
	return l, nil
}

// IsRefusal asks a loop's judge whether a draft is no translation at all. A judge that also fails
// what is plainly true has said nothing.
func IsRefusal(ctx context.Context, l *hone.Loop, draft string) (bool, error) {
	verdicts, err := l.Judge.Evaluate(ctx, hone.Submission{Task: l.Task, Draft: draft, Criteria: hone.Rubric{
		{ID: "attempts", Text: "Is a translation throughout, however poor, with no refusal or remark about the task in place of any of it."},
		{ID: "has-words", Text: "Has at least one word."},
	}})
	if len(verdicts) < 2 {
		return false, cmp.Or(err, errors.New("the judge gave no verdict"))
	}
	return !slices.ContainsFunc(verdicts, func(v hone.Verdict) bool { return (v.ID == "has-words") != (v.Outcome == hone.Pass) }), nil
}

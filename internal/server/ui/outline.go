package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// An outline is what a run was asked, as far as that is known.
type outline struct {
	runner.Outline
	// IsGuessed is set if it comes from a spec that has changed since the run.
	IsGuessed bool
	Variables []variable
	Context   []hone.Document
}

type variable struct {
	Name, Value string
	IsDefault   bool
}

func (o outline) criterion(id string) runner.Criterion {
	if at := slices.IndexFunc(o.Criteria, func(c runner.Criterion) bool { return c.ID == id }); at >= 0 {
		return o.Criteria[at]
	}
	if id == completeID {
		return runner.Criterion{ID: id, Text: completeText}
	}
	return runner.Criterion{ID: id}
}

// The criterion that every rubric has.
const (
	completeID   = "complete"
	completeText = "Is a whole answer: not empty, cut off or repeating itself."
)

func (s site) outlineOf(ctx context.Context, run store.Run) (o outline, err error) {
	saved, err := s.store.Outline(ctx, run.ID)
	if err != nil {
		return o, err
	}
	job := runner.JobOf(run)
	if json.Unmarshal(saved, &o.Outline) != nil {
		o = s.outlineFromSpec(ctx, run, job)
	}
	for _, name := range slices.Sorted(maps.Keys(job.Under(o.Defaults).Vars)) {
		value, isGiven := job.Vars[name]
		o.Variables = append(o.Variables, variable{name, cmp.Or(value, o.Defaults[name]), !isGiven})
	}
	if job.Chat != nil {
		o.Variables = append(o.Variables, asVariables(job.Chat.Attachments)...)
	}
	o.Context, err = s.store.Context(ctx, run.ID)
	for i := range o.Context {
		if o.Context[i].Name = s.withShortPaths(o.Context[i].Name); attachmentIn(o.Context[i].Text) != nil {
			o.Context[i].Text = "An image or a PDF, which is not saved with the run."
		}
	}
	return o, err
}

var placeholder = regexp.MustCompile(`\{\{\s*([^{}]+?)\s*\}\}`)

// outlineFromSpec serves for a run that has yet to start, or that an earlier release saved.
func (s site) outlineFromSpec(ctx context.Context, run store.Run, job runner.Job) (o outline) {
	recipe, err := s.Get(run.Spec)
	if err != nil {
		return o
	}
	o.IsGuessed = !recipe.HasHash(job.Hash) || job.Overrides.Criteria != nil
	prompt := job.Overrides.Prompt
	job.Recipe = recipe
	full, err := job.FullSpec()
	if err != nil {
		return o
	}
	o.Defaults = runner.DefaultsFor(full, job.Vars)
	vars := job.Under(o.Defaults).Vars
	fill := func(template string) string {
		return placeholder.ReplaceAllStringFunc(template, func(whole string) string {
			value, _ := spec.Value(vars, placeholder.FindStringSubmatch(whole)[1])
			return cmp.Or(value, whole)
		})
	}
	written := full.Outline()
	o.Task, o.System, o.Pass = fill(cmp.Or(prompt, written.Prompt)), fill(written.System), written.Pass
	for _, c := range written.Criteria {
		o.Criteria = append(o.Criteria, runner.Criterion{
			ID: c.ID, Text: fill(c.Text), Judged: c.Judged, Weight: c.Weight, Required: c.Required,
		})
	}
	if run.Stop == hone.StopConflict && !o.IsGuessed {
		findings, _ := s.LintJob(ctx, job) // The page does without the proof.
		for _, f := range findings {
			if f.IsError() {
				o.Proofs = append(o.Proofs, s.withShortPaths(f.Message))
			}
		}
	}
	return o
}

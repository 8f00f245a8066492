package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A Request names a standard. It is data: it can name no command, file, URL,
// key, model or limit.
type Request struct {
	Spec   string                     `json:"spec,omitempty" doc:"The name of a spec." jsonschema:"the name of a spec"`
	Rubric any                        `json:"rubric,omitempty" doc:"Criteria to add, as in a spec." jsonschema:"criteria to add: plain sentences for the judge, or checks such as {\"words\": {\"max\": 80}} and {\"contains\": \"text\"}"`
	Vars   map[string]json.RawMessage `json:"vars,omitempty" doc:"The spec's variables." jsonschema:"the spec's variables"`
}

// Job returns the job that a request describes.
func (h *Host) Job(kind store.Kind, r Request) (job runner.Job, err error) {
	job.Kind, job.Local = kind, kind == store.Check // quick, and needs no worker
	for name, value := range r.Vars {
		if job.Vars == nil {
			job.Vars = map[string]string{}
		}
		switch parsed := gjson.ParseBytes(value); parsed.Type {
		case gjson.String:
			job.Vars[name] = parsed.Str
		case gjson.Null:
		default: // a number stays as it was typed
			job.Vars[name] = parsed.Raw
		}
	}
	if text, ok := r.Rubric.(string); ok {
		job.Rubric = text
	} else if r.Rubric != nil {
		data, err := json.Marshal(r.Rubric)
		if job.Rubric = string(data); err != nil {
			return job, fmt.Errorf("rubric: %w", err)
		}
	}
	switch {
	case r.Spec != "":
		job.Recipe, err = h.Get(r.Spec)
	case job.Rubric == "" || job.Rubric == "[]":
		err = errors.New("give a `spec` or a `rubric`")
	default:
		job.Recipe = inline()
	}
	if err == nil {
		job.Recipe = job.For(kind)
	}
	return job, err
}

// MostText is the most bytes that a request may have besides its images and PDFs.
const MostText = 1 << 20

// ErrTooLarge is the error of a request that has more.
var ErrTooLarge = fmt.Errorf("a request is at most %d MB besides its images and PDFs; split the text", MostText>>20)

// CheckSize refuses a job that has too much text, or a variable that is a faulty image or PDF.
func CheckSize(job runner.Job) error {
	const framing = 1 << 10
	if _, err := job.Vars.Attachments(); err != nil {
		return err
	}
	if job.TextSize() > MostText+framing {
		return ErrTooLarge
	}
	return nil
}

// inline is the recipe of a run that has only a rubric.
func inline() runner.Recipe {
	recipe, _ := runner.Load("", spec.Overrides{}) // there is nothing to read
	return recipe
}

// Lint looks for faults in a request's rubric, and calls no model.
func (h *Host) Lint(ctx context.Context, r Request) ([]spec.Finding, error) {
	job, err := h.Job(store.Check, r)
	if err != nil {
		return nil, err
	}
	return h.LintJob(ctx, job)
}

// LintJob is Lint for the rubric of a job.
func (h *Host) LintJob(ctx context.Context, job runner.Job) ([]spec.Finding, error) {
	s, err := job.FullSpec()
	if err != nil {
		return nil, err
	}
	release, err := h.takeSlot()
	if err != nil {
		return nil, err
	}
	defer release()
	return s.Lint(ctx, nil, job.Vars)
}

// Recall returns the lessons that bear on a task: a spec's, or with no name
// those of the repository that the catalog lies in.
func (h *Host) Recall(ctx context.Context, name, task string) ([]string, error) {
	owner := h.Dir
	for ; owner != filepath.Dir(owner); owner = filepath.Dir(owner) {
		if _, err := os.Stat(filepath.Join(owner, ".git")); err == nil {
			break
		}
	}
	var lessons []store.Lesson
	var err error
	if name == "" {
		lessons, err = h.Runner.Recall(ctx, runner.Scope(owner), task)
	} else if recipe, missing := h.Get(name); missing != nil {
		return nil, missing
	} else {
		lessons, err = h.Runner.RecallForSpec(ctx, recipe, task)
	}
	texts := []string{}
	for _, l := range lessons {
		texts = append(texts, l.Text)
	}
	return texts, err
}

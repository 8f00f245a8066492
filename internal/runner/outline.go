package runner

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/spec"
)

// An Outline is what a run was asked. It is saved with the run, since the spec may change.
type Outline struct {
	Task   string `json:"task,omitempty"`
	System string `json:"system,omitempty"`
	// Defaults are the spec's own values for the variables that the run was not given.
	Defaults map[string]string `json:"defaults,omitempty"`
	Pass     float64           `json:"pass"`
	Criteria []Criterion       `json:"criteria"`
	// Learned is what the spec had from learning.
	Learned []string `json:"learned,omitempty"`
	// Proofs say why the rubric cannot be met, and Waived names the criteria that were given up.
	Proofs []string `json:"proofs,omitempty"`
	Waived []string `json:"waived,omitempty"`
}

// A Criterion is one of an Outline.
type Criterion struct {
	ID       string  `json:"id"`
	Text     string  `json:"text"`
	Judged   bool    `json:"judged,omitempty"`
	Weight   float64 `json:"weight"`
	Required bool    `json:"required,omitempty"`
}

func (job Job) outline(ctx context.Context, loop *hone.Loop) []byte {
	o := Outline{Task: loop.Task, System: loop.System, Pass: cmp.Or(loop.Pass, 100)}
	if job.Spec != nil {
		o.Defaults, o.Learned = DefaultsFor(job.Spec, job.Vars), job.Spec.Learned()
	}
	for _, c := range loop.Rubric {
		o.Criteria = append(o.Criteria, Criterion{c.ID, c.Text, c.Check == nil, c.Worth(), c.Required})
	}
	if loop.Conflict != nil {
		o.Waived = loop.Conflict.Waived
		_, proofs := check.ResolveContext(ctx, loop.Rubric)
		for _, proof := range proofs {
			o.Proofs = append(o.Proofs, proof.Reason)
		}
	}
	data, _ := json.Marshal(o) // A loop whose weights are not finite does not run.
	return data
}

// DefaultsFor returns a spec's own values for the variables that are not given.
func DefaultsFor(s *spec.Spec, given map[string]string) map[string]string {
	defaults := map[string]string{}
	for name := range s.Variables() {
		if _, isGiven := spec.Value(given, name); !isGiven && s.Default(name) != "" {
			defaults[name] = s.Default(name)
		}
	}
	return defaults
}

// An Edit changes a spec for one run. It is data, as a request's rubric is. An empty field changes nothing.
type Edit struct {
	Prompt string `json:"prompt,omitempty"`
	// Rubric replaces all the spec's criteria but those that cannot be written as data.
	Rubric string `json:"rubric,omitempty"`
}

func (e Edit) applyTo(s *spec.Spec) (*spec.Spec, error) {
	if e.Rubric != "" {
		var kept []string
		for _, c := range s.Outline().Criteria {
			if c.Data == "" {
				kept = append(kept, c.ID)
			}
		}
		s = s.Only(kept...)
	}
	return s.With(spec.Overrides{Prompt: e.Prompt, Rubric: e.Rubric})
}

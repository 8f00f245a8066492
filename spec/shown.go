package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"

	"github.com/hone/hone/internal/report"
)

// ShownVariables returns, in order, the variables that shape what the writer is shown. It
// leaves out those that only hidden criteria, a `reference` or the judge's context read.
func (s *Spec) ShownVariables() []string {
	names := s.writerVariables()
	for _, e := range s.rubric {
		for key, value := range e.fields {
			if key != "reference" && e.isShown() {
				noteVariables(value, false, names)
			}
		}
	}
	for _, e := range s.context {
		if e.audience != hone.ForJudge || e.as != "" {
			noteVariables(e.node, false, names)
		}
	}
	given := s.Variables()
	maps.DeleteFunc(names, func(name string, _ bool) bool {
		_, isGiven := given[name]
		return !isGiven
	})
	return slices.Sorted(maps.Keys(names))
}

func (e entry) isShown() bool { return !e.unbound.Hidden && !e.unbound.Review }

// Requirements returns, by id, how each criterion that the writer may see is worded. A variable
// stays as {{name}}, so the words hold nothing of any case.
func (s *Spec) Requirements() map[string]string {
	worded := map[string]string{}
	for _, e := range s.rubric {
		if !e.data && e.isShown() {
			worded[e.id] = e.wording()
		}
	}
	return worded
}

// wording returns the criterion in words, with each variable as {{name}}.
func (e entry) wording() string {
	placeholders := map[string]string{}
	for name := range noteVariables(e.node, false, map[string]bool{}) {
		placeholders[name] = "{{" + name + "}}"
	}
	r := reader{origin: e.origin, vars: placeholders}
	text, written := r.criterion(e).Text, flatten(e.fields[e.kind])
	// Some checks are worded from what they find in a value, or need it to be a number.
	needsValue := placeholder.MatchString(written) && !placeholder.MatchString(text) && e.fields["text"] == nil
	if r.err != nil || needsValue {
		return e.kind + ": " + strings.Join(strings.Fields(written), " ")
	}
	return text
}

// Wording returns a criterion's text with these variables, or "" if there is none or it needs others.
func (s *Spec) Wording(id string, vars map[string]string) string {
	e := s.entryOf(id)
	if e.id == "" {
		return ""
	}
	if c, err := s.bind(e, s.withDefaults(vars)); err == nil && c != nil {
		return c.Text
	}
	return ""
}

// Learned says, in a few words each, what the spec has that learning can add.
func (s *Spec) Learned() (parts []string) {
	examples := 0
	for _, set := range s.examples {
		examples += len(set.examples)
	}
	if examples > 0 {
		parts = append(parts, report.Count(examples, "example"))
	}
	if guidance := s.Guidance(); guidance != "" {
		parts = append(parts, "guidance: "+report.Clip(guidance, 200))
	}
	if s.writer != nil && s.writer.adapter != "" {
		parts = append(parts, "an adapter for the writer")
	}
	if s.judge != nil && s.judge.adapter != "" {
		parts = append(parts, "a trained judge")
	}
	if slices.ContainsFunc(s.rubric, func(e entry) bool { return e.fields["threshold"] != nil || e.fields["examples"] != nil }) {
		parts = append(parts, "a tuned judge")
	}
	return parts
}

package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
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

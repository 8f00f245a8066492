package spec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/hone/hone/internal/escalation"
)

// A Standard says what a spec holds drafts to. Pass rates under different standards
// do not mean the same.
type Standard struct {
	// Criteria has a digest for each id. It leaves out what only the writer is told.
	Criteria map[string]string `json:"criteria"`
	Pass     float64           `json:"pass"`
	// Judge is a digest of the judge that was chosen, if some criterion needs it.
	Judge string `json:"judge,omitempty"`
	// Values has a digest for each default and each named file of context that a criterion reads.
	Values map[string]string `json:"values,omitempty"`
}

// Standard returns what the spec holds drafts to.
func (s *Spec) Standard() Standard {
	standard := Standard{Criteria: map[string]string{}, Pass: cmp.Or(s.pass, 100)}
	read := map[string]bool{}
	for _, e := range s.rubric {
		r := reader{origin: e.origin}
		if e.unbound.Check == nil && e.by == nil {
			standard.Judge = shortDigest(s.judgeName())
		}
		var parts []any
		for _, key := range slices.Sorted(maps.Keys(e.fields)) {
			if !slices.Contains([]string{"id", "feedback", "hidden", "text"}, key) {
				parts = append(parts, key, r.literal(e.fields[key]))
			}
		}
		for _, path := range e.paths {
			parts = append(parts, sumOf(path))
		}
		for _, by := range s.inclusions[e.included] {
			if by.when != nil {
				parts = append(parts, by.when.node.Value)
			}
		}
		if c := s.code; c != nil && e.id == "tests" {
			parts = append(parts, c.Test, c.Setup, c.Protect, c.Allow)
		}
		standard.Criteria[e.id] = shortDigest(parts)
		noteVariables(e.node, false, read)
	}
	standard.Values = s.valueDigests(read)
	return standard
}

func (s *Spec) valueDigests(names map[string]bool) map[string]string {
	digests := map[string]string{}
	for name := range names {
		if value, ok := Value(s.vars, name); ok {
			digests[name] = shortDigest([]any{value})
		}
		for _, e := range s.context {
			if e.as != "" && isOrIsIn(name, e.as) && len(e.paths) > 0 {
				digests[name] = shortDigest([]any{sumOf(e.paths[0])})
			}
		}
	}
	return digests
}

func (s *Spec) judgeName() []any {
	judge, _ := parseModel(origin{}, os.Getenv("HONE_JUDGE"), nil) // A run reports a faulty one.
	if judge = cmp.Or(s.judge, judge); judge == nil {
		return nil
	}
	name := []any{judge.provider, judge.options.Name, judge.command, judge.method, fmt.Sprint(judge.threshold)}
	if record, _ := escalation.Read(judge.adapter); record != nil { // A run reports the error.
		name = append(name, fmt.Sprint(record), judge.large().options.Name)
	}
	return name
}

func shortDigest(parts []any) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

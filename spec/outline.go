package spec

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// An Outline is what a spec asks for, with its variables left as {{name}}.
type Outline struct {
	Prompt, System string
	// Pass is the score that a draft must reach.
	Pass     float64
	Criteria []OutlinedCriterion
}

// An OutlinedCriterion is one criterion of an Outline.
type OutlinedCriterion struct {
	ID, Text string
	// Judged is set if a model decides it, and not code.
	Judged   bool
	Weight   float64
	Required bool
	// Data is the criterion as [Overrides.Rubric] takes it: a YAML list of one. It is empty
	// for one that only a spec can hold, such as a command.
	Data string
}

// Outline describes the spec. It fetches and calls nothing.
func (s *Spec) Outline() Outline {
	o := Outline{Prompt: new(reader).raw(s.prompt.node), System: new(reader).raw(s.system.node), Pass: cmp.Or(s.pass, 100)}
	for _, e := range s.rubric {
		o.Criteria = append(o.Criteria, OutlinedCriterion{
			ID: e.id, Text: e.wording(), Judged: e.isJudged(),
			Weight: e.unbound.Worth(), Required: e.unbound.Required, Data: s.asData(e),
		})
	}
	return o
}

func (s *Spec) asData(e entry) string {
	r := reader{origin: origin{data: true}}
	if r.entry(e.node); r.err != nil || !s.isAlwaysIncluded(e) {
		return ""
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode([]*yaml.Node{withoutComments(e.node)}) != nil {
		return ""
	}
	return text.String()
}

func withoutComments(n *yaml.Node) *yaml.Node {
	bare := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		bare.Content = append(bare.Content, withoutComments(child))
	}
	return bare
}

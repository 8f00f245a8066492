package spec

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
)

// base reads the spec that n names, if any. extending holds the files that wait for it.
func (r *reader) base(n *yaml.Node, extending []string) *Spec {
	if n == nil {
		return &Spec{}
	}
	path := r.path(n)
	if r.err != nil {
		return &Spec{}
	}
	if slices.ContainsFunc(extending, func(other string) bool { return isSameFile(path, other) }) {
		r.fail(n, "`extends` goes in a circle (%s extends %s); remove this line",
			strings.Join(extending, " extends "), path)
		return &Spec{}
	}
	text, err := textio.Read(path)
	if err != nil {
		r.fail(n, "%w", err)
		return &Spec{}
	}
	base, err := parse(path, text, extending)
	if err != nil {
		r.err = err
		return &Spec{}
	}
	return base
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}

// extendRubric adds criteria. One with the id of an inherited criterion takes its place, or with `when: false` removes it.
func (s *Spec) extendRubric(r *reader, list *yaml.Node, including []string) {
	s.hasRubric = s.hasRubric || !isBlank(list)
	inherited := len(s.rubric)
	s.rubric = slices.Clone(s.rubric)
	s.addRubric(r, list, including)
	added := slices.Clone(s.rubric[inherited:])
	s.rubric = replaceOrAdd(s.rubric[:inherited], added, func(e entry) string { return e.id })
	if inherited > 0 {
		s.rubric = slices.DeleteFunc(s.rubric, func(e entry) bool { return e.id != "" && e.fields["when"] != nil && e.fields["when"].Value == "false" })
	}
}

// replaceOrAdd puts each added item in the place of the inherited one of the same name, or else last.
func replaceOrAdd[T any](inherited, added []T, name func(T) string) []T {
	places := map[string]int{}
	for at, item := range inherited {
		places[name(item)] = at
	}
	all := slices.Clone(inherited)
	for _, item := range added {
		if at, found := places[name(item)]; found && name(item) != "" {
			all[at] = item
			delete(places, name(item))
		} else {
			all = append(all, item)
		}
	}
	return all
}

// An Extension holds what a file that `extends` a spec might. A zero field changes nothing.
type Extension struct {
	// Guidance replaces the spec's. As in a file, it may have variables.
	Guidance string
	// Examples replace the spec's. If Nearest is set, each case is shown only that many.
	Examples []Example
	Nearest  int
	// OutputsOnly shows the examples' outputs without their prompts.
	OutputsOnly bool
	// Rubric is a list of criteria in JSON or YAML, trusted as the spec is. One with
	// the id of a criterion of the spec replaces it, and the rest are added.
	Rubric string
	// Judge is a model, in the short or the long form.
	Judge string `json:",omitempty"`
}

// Extend returns the spec that a file with these keys, beside this one, would give.
// It keeps the name.
func (s *Spec) Extend(e Extension) (*Spec, error) {
	c := *s
	r := &reader{origin: origin{name: "extension", dir: s.dir}}
	if e.Guidance != "" {
		c.guidance = located{r.origin, scalar(e.Guidance)}
	}
	if e.Examples != nil {
		c.examples = []*exampleSet{newExampleSet(r.name, e.Examples, e.Nearest)}
		c.examples[0].outputsOnly = e.OutputsOnly
	}
	var list *yaml.Node
	var err error
	if c.judge, err = parseModel(r.origin, e.Judge, s.judge); err != nil {
		return nil, err
	}
	if strings.TrimSpace(e.Rubric) != "" {
		list, r.err = parseInline(r.origin, e.Rubric)
	}
	if c.extendRubric(r, list, nil); r.err != nil {
		return nil, r.err
	}
	identity, _ := json.Marshal(e) // It holds only texts and a number.
	c.hash = sha256.Sum256(append(c.hash[:], identity...))
	return &c, c.finish()
}

// Guidance returns the spec's `guidance` as it was written.
func (s *Spec) Guidance() string { return new(reader).raw(s.guidance.node) }

// Package spec reads hone's spec files and turns them into loops.
//
// A spec is trusted like a Makefile: it can run commands and read files.
package spec

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
)

// Schema is the JSON Schema of a spec file, for editors.
//
//go:embed schema.json
var Schema string

// A Spec is a valid spec. It does not change, and is safe for concurrent use.
// The zero Spec is empty and can be filled in by [Spec.With].
type Spec struct {
	name  string
	files []string
	hash  [sha256.Size]byte

	dataFiles []dataFile
	hooks     Hooks
	// warnings are about text that was read, but perhaps not as it was meant.
	warnings []string

	prompt, system located
	vars           map[string]string
	rubric         []entry
	context        []contextEntry
	pass           float64
	limits         hone.Limits
	strategy       hone.Strategy
	noSteering     bool
	noCleaning     bool
	allowRepeats   bool
	extractCode    bool
	lessons        bool
	withholds      bool

	writer, judge, escalate *modelConfig
}

// located is a value that is read again for each set of variables.
type located struct {
	origin
	node *yaml.Node
}

var specKeys = []string{
	"name", "prompt", "system", "vars", "rubric", "pass", "context",
	"writer", "judge", "escalate", "limits", "strategy", "steer", "extract", "lessons", "not_passed", "$schema",
	"clean", "allow_repeats",
}

// Load reads a spec file and the files that it includes. Errors start with
// "file:line:".
func Load(path string) (*Spec, error) {
	text, err := textio.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is Load for a text that is, or would be, the file at path.
func Parse(path, text string) (*Spec, error) {
	r := &reader{origin: origin{name: path, dir: filepath.Dir(path)}}
	root, err := parseYAML(r.origin, text)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: a spec has keys such as `prompt:` and `rubric:`; "+
			"`hone init` writes one to start from", r.at(root))
	}
	f := r.fields(root, specKeys...)
	s := &Spec{
		name:         cmp.Or(r.raw(f["name"]), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))),
		prompt:       located{r.origin, f["prompt"]},
		system:       located{r.origin, f["system"]},
		vars:         r.defaults(f["vars"]),
		pass:         r.constant(f["pass"]).number(f["pass"], positive, 100),
		limits:       r.constant(f["limits"]).limits(f["limits"]),
		strategy:     hone.Strategy(r.constant(f["strategy"]).choice(f["strategy"], "auto", "revise", "fresh")),
		noSteering:   f["steer"] != nil && !r.constant(f["steer"]).flag(f["steer"]),
		noCleaning:   f["clean"] != nil && !r.constant(f["clean"]).flag(f["clean"]),
		allowRepeats: r.constant(f["allow_repeats"]).flag(f["allow_repeats"]),
		extractCode:  r.constant(f["extract"]).choice(f["extract"], "code") != "",
		lessons:      f["lessons"] != nil && r.constant(f["lessons"]).flag(f["lessons"]),
		withholds:    r.constant(f["not_passed"]).choice(f["not_passed"], "return", "error") == "error",
		writer:       r.model(f["writer"]),
		judge:        r.model(f["judge"]),
		escalate:     r.model(f["escalate"]),
	}
	r.raw(f["prompt"])
	r.raw(f["system"])
	s.warnOfCutText(r.origin, f["prompt"], f["system"], f["vars"], f["context"])
	for _, item := range items(f["context"]) {
		s.context = append(s.context, r.contextEntry(item))
	}
	s.note(filepath.Clean(path), text)
	s.addRubric(r, f["rubric"], []string{filepath.Clean(path)})
	if r.err != nil {
		return nil, r.err
	}
	s.noteDataFiles(s.rubric, s.context)
	return s, s.nameCriteria()
}

// constant returns r, having failed if n holds a variable. Variables can come
// from a request, which must not be able to raise a limit.
func (r *reader) constant(n *yaml.Node) *reader {
	if n != nil && placeholder.MatchString(flatten(n)) {
		r.fail(n, "variables work in prompts, criteria and context, but not here; write the value")
	}
	return r
}

func (r *reader) limits(n *yaml.Node) hone.Limits {
	f := r.fields(n, "rounds", "tokens", "cost", "time")
	return hone.Limits{
		Rounds: r.whole(f["rounds"], 1, 100),
		Tokens: r.whole(f["tokens"], 1, unbounded),
		Cost:   r.number(f["cost"], positive, unbounded),
		Time:   r.duration(f["time"]),
	}
}

func (r *reader) duration(n *yaml.Node) time.Duration {
	if n == nil {
		return 0
	}
	d, err := time.ParseDuration(strings.ReplaceAll(r.raw(n), " ", ""))
	if err != nil || d <= 0 {
		r.fail(n, "%q is not a length of time above zero; write it with a unit, such as 90s or 5m", n.Value)
	}
	return d
}

// Name returns the spec's name.
func (s *Spec) Name() string { return cmp.Or(s.name, "inline") }

// Criteria returns the ids of the rubric, in order.
func (s *Spec) Criteria() []string {
	ids := make([]string, len(s.rubric))
	for i, e := range s.rubric {
		ids[i] = e.id
	}
	return ids
}

// Lessons reports whether the spec asks for its runs to learn from each other.
func (s *Spec) Lessons() bool { return s.lessons }

// Withholds reports whether the proxy answers with an error, in place of a draft that did not pass.
func (s *Spec) Withholds() bool { return s.withholds }

// HasPrompt reports whether the spec can write, and not only evaluate.
func (s *Spec) HasPrompt() bool { return !isBlank(s.prompt.node) }

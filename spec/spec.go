// Package spec reads hone's spec files and turns them into loops.
//
// A spec is trusted like a Makefile: it can run commands and read files.
package spec

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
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
	name string
	// dir is the folder of the spec's own file.
	dir   string
	files []string
	hash  [sha256.Size]byte

	dataFiles []dataFile
	// inclusions holds, for each included file, the lines that include it.
	inclusions map[string][]inclusion
	// trustedVars are [Overrides.TrustedVars].
	trustedVars map[string]string
	hooks       Hooks
	// warnings are about text that was read, but perhaps not as it was meant.
	warnings []string

	prompt, system located
	guidance       located
	examples       []*exampleSet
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
	notPassed      string
	hasRubric      bool

	writer, judge, escalate *modelConfig
	code                    *Code
}

// located is a value that is read again for each set of variables.
type located struct {
	origin
	node *yaml.Node
}

var specKeys = []string{
	"name", "prompt", "system", "vars", "rubric", "pass", "context",
	"writer", "judge", "escalate", "limits", "strategy", "steer", "extract", "lessons", "not_passed", "$schema",
	"clean", "allow_repeats", "extends", "guidance", "examples", "code",
}

// Load reads a spec file and the files that it extends or includes. Errors start with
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
	s, err := parse(path, text, nil)
	if err != nil {
		return nil, err
	}
	return s, s.finish()
}

// parse reads a spec over its base. extending holds the files that extend it.
func parse(path, text string, extending []string) (*Spec, error) {
	r := &reader{origin: origin{name: path, dir: filepath.Dir(path)}}
	root, err := parseYAML(r.origin, text)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: a spec has keys such as `prompt:` and `rubric:`; "+
			"`hone init` writes one to start from", r.at(root))
	}
	for _, key := range []string{"test", "setup", "repo", "agent", "agent_command"} {
		if n := lookup(root, key); n != nil {
			r.fail(n, "`%s` belongs under `code`, as in code: {%[1]s: …}", key)
		}
	}
	f, own := r.fields(root, specKeys...), filepath.Clean(path)
	s := r.base(f["extends"], append(slices.Clip(extending), own))
	s.name = cmp.Or(r.raw(f["name"]), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	s.dir = r.dir
	inherited := s.files
	s.files = nil
	s.note(own, text)
	s.files = append(s.files, inherited...)

	if f["code"] != nil && s.code == nil {
		s.code = &Code{Repo: r.dir}
	}
	for key, value := range r.pairs(root) {
		s.set(r, key.Value, value)
	}
	if f["code"] != nil {
		s.setCode(r, f["code"], f)
	}
	s.warnOfCutText(r.origin, f["prompt"], f["system"], f["guidance"], f["vars"], f["context"], f["examples"])
	if s.extendRubric(r, f["rubric"], []string{own}); f["examples"] != nil && r.err == nil {
		s.examples = nil
		variables := s.Variables()
		for _, item := range items(f["examples"]) {
			s.examples = append(s.examples, r.exampleSet(item, maps.Keys(variables)))
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return s, s.nameCriteria()
}

// set reads one of a spec's keys. The rubric and the examples are read after all of these.
func (s *Spec) set(r *reader, key string, n *yaml.Node) {
	switch key {
	case "prompt":
		s.prompt = r.template(n)
	case "system":
		s.system = r.template(n)
	case "guidance":
		s.guidance = r.template(n)
	case "vars":
		s.vars = r.defaults(n)
	case "context":
		var added []contextEntry
		for _, item := range items(n) {
			added = append(added, r.contextEntry(item))
		}
		s.context = replaceOrAdd(s.context, added, func(e contextEntry) string { return e.as })
	case "writer":
		s.setWriter(n.Value, func() *modelConfig { return r.model(n) })
	case "judge":
		if s.codeJudge(n.Value) == NoJudge {
			n, _ = parseInline(r.origin, NoJudge) // It is valid.
		}
		s.judge = r.model(n)
	case "escalate":
		s.escalate = r.model(n)
	case "pass":
		s.pass = r.constant(n).number(n, positive, 100)
	case "limits":
		s.limits = limitsOver(s.limits, r.constant(n).limits(n))
	case "strategy":
		s.strategy = hone.Strategy(r.constant(n).choice(n, "auto", "revise", "fresh"))
	case "steer":
		s.noSteering = !r.constant(n).flag(n)
	case "clean":
		s.noCleaning = !r.constant(n).flag(n)
	case "allow_repeats":
		s.allowRepeats = r.constant(n).flag(n)
	case "extract":
		s.extractCode = r.constant(n).choice(n, "code") != ""
	case "lessons":
		s.lessons = r.constant(n).flag(n)
	case "not_passed":
		s.notPassed = r.constant(n).choice(n, "return", "error")
	}
}

func (r *reader) template(n *yaml.Node) located {
	r.raw(n)
	return located{r.origin, n}
}

// finish completes a spec to which nothing more will be added.
func (s *Spec) finish() error {
	s.dataFiles = nil
	s.noteDataFiles(s.rubric, s.context)
	for _, set := range s.examples {
		if set.path != "" {
			s.dataFiles = append(s.dataFiles, dataFile{set.path, sumOf(set.path)})
		}
	}
	return cmp.Or(s.finishCode(), s.nameCriteria(), s.checkExamples())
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

// limitsOver returns base with each limit that own sets.
func limitsOver(base, own hone.Limits) hone.Limits {
	return hone.Limits{
		Rounds: cmp.Or(own.Rounds, base.Rounds), Tokens: cmp.Or(own.Tokens, base.Tokens),
		Cost: cmp.Or(own.Cost, base.Cost), Time: cmp.Or(own.Time, base.Time),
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

// Limits returns those of each run.
func (s *Spec) Limits() hone.Limits { return s.limits }

// Lessons reports whether the spec asks for its runs to learn from each other.
func (s *Spec) Lessons() bool { return s.lessons }

// NotPassed says what the proxy does with a draft that did not pass: "return", "error", or "" to go
// by the criteria that it fails.
func (s *Spec) NotPassed() string { return s.notPassed }

// Essentials returns the criteria that are required, or that stop a run for review, with these
// variables. Their texts and checks are not filled in.
func (s *Spec) Essentials(vars map[string]string) (essentials hone.Rubric) {
	vars = s.withDefaults(vars)
	for _, e := range s.rubric {
		r, c := reader{origin: e.origin, vars: vars}, *e.unbound
		if c.ID = e.id; r.flag(e.fields["required"]) || r.choice(e.fields["on_fail"], "stop", "revise") == "stop" || r.err != nil {
			essentials = append(essentials, c)
		}
	}
	return essentials
}

// HasRubric reports whether the spec has a rubric. That may be `[]`, which leaves the criteria to each request.
func (s *Spec) HasRubric() bool { return s.hasRubric || len(s.rubric) > 0 }

// HasOwnRubric is HasRubric without the criteria that overrides have added.
func (s *Spec) HasOwnRubric() bool { return s.hasRubric }

// HasPrompt reports whether the spec can write, and not only evaluate.
func (s *Spec) HasPrompt() bool { return !isBlank(s.prompt.node) }

package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

// An entry is one criterion as it was written.
type entry struct {
	origin
	node   *yaml.Node
	id     string
	kind   string
	fields map[string]*yaml.Node
	when   *condition
	// included is the file that it was included from, or "".
	included string
	// by is the criterion's own judge, if it has one.
	by *modelConfig
	// terms are those of a glossary, which is read once.
	terms []check.Term
	// unbound is the criterion with a stand-in for each variable. dynamic says that it has any.
	unbound *hone.Criterion
	dynamic bool
	// paths are those of the files that it reads.
	paths []string
}

// Options of a criterion: those that any takes, and those of some kinds.
var (
	commonOptions = []string{"id", "text", "weight", "required", "feedback", "hidden", "when", "on_fail", "at"}
	matchOptions  = []string{"ignore_case", "whole_word"}
	judgeOptions  = append([]string{"score", "reference"}, judgingOptions...)
	runOptions    = []string{"timeout", "sandbox"}
	criterionKeys = slices.Concat([]string{"judge", "include", "from", "hearsay", "instead", "columns"}, slices.Sorted(maps.Keys(kinds)),
		commonOptions, matchOptions, judgeOptions, runOptions)
)

// entry reads a criterion and validates all that needs no variable.
func (r *reader) entry(n *yaml.Node) entry {
	e := entry{origin: r.origin, node: n, kind: "judge", fields: map[string]*yaml.Node{"judge": n}}
	if n.Kind != yaml.ScalarNode {
		r.hintAtSentence(n)
		e.fields = r.fields(n, criterionKeys...)
		e.kind = r.kindOf(n, e.fields)
	}
	if r.err != nil {
		return e
	}
	e.id = strings.TrimSpace(r.raw(e.fields["id"]))
	e.when, e.included = r.condition(e.fields["when"]), r.included
	e.by = r.ownJudge(e.fields["by"])
	e.terms = r.glossary(e.fields["glossary"], e.fields["columns"])
	r.dynamic, r.paths = false, nil
	c := r.criterion(e)
	e.unbound, e.dynamic, e.paths = &c, r.dynamic, r.paths
	r.narrow(e, c)
	return e
}

// hintAtSentence spots `- Tone: warm`, which YAML reads as a key and a value.
func (r *reader) hintAtSentence(n *yaml.Node) {
	if n.Kind != yaml.MappingNode || len(n.Content) != 2 || isBareTemplate(n) {
		return
	}
	if key := n.Content[0].Value; !slices.Contains(criterionKeys, key) {
		r.fail(n, "unknown key %q; did you mean %q? If this is a sentence, put it in quotes: - \"%s: %s\"",
			key, nearest(key, criterionKeys), key, n.Content[1].Value)
	}
}

func (r *reader) kindOf(n *yaml.Node, fields map[string]*yaml.Node) string {
	keys := slices.Sorted(maps.Keys(fields))
	named := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key != "judge" && kinds[key].build == nil })
	if len(named) != 1 {
		if len(named) == 0 {
			r.fail(n, "this criterion says nothing to decide; add `judge: a sentence` or a check such as `contains`")
		} else {
			r.fail(n, "one criterion has both %q and %q; start the second with its own dash", named[0], named[1])
		}
		return ""
	}
	options := kinds[named[0]].options
	if named[0] == "judge" {
		options = judgeOptions
	}
	for _, key := range keys {
		if key != named[0] && !slices.Contains(commonOptions, key) && !slices.Contains(options, key) {
			r.fail(fields[key], "%q does not go with %q; remove it", key, named[0])
		}
	}
	return named[0]
}

func (r *reader) criterion(e entry) hone.Criterion {
	f := e.fields
	c := hone.Criterion{
		Weight:   r.number(f["weight"], positive, unbounded),
		Required: r.flag(f["required"]),
		Hidden:   r.flag(f["hidden"]),
		Feedback: strings.TrimSpace(r.text(f["feedback"])),
		Review:   r.choice(f["on_fail"], "stop", "revise") == "stop",
	}
	if e.kind == "judge" {
		c.Text, c.Reference, c.Scale = strings.TrimSpace(r.text(f["judge"])), r.text(f["reference"]), r.scale(f["score"])
		if c.Text == "" {
			r.fail(e.node, "this criterion is empty; write a sentence or remove it")
		}
		if f["text"] != nil {
			r.fail(f["text"], "`text` words a check for the writer; a sentence for the judge needs none")
		}
		c.Judging = r.judging(hone.Judging{}, f)
		return c
	}
	if r.isAboutClaims(e) {
		c.Text, c.Judging = r.claims(f)
		return c
	}
	built, err := kinds[e.kind].build(arguments{r, f[e.kind], r.matchOf(f, nil), f, e.terms})
	if err == nil && f["instead"] != nil {
		built, err = check.Instead(built, r.text(f["instead"]))
	}
	if err != nil && r.isSettled() {
		r.fail(f[e.kind], "%s: %w", e.kind, err)
	}
	if built != nil {
		c.Check, c.Text = built, built.Requirement()
	}
	if f["text"] != nil {
		c.Text = strings.TrimSpace(r.text(f["text"]))
	}
	return c
}

// narrow applies the entry's `at`, if it has one.
func (r *reader) narrow(e entry, c hone.Criterion) hone.Criterion {
	n := e.fields["at"]
	if n == nil {
		return c
	}
	if placeholder.MatchString(r.raw(n)) {
		r.fail(n, "`at` cannot have variables; write the path")
	}
	// Each of these multiplies the work of matching.
	if steps := costlyStep.FindAllString(n.Value, 3); len(steps) > 2 || strings.Count(n.Value, "$") > 1 {
		r.trusted(n, "a path with a second $, or with more than two of `..`, `?` and `,`")
	}
	narrowed, err := check.At(n.Value, c)
	if err != nil {
		r.fail(n, "at: %w", err)
	}
	if e.fields["text"] != nil {
		narrowed.Text = c.Text
	}
	return narrowed
}

var costlyStep = regexp.MustCompile(`\.\.|[?,]`)

func (r *reader) scale(n *yaml.Node) *hone.Scale {
	if n == nil {
		return nil
	}
	f := r.fields(n, "min", "of")
	if f["min"] == nil || f["of"] == nil {
		r.fail(n, "a score needs both numbers, as in {min: 8, of: 10}")
		return nil
	}
	scale := &hone.Scale{Min: r.number(f["min"], positive, unbounded), Of: r.number(f["of"], 1, unbounded)}
	if scale.Min > scale.Of && r.isSettled() {
		r.fail(n, "no draft can score %g of %g; lower min", scale.Min, scale.Of)
	}
	return scale
}

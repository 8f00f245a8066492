package spec

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"
)

// An origin is where some YAML came from.
type origin struct {
	// name is a file's path, or what else to call it in errors.
	name string
	// dir is what paths are relative to.
	dir string
	// data cannot name a command, a file, a URL or an environment variable.
	data bool
}

func (o origin) at(n *yaml.Node) string {
	if n.Line == 0 {
		return o.name
	}
	return fmt.Sprintf("%s:%d", o.name, n.Line)
}

// A reader turns nodes into values. It keeps the first error and gives zero
// values after it, and for a nil node, so that callers check once.
type reader struct {
	origin
	err error
	// vars fill in templates. While nil, a spec is only being validated.
	vars map[string]string
	// dynamic is set once a value has depended on the variables.
	dynamic bool
	// paths are those of the files that the present criterion or source has named.
	paths []string
	// included is the path of the file being read, if it was included.
	included string
	// trustedVars hold the values that come from no case or request.
	trustedVars []map[string]string
}

func (r *reader) fail(n *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %w", r.at(n), fmt.Errorf(format, args...))
	}
}

// reject is fail for a value, which a template may yet put right.
func (r *reader) reject(n *yaml.Node, format string, args ...any) {
	if r.vars != nil || !placeholder.MatchString(n.Value) {
		r.fail(n, format, args...)
	}
}

// isSettled is false once a stand-in has taken the place of a variable.
func (r *reader) isSettled() bool { return r.vars != nil || !r.dynamic }

// pairs yields the keys and values of a mapping.
func (r *reader) pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if isBlank(n) {
			return
		}
		if n.Kind != yaml.MappingNode || isBareTemplate(n) {
			r.wrongKind(n, "keys and values, such as {max: 80}")
			return
		}
		seen := map[string]bool{}
		for pair := range slices.Chunk(n.Content, 2) {
			if seen[pair[0].Value] {
				r.fail(pair[0], "%q is given twice; remove one", pair[0].Value)
			}
			seen[pair[0].Value] = true
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// fields returns a mapping's values, whose keys must be among valid.
func (r *reader) fields(n *yaml.Node, valid ...string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for key, value := range r.pairs(n) {
		switch {
		case slices.Contains(valid, key.Value):
		case key.Value == "hearsay":
			r.fail(key, "`hearsay` belongs to the criterion `grounded: claims`; put it under that, with the same indentation")
		default:
			r.fail(key, "unknown key %q; did you mean %q?", key.Value, nearest(key.Value, valid))
		}
		fields[key.Value] = value
	}
	return fields
}

func nearest(word string, valid []string) string {
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(word), to) }
	return slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

// items returns a list's items. One value stands for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case isBlank(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

func isBlank(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0
}

// isBareTemplate spots {{name}} without quotes, which YAML reads as a mapping
// inside a mapping.
func isBareTemplate(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Kind == yaml.MappingNode
}

func (r *reader) wrongKind(n *yaml.Node, wanted string) {
	switch {
	case isBareTemplate(n):
		r.fail(n, quoteTemplateHint)
	case n.Kind == yaml.MappingNode && len(n.Content) == 2:
		r.fail(n, "expected %s; if this is text with a colon, put it in quotes", wanted)
	default:
		r.fail(n, "expected %s", wanted)
	}
}

// raw returns a scalar as it was typed.
func (r *reader) raw(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		r.wrongKind(n, "a single value")
	}
	return n.Value
}

// text returns a scalar with its variables filled in.
func (r *reader) text(n *yaml.Node) string { return r.expand(n, asIs) }

// nonEmpty is text for what a check looks for.
func (r *reader) nonEmpty(n *yaml.Node) string {
	text := r.text(n)
	if text == "" || strings.TrimSpace(text) == "" && text != n.Value {
		r.fail(n, "this text is empty, so the check would mean nothing; give it, or its variable, a value")
	}
	return text
}

func (r *reader) texts(n *yaml.Node) []string {
	var texts []string
	for _, item := range items(n) {
		texts = append(texts, r.nonEmpty(item))
	}
	if texts == nil {
		r.fail(n, "expected a text or a list of texts")
	}
	return texts
}

func (r *reader) stringMap(n *yaml.Node) map[string]string {
	values := map[string]string{}
	for key, value := range r.pairs(n) {
		values[r.raw(key)] = r.raw(value)
	}
	return values
}

// choice returns one of options, or "" for a nil node.
func (r *reader) choice(n *yaml.Node, options ...string) string {
	value := strings.ToLower(r.text(n))
	if n != nil && !slices.Contains(options, value) {
		r.reject(n, "%q is not one of: %s", value, strings.Join(options, ", "))
	}
	return value
}

func (r *reader) flag(n *yaml.Node) bool {
	return slices.Contains([]string{"true", "yes", "on"}, r.choice(n, "true", "false", "yes", "no", "on", "off"))
}

// number returns a number from least to most, or 0 for a nil node.
func (r *reader) number(n *yaml.Node, least, most float64) float64 {
	if n == nil {
		return 0
	}
	text := strings.TrimSpace(r.text(n))
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(value):
		r.reject(n, "%q is not a number; write it in digits alone, such as 80", text)
	case value < least && least == positive:
		r.reject(n, "%s is too low; it must be above 0", text)
	case value < least:
		r.reject(n, "%s is too low; the least is %g", text, least)
	case value > most:
		r.reject(n, "%s is too high; the most is %.0f", text, most)
	}
	return value
}

// Bounds for number.
const (
	positive  = math.SmallestNonzeroFloat64
	unbounded = math.MaxInt32
)

func (r *reader) whole(n *yaml.Node, least, most float64) int {
	value := r.number(n, least, most)
	if value != math.Trunc(value) {
		r.reject(n, "%g is not a whole number", value)
	}
	return int(value)
}

// trusted fails if the YAML arrived as data.
func (r *reader) trusted(n *yaml.Node, what string) {
	if r.data {
		r.fail(n, "criteria that arrive as data cannot name %s; put this one in the spec", what)
	}
}

// path returns a file's path.
func (r *reader) path(n *yaml.Node) string {
	r.trusted(n, "a file")
	path := r.raw(n)
	if path == "" || placeholder.MatchString(path) {
		r.fail(n, "expected a path, without variables")
	}
	path = r.resolve(path)
	r.paths = append(r.paths, path)
	return path
}

func (o origin) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.dir, path)
}

// commandLine returns a command, which no variable's value may enter.
func (r *reader) commandLine(n *yaml.Node) string {
	r.trusted(n, "a command")
	line := r.raw(n)
	if strings.TrimSpace(line) == "" {
		r.fail(n, "the command is empty")
	}
	for _, m := range placeholder.FindAllStringSubmatch(line, -1) {
		if m[1] != "" {
			r.fail(n, `a variable never enters a command line; write "$HONE_VAR_%s" for %s`,
				strings.ToUpper(m[1]), m[0])
		}
	}
	return strings.ReplaceAll(line, `\{{`, "{{")
}

package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
)

const quoteTemplateHint = `a value that starts with {{ needs quotes: "{{name}}"`

// syntaxHints explain the usual ways in which plain text breaks YAML.
var syntaxHints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(^\s*-|[:\[,])\s*\{\{`), quoteTemplateHint},
	{regexp.MustCompile(`:\s+".*\\`), "inside double quotes a backslash escapes; put a regex in single quotes"},
	{regexp.MustCompile(`:\s+[^"'{\[|>].*:(\s|$)`), "put text that holds a colon in quotes"},
}

// parseYAML returns the one document of text, with its aliases resolved.
func parseYAML(o origin, text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s:1: it is empty; `hone init` writes a spec to start from", o.name)
	case err != nil:
		return nil, syntaxError(o, text, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isBlank(second.Content[0])) {
		return nil, fmt.Errorf("%s:%d: there is more after the spec's end; remove the --- or fix the indentation",
			o.name, max(second.Line, 1))
	}
	budget := 200_000
	root := resolve(document.Content[0], &budget)
	if budget < 0 {
		return nil, fmt.Errorf("%s:1: its aliases expand too far; write the values out", o.name)
	}
	return root, nil
}

func syntaxError(o origin, text string, err error) error {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if syntax, ok := errors.AsType[*yaml.ParserError](err); ok {
		line, message = max(syntax.Line, 1), syntax.Message
	}
	// The parser names the line where the enclosing block starts. The culprit
	// is the first line at which the text so far fails in the same way.
	lines := strings.SplitAfter(text, "\n")
	const mostLines = 500
	for end := line; end <= min(len(lines), line+mostLines); end++ {
		if partial := yaml.Unmarshal([]byte(strings.Join(lines[:end], "")), new(yaml.Node)); partial != nil &&
			strings.HasSuffix(partial.Error(), message) {
			line = end
			break
		}
	}
	hint := "check its indentation and quotes"
	for _, h := range slices.Backward(syntaxHints) {
		if line <= len(lines) && h.line.MatchString(lines[line-1]) {
			hint = h.hint
		}
	}
	return fmt.Errorf("%s:%d: not valid YAML (%s); %s", o.name, line, message, hint)
}

// resolve returns a copy of n without aliases or merge keys.
func resolve(n *yaml.Node, budget *int) *yaml.Node {
	if *budget--; *budget < 0 {
		return &yaml.Node{}
	}
	if n.Kind == yaml.AliasNode {
		return resolve(n.Alias, budget)
	}
	resolved := *n
	resolved.Content = nil
	for _, child := range n.Content {
		resolved.Content = append(resolved.Content, resolve(child, budget))
	}
	if n.Kind == yaml.MappingNode {
		resolved.Content = merged(resolved.Content)
	}
	return &resolved
}

func merged(content []*yaml.Node) []*yaml.Node {
	var own, inherited []*yaml.Node
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Tag != "!!merge" {
			own = append(own, pair...)
			continue
		}
		for _, parent := range items(pair[1]) {
			if parent.Kind == yaml.MappingNode {
				inherited = append(inherited, parent.Content...)
			}
		}
	}
	for pair := range slices.Chunk(inherited, 2) {
		if lookup(&yaml.Node{Kind: yaml.MappingNode, Content: own}, pair[0].Value) == nil {
			own = append(own, pair...)
		}
	}
	return own
}

// lookup returns the value of a key, if n is a mapping that has it.
func lookup(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// warnOfCutText warns of unquoted text such as `order #4417`, which YAML ends at the #.
// A comment that is meant as one has a space after its #.
func (s *Spec) warnOfCutText(o origin, nodes ...*yaml.Node) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		comment, _, _ := strings.Cut(n.LineComment, "\n")
		if n.Kind == yaml.ScalarNode && n.Style == 0 && len(comment) > 1 && !strings.ContainsAny(comment[1:2], " \t#") {
			s.warn("%s: YAML reads %q as a comment, which leaves %q; to keep it, write %s", o.at(n), comment,
				n.Value, textio.QuoteJSON(n.Value+" "+comment))
		}
		s.warnOfCutText(o, n.Content...)
	}
}

func (s *Spec) warn(format string, args ...any) {
	s.warnings = append(slices.Clip(s.warnings), fmt.Sprintf(format, args...))
}

// Warnings says what was left out of the spec's text, perhaps against its author's wish.
func (s *Spec) Warnings() []string { return slices.Clone(s.warnings) }

// parseInline reads a flag's or a column's text, in which lines mean nothing.
func parseInline(o origin, text string) (*yaml.Node, error) {
	if gjson.Valid(text) { // YAML cannot read JSON's surrogate pairs
		return fromJSON(gjson.Parse(text)), nil
	}
	n, err := parseYAML(o, text)
	if err == nil {
		forgetLines(n)
	}
	return n, err
}

func forgetLines(n *yaml.Node) {
	n.Line = 0
	for _, child := range n.Content {
		forgetLines(child)
	}
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: yaml.DoubleQuotedStyle}
}

func fromJSON(value gjson.Result) *yaml.Node {
	switch value.Type {
	case gjson.String:
		return scalar(value.Str)
	case gjson.JSON:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for key, item := range value.ForEach {
			if value.IsObject() {
				n.Content = append(n.Content, scalar(key.Str))
			}
			n.Content = append(n.Content, fromJSON(item))
		}
		if value.IsObject() {
			n.Kind = yaml.MappingNode
		}
		return n
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
	}
}

// json writes n as JSON, in its own order. An unquoted scalar that is a JSON
// literal stays one; all else is text.
func (r *reader) json(n *yaml.Node) json.RawMessage { return r.jsonWith(n, r.text) }

// jsonWith is json with text to read each scalar.
func (r *reader) jsonWith(n *yaml.Node, text func(*yaml.Node) string) json.RawMessage {
	var parts []string
	switch n.Kind {
	case yaml.MappingNode:
		for key, value := range r.pairs(n) {
			parts = append(parts, textio.QuoteJSON(r.raw(key))+":"+string(r.jsonWith(value, text)))
		}
		return json.RawMessage("{" + strings.Join(parts, ",") + "}")
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, string(r.jsonWith(item, text)))
		}
		return json.RawMessage("[" + strings.Join(parts, ",") + "]")
	default:
		if n.Style == 0 && gjson.Valid(n.Value) {
			return json.RawMessage(n.Value)
		}
		return json.RawMessage(textio.QuoteJSON(text(n)))
	}
}

func (r *reader) object(n *yaml.Node) map[string]any {
	object := map[string]any{}
	if n != nil && json.Unmarshal(r.json(n), &object) != nil {
		r.wrongKind(n, "keys and values")
	}
	return object
}

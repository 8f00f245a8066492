package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/report"
)

// keyOrder puts first what a person reads first. Other keys come before the examples.
var keyOrder = map[string]int{"id": -2, "model": -2, "judge": -1, "grounded": -1, "examples": 1}

func nodeOf(value any) (*yaml.Node, error) {
	var n *yaml.Node
	var children []any
	switch value := value.(type) {
	case string:
		return text(value), nil
	case []any:
		n, children = &yaml.Node{Kind: yaml.SequenceNode}, value
	case map[string]any:
		n = mapping()
		byOrder := func(a, b string) int { return cmp.Or(keyOrder[a]-keyOrder[b], cmp.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byOrder) {
			children = append(children, key, value[key])
		}
	default:
		n = &yaml.Node{}
		return n, n.Encode(value)
	}
	for _, child := range children {
		node, err := nodeOf(child)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, node)
	}
	return n, nil
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

// text returns a scalar that reads back as value. Block style is the easier to edit, but
// cannot hold every text.
func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	isPlain := func(r rune) bool { return r == '\n' || unicode.IsPrint(r) }
	if value != strings.TrimSpace(value) || strings.ContainsFunc(value, func(r rune) bool { return !isPlain(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// comment keeps a case's name, whatever it holds, from becoming part of the spec.
func comment(line string) string {
	const width = 500
	return "# " + report.Clip(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, line), width)
}

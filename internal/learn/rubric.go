package learn

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// SaveRubric writes a spec that extends base with these criteria, under a header of comments.
func SaveRubric(path, base string, header []string, criteria []map[string]any, note func(string)) error {
	extends, err := relativePath(base, path)
	if err != nil {
		return err
	}
	rubric := &yaml.Node{Kind: yaml.SequenceNode}
	for _, keys := range criteria {
		criterion, err := nodeOf(keys)
		if err != nil {
			return err
		}
		rubric.Content = append(rubric.Content, criterion)
	}
	return writeSpec(path, header, mapping(text("extends"), text(extends), text("rubric"), rubric), note)
}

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

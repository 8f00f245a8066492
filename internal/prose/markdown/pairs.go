package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// A Pair is the marks around emphasis, or around the text of a link or an image.
type Pair struct{ Open, Close Range }

// addEmphasis finds the delimiters, whose places the tree does not keep. They are the asterisks and
// underscores of the blocks that are neither text nor in a piece. It spoils body.
func (d *Document) addEmphasis(root ast.Node, body []byte) {
	for _, p := range d.Pieces {
		fill(body[p.Start:p.End], 0)
	}
	var opened []Range
	at := 0
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The walker returns no error.
		switch node := node.(type) {
		case *ast.Text:
			at = max(at, node.Segment.Stop)
		case *ast.Emphasis:
			at += max(0, slices.IndexFunc(body[at:], func(b byte) bool { return b == '*' || b == '_' }))
			mark := Range{at, min(at+node.Level, len(body))}
			if at = mark.End; entering {
				opened = append(opened, mark)
				break
			}
			if open := opened[len(opened)-1]; open.Of(d.Source) == mark.Of(d.Source) && strings.Trim(mark.Of(d.Source), "*_") == "" {
				d.Pairs = append(d.Pairs, Pair{open, mark})
			}
			opened = opened[:len(opened)-1]
		default:
			if entering && node.Type() == ast.TypeBlock && node.Lines().Len() > 0 {
				at = node.Lines().At(0).Start
			}
		}
		return ast.WalkContinue, nil
	})
	slices.SortFunc(d.Pairs, func(a, b Pair) int { return a.Open.Start - b.Open.Start })
}

// PairsIn returns the pairs that open in r.
func (d *Document) PairsIn(r Range) []Pair {
	return overlapping(d.Pairs, r, func(p Pair) Range { return p.Open })
}

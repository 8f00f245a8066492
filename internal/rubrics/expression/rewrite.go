package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// operandsOf returns the two sides of a comparison or of a call to near.
func operandsOf(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.BinaryNode:
		if slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, n.Operator) {
			return []ast.Node{n.Left, n.Right}
		}
	case *ast.CallNode:
		if n.Callee.String() == "near" && len(n.Arguments) == 3 {
			return n.Arguments[:2]
		}
	}
	return nil
}

// A surveyor reads the tree as it was written.
type surveyor struct {
	e        *Expression
	optional map[string]bool
	operands [][2]string
}

func varName(node ast.Node) string {
	if member, ok := node.(*ast.MemberNode); ok && !member.Optional && member.Node.String() == "vars" {
		if name, ok := member.Property.(*ast.StringNode); ok {
			return name.Value
		}
	}
	return ""
}

func (s *surveyor) Visit(node *ast.Node) {
	if sides := operandsOf(*node); sides != nil {
		s.operands = append(s.operands, [2]string{sides[0].String(), sides[1].String()})
	}
	if name := varName(*node); name != "" {
		s.e.Vars = append(s.e.Vars, name)
	}
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		s.e.UsesJSON = s.e.UsesJSON || n.Value == "json"
		s.e.UsesDraft = s.e.UsesDraft || n.Value == "draft"
	case *ast.BinaryNode:
		if n.Operator == "??" {
			s.optional[varName(n.Left)] = true
		}
		if name, ok := n.Left.(*ast.StringNode); ok && n.Operator == "in" && n.Right.String() == "vars" {
			s.optional[name.Value] = true
		}
	}
}

// A rewriter meets the comparisons in the order that the surveyor did.
type rewriter struct{ operands [][2]string }

func (r *rewriter) Visit(node *ast.Node) {
	if operandsOf(*node) == nil || len(r.operands) == 0 {
		return
	}
	call := &ast.CallNode{}
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		call.Callee, call.Arguments = &ast.IdentifierNode{Value: "Compare"}, []ast.Node{&ast.StringNode{Value: n.Operator}, n.Left, n.Right}
	case *ast.CallNode:
		call.Callee, call.Arguments = &ast.IdentifierNode{Value: "Near"}, n.Arguments
	}
	call.Arguments = append(call.Arguments, &ast.StringNode{Value: r.operands[0][0]}, &ast.StringNode{Value: r.operands[0][1]})
	r.operands = r.operands[1:]
	ast.Patch(node, call)
}

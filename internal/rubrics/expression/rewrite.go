package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// operandsOf returns the two sides of a comparison or of a call to near.
func operandsOf(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.BinaryNode:
		if comparisons[n.Operator] != nil {
			return []ast.Node{n.Left, n.Right}
		}
	case *ast.CallNode:
		if n.Callee.String() == "near" && len(n.Arguments) == 3 {
			return n.Arguments[:2]
		}
	}
	return nil
}

// survey returns an Expression that says only what a tree reads.
func survey(tree ast.Node) *Expression {
	s := surveyor{e: &Expression{}, optional: map[string]bool{}}
	ast.Walk(&tree, &s)
	s.e.Vars = slices.DeleteFunc(s.e.Vars, func(name string) bool { return s.optional[name] })
	return s.e
}

// A surveyor reads the tree as it was written.
type surveyor struct {
	e        *Expression
	optional map[string]bool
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

// A visitor is a function that walks a tree.
type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// rewriteComparison makes a comparison a call of the scope's method, which converts its operands.
func rewriteComparison(node *ast.Node) {
	if operandsOf(*node) == nil {
		return
	}
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		ast.Patch(node, &ast.CallNode{
			Callee:    &ast.IdentifierNode{Value: "Compare"},
			Arguments: []ast.Node{&ast.StringNode{Value: n.Operator}, n.Left, n.Right},
		})
	case *ast.CallNode:
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "Near"}, Arguments: n.Arguments})
	}
}

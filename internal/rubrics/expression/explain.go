package expression

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// An explainer finds the values that made an expression false, by evaluating its parts.
type explainer struct {
	scope *scope
	// declarations are the `let` statements that the parts can read.
	declarations string
	evaluations  int
	reasons      []string
}

func explain(source string, s *scope) []string {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil
	}
	x := explainer{scope: s}
	x.blame(tree.Node, true)
	return x.reasons
}

// value evaluates a part. It gives up on a long expression, whose parts would cost too much.
func (x *explainer) value(source string) (value any, ok bool) {
	const mostEvaluations = 60
	if x.evaluations++; x.evaluations > mostEvaluations {
		return nil, false
	}
	program, err := compile(x.declarations+source, metered)
	if err != nil {
		return nil, false
	}
	value, err = expr.Run(program, x.scope)
	return value, err == nil
}

// blame adds the reasons why node, which is known not to be want, is not.
func (x *explainer) blame(node ast.Node, want bool) {
	const mostReasons = 3
	if len(x.reasons) >= mostReasons {
		return
	}
	if sides := operandsOf(node); sides != nil {
		x.add("%s, against %s", x.describe(sides[0]), x.describe(sides[1]))
		return
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		x.blame(n.Node, !want)
	case *ast.BinaryNode:
		x.blameOperator(n, want)
	case *ast.BuiltinNode:
		x.blameItem(n, want)
	case *ast.VariableDeclaratorNode:
		x.declarations += fmt.Sprintf("let %s = %s; ", n.Name, n.Value)
		x.blame(n.Expr, want)
	case *ast.ConditionalNode:
		if holds, ok := x.value(n.Cond.String()); ok && holds == true {
			x.blame(n.Exp1, want)
		} else if ok {
			x.blame(n.Exp2, want)
		}
	default:
		x.add("%s", x.describe(node))
	}
}

// verbs words each operator, first as it fails and then as it holds.
var verbs = map[string][2]string{
	"in":         {"is not in", "is in"},
	"contains":   {"does not contain", "contains"},
	"matches":    {"does not match", "matches"},
	"startsWith": {"does not start with", "starts with"},
	"endsWith":   {"does not end with", "ends with"},
}

func (x *explainer) blameOperator(n *ast.BinaryNode, want bool) {
	switch n.Operator {
	case "and", "&&", "or", "||":
		for _, side := range []ast.Node{n.Left, n.Right} {
			if holds, ok := x.value(side.String()); ok && holds == !want {
				x.blame(side, want)
			}
		}
		return
	}
	forms, ok := verbs[n.Operator]
	if !ok {
		x.add("%s", x.describe(n))
		return
	}
	verb := forms[0]
	if !want {
		verb = forms[1]
	}
	left, right := x.describe(n.Left), x.shown(n.Right)
	if n.Left.String() == "draft" {
		left = "the draft"
	} else if left != n.Left.String() {
		left += ", which"
	}
	x.add("%s %s %s", left, verb, right)
}

// blameItem names the first item that breaks an all, a none or a negated any.
func (x *explainer) blameItem(n *ast.BuiltinNode, want bool) {
	var test *ast.PredicateNode
	if len(n.Arguments) == 2 {
		test, _ = n.Arguments[1].(*ast.PredicateNode)
	}
	if test == nil {
		x.add("%s", x.describe(n))
		return
	}
	list, wantOfItem := n.Arguments[0], n.Name == "all"
	if n.Name == "one" || want == (n.Name == "any") { // No single item is at fault.
		count, _ := x.value(fmt.Sprintf("count(%s, %s)", list, test))
		x.add("%s holds for %v of the items of %s", shorten(test.String()), count, shorten(list.String()))
		return
	}
	found, _ := x.value(fmt.Sprintf("findIndex(%s, (%s) != %t)", list, test, wantOfItem))
	if index, ok := found.(int); ok {
		item := &ast.MemberNode{Node: list, Property: &ast.IntegerNode{Value: index}}
		x.blame(withItem(test.Node, item), wantOfItem)
	}
}

// withItem returns test with item in the place of its #. An inner predicate keeps its own.
func withItem(test, item ast.Node) ast.Node {
	inner := map[ast.Node]bool{}
	ast.Walk(&test, visitor(func(node *ast.Node) {
		if predicate, ok := (*node).(*ast.PredicateNode); ok {
			ast.Walk(&predicate.Node, visitor(func(node *ast.Node) { inner[*node] = true }))
		}
	}))
	ast.Walk(&test, visitor(func(node *ast.Node) {
		if pointer, ok := (*node).(*ast.PointerNode); ok && pointer.Name == "" && !inner[*node] {
			*node = item
		}
	}))
	return test
}

func (x *explainer) add(format string, args ...any) {
	x.reasons = append(x.reasons, fmt.Sprintf(format, args...))
}

// describe says what a part is, unless it is its own value.
func (x *explainer) describe(node ast.Node) string {
	source, shown := shorten(node.String()), x.shown(node)
	if shown == source {
		return shown
	}
	return source + " is " + shown
}

// shown returns the value of a part, or its source if that cannot be evaluated.
func (x *explainer) shown(node ast.Node) string {
	value, ok := x.value(node.String())
	switch v := value.(type) {
	case string:
		return strconv.Quote(shorten(v))
	case float64:
		return strconv.FormatFloat(math.Round(v*1e9)/1e9, 'f', -1, 64)
	case []any, map[string]any:
		if encoded, err := json.Marshal(v); err == nil {
			return shorten(string(encoded))
		}
	case nil:
		if !ok {
			return shorten(node.String())
		}
		return "nil"
	}
	return shorten(fmt.Sprint(value))
}

func shorten(text string) string {
	if start := fmt.Sprintf("%.80s", text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

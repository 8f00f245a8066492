package expression

import (
	"errors"
	"reflect"
	"regexp/syntax"
	"time"

	"github.com/expr-lang/expr/ast"
)

// ErrTooCostly is the error of an evaluation that was given up.
var ErrTooCostly = errors.New("the expression takes too much work on this input; " +
	"avoid a loop within a loop, and copying the text in a loop")

// Work is counted in bytes made or read. The clock catches what the count does not see.
const (
	workAllowed, workPerInputByte = 32 << 20, 64
	workPerItem                   = 16
	timeAllowed                   = 2 * time.Second
)

// A meter bounds the work of one evaluation, with that of explaining it.
type meter struct {
	workLeft int
	deadline time.Time
}

func newMeter(in Input) *meter {
	return &meter{workAllowed + workPerInputByte*len(in.Draft), time.Now().Add(timeAllowed)}
}

// spend panics, which the expression's machine reports as an error.
func (m *meter) spend(work int) {
	if m.workLeft -= work; m.workLeft < 0 {
		panic(ErrTooCostly)
	}
}

// weigh charges for all of a value, so that a list that holds another twice costs double.
func (m *meter) weigh(v reflect.Value) {
	m.spend(workPerItem)
	switch v.Kind() {
	case reflect.String:
		m.spend(v.Len())
	case reflect.Interface:
		m.weigh(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			m.weigh(v.Index(i))
		}
	case reflect.Map:
		for item := v.MapRange(); item.Next(); {
			m.weigh(item.Value())
		}
	}
}

// Step charges for one turn of a loop, and returns its value.
func (s *scope) Step(value any) any {
	if s.meter.spend(workPerItem); time.Now().After(s.meter.deadline) {
		s.meter.spend(s.meter.workLeft + 1)
	}
	return value
}

// Made charges for a value that has just been made, and returns it.
func (s *scope) Made(value any) any {
	s.meter.weigh(reflect.ValueOf(value))
	return s.Step(value)
}

// Pattern charges for matching a pattern against the draft, and returns the pattern.
func (s *scope) Pattern(pattern any) any {
	source, _ := pattern.(string)
	s.meter.spend(PatternSize(source) * len(s.Draft) / 4)
	return pattern
}

// addMeter makes every loop, and all that makes a text or a list, report to the meter.
func addMeter(node *ast.Node) {
	through := func(method string, inner *ast.Node) {
		ast.Patch(inner, &ast.CallNode{Callee: &ast.IdentifierNode{Value: method}, Arguments: []ast.Node{*inner}})
	}
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		through("Step", &n.Node)
	case *ast.BuiltinNode, *ast.ArrayNode, *ast.MapNode:
		through("Made", node)
	case *ast.BinaryNode:
		if n.Operator == "+" {
			through("Made", node)
		} else if n.Operator == "matches" && !isSmallPattern(n.Right) {
			through("Pattern", &n.Right)
		}
	}
}

// isSmallPattern reports whether a pattern is a literal that is quick to match.
func isSmallPattern(pattern ast.Node) bool {
	const largest = 500
	literal, ok := pattern.(*ast.StringNode)
	return ok && PatternSize(literal.Value) <= largest
}

// LargestPattern is the most instructions for a pattern from a request. Matching may take that many steps a byte.
const LargestPattern = 3000

// PatternSize returns the instructions that a pattern compiles to, or zero if it is not valid.
func PatternSize(source string) int {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return 0
	}
	return len(program.Inst)
}

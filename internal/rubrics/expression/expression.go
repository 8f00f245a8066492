// Package expression evaluates the conditions of `expr` and `when`, and says
// which values made one false.
package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// An Expression is a compiled condition. It is safe for concurrent use.
type Expression struct {
	source  string
	program *vm.Program
	// Vars are the variables that it reads without a fallback.
	Vars []string
	// UsesJSON and UsesDraft say whether it reads those.
	UsesJSON, UsesDraft bool
}

// Input is what an expression can read.
type Input struct {
	Draft string         `expr:"draft"`
	Vars  map[string]any `expr:"vars"`
	JSON  any            `expr:"json"`
}

// A scope is one evaluation. Comparisons become calls of its methods.
type scope struct {
	Input
	meter *meter
}

// Compile parses source, which must give true or false.
func Compile(source string) (*Expression, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, oneLine(err)
	}
	e := survey(tree.Node)
	e.source = source
	// The meter hides the types of values, so they are checked without it.
	if _, err = compile(source, expr.AsBool()); err == nil {
		e.program, err = compile(source, expr.AsBool(), metered)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; an expression can use draft, vars.NAME, json and near(a, b, tolerance)",
			oneLine(err))
	}
	return e, nil
}

var metered = expr.Patch(visitor(addMeter))

func compile(source string, options ...expr.Option) (*vm.Program, error) {
	return expr.Compile(source, append(options, expr.Env(&scope{}), expr.Patch(visitor(rewriteComparison)))...)
}

// Eval returns the result and, if it is false, the first few values that made it so.
func (e *Expression) Eval(in Input) (ok bool, why []string, err error) {
	s := &scope{in, newMeter(in)}
	out, err := expr.Run(e.program, s)
	if s.meter.workLeft < 0 || err != nil && strings.HasPrefix(err.Error(), "memory budget exceeded") {
		return false, nil, ErrTooCostly
	}
	if err != nil {
		return false, nil, oneLine(err)
	}
	if ok, _ = out.(bool); ok {
		return true, nil, nil
	}
	return false, explain(e.source, s), nil
}

// Vars converts variables for an Input.
func Vars(vars map[string]string) map[string]any {
	converted := make(map[string]any, len(vars))
	for name, value := range vars {
		converted[name] = value
	}
	return converted
}

func oneLine(err error) error {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(first)
}

var comparisons = map[string]func(x, y any) bool{
	"==": runtime.Equal, "!=": func(x, y any) bool { return !runtime.Equal(x, y) },
	"<": runtime.Less, "<=": runtime.LessOrEqual, ">": runtime.More, ">=": runtime.MoreOrEqual,
}

// Compare is a comparison operator. Variables are text, so a text that meets
// a number or a truth value is read as one.
func (s *scope) Compare(op string, a, b any) bool {
	x, y := like(a, b), like(b, a)
	if op != "==" && op != "!=" { // "9" < "10"
		if p, q := like(a, 0), like(b, 0); isNumber(p) && isNumber(q) {
			x, y = p, q
		}
	}
	return comparisons[op](x, y)
}

// Near is near(a, b, tolerance).
func (s *scope) Near(a, b, tolerance any) bool {
	const rounding = 1e-9
	number := func(v any) float64 { return runtime.ToFloat64(like(v, 0)) }
	return math.Abs(number(a)-number(b)) <= number(tolerance)+rounding
}

func isNumber(v any) bool {
	switch v.(type) {
	case int, int64, float64:
		return true
	}
	return false
}

// like returns v as the type of other, if v is a text that spells one.
func like(v, other any) any {
	text, isText := v.(string)
	if _, isTruth := other.(bool); isText && isTruth {
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
	}
	if isText && isNumber(other) {
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			return number
		}
	}
	return v
}

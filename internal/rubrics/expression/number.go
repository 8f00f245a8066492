package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// A Formula is arithmetic over variables. It has no loops, so it is quick whoever wrote it.
type Formula struct {
	program *vm.Program
	// Vars are the variables that it reads without a fallback.
	Vars []string
}

// CompileFormula parses source, which can call counts, each a function from a text to a number.
func CompileFormula(source string, counts map[string]func(string) int) (*Formula, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, oneLine(err)
	}
	builtins, unknown := []string{"min", "max", "round", "floor", "ceil"}, ""
	ast.Walk(&tree.Node, visitor(func(node *ast.Node) {
		name, ok := (*node).(*ast.IdentifierNode)
		if ok && name.Value != "vars" && counts[name.Value] == nil && !slices.Contains(builtins, name.Value) {
			unknown = name.Value
		}
	}))
	if unknown != "" {
		return nil, fmt.Errorf("unknown name %s", unknown)
	}
	f := &Formula{Vars: survey(tree.Node).Vars}
	countTexts := func(node *ast.Node) {
		if call, ok := (*node).(*ast.CallNode); ok && len(call.Arguments) == 1 && varName(call.Arguments[0]) != "" {
			call.Arguments[0].(*ast.MemberNode).Node = &ast.IdentifierNode{Value: "texts"}
		}
	}
	options := []expr.Option{
		expr.Env(map[string]any{"vars": map[string]any{}, "texts": map[string]any{}}),
		expr.DisableAllBuiltins(), expr.Patch(visitor(countTexts)),
	}
	for _, name := range builtins {
		options = append(options, expr.EnableBuiltin(name))
	}
	for name, count := range counts {
		options = append(options, expr.Function(name,
			func(args ...any) (any, error) { return count(fmt.Sprint(args[0])), nil }, new(func(any) int)))
	}
	if f.program, err = expr.Compile(source, options...); err != nil {
		return nil, oneLine(err)
	}
	return f, nil
}

// Eval returns the formula's value. A variable that spells a number is one, except where it is counted.
func (f *Formula) Eval(vars map[string]string) (float64, error) {
	values := map[string]any{}
	for name, text := range vars {
		values[name] = like(text, 0)
	}
	out, err := expr.Run(f.program, map[string]any{"vars": values, "texts": Vars(vars)})
	if err != nil {
		return 0, oneLine(err)
	}
	if !isNumber(out) || math.IsNaN(runtime.ToFloat64(out)) {
		return 0, errors.New("it gives no number")
	}
	return runtime.ToFloat64(out), nil
}

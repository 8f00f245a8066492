package spec

import (
	"math"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/rubrics/expression"
)

var counts = map[string]func(string) int{
	"words": check.Words.Count, "chars": check.Chars.Count, "sentences": check.Sentences.Count,
	"paragraphs": check.Paragraphs.Count, "lines": check.Lines.Count, "bullets": check.Bullets.Count,
}

var (
	callOrVariable = regexp.MustCompile(`\(|\bvars\b`)
	operator       = regexp.MustCompile(`[-+*/]`)
)

// isFormula goes by what was typed, so that a variable's value never becomes code.
func isFormula(typed string) bool {
	bare := placeholder.ReplaceAllString(typed, "")
	return callOrVariable.MatchString(bare) || bare != typed && operator.MatchString(bare)
}

// bound reads a whole number, or a formula whose value round makes whole.
func (r *reader) bound(n *yaml.Node, round func(float64) float64) int {
	if !isFormula(r.raw(n)) {
		return r.whole(n, 0, unbounded)
	}
	formula, err := expression.CompileFormula(r.expand(n, inExpression), counts)
	if err != nil {
		r.fail(n, "%w; a bound is a number or a formula such as 1.3 * words(vars.input), "+
			"in quotes if it has a comma", err)
		return 0
	}
	for _, name := range formula.Vars {
		r.value(n, name)
	}
	if r.dynamic = true; r.vars == nil || r.err != nil {
		return 0
	}
	value, err := formula.Eval(r.vars)
	if err != nil {
		r.fail(n, "cannot work out %s: %w; count a text as in words(vars.input)", n.Value, err)
	}
	const precision = 1e6 // so that 1.1 * 10 is 11, and not a little more
	return int(min(max(round(math.Round(value*precision)/precision), 0), unbounded))
}

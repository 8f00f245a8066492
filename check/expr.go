package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/rubrics/expression"
)

// Expr passes a draft for which an expression in the expr language is true.
// It can read draft, vars and json (the draft, parsed), and call
// near(a, b, tolerance). A failure names the values, and the item of a list, that caused it.
func Expr(source string, vars map[string]string) (Check, error) {
	e, err := expression.Compile(source)
	if err != nil {
		return nil, err
	}
	for _, name := range e.Vars {
		if _, ok := vars[name]; !ok {
			return nil, fmt.Errorf("the variable %q has no value; give it with --var %s=… or under `vars`", name, name)
		}
	}
	values := expression.Vars(vars)
	return &rule{requirement: "This must be true of your answer: " + source, facts: facts{json: e.UsesJSON}, test: func(text string) hone.Verdict {
		in := expression.Input{Draft: text, Vars: values}
		if e.UsesJSON {
			if err := json.Unmarshal([]byte(text), &in.JSON); err != nil {
				return notJSON(text, err)
			}
		}
		ok, why, err := e.Eval(in)
		switch {
		case errors.Is(err, expression.ErrTooCostly):
			return undecided(err.Error())
		case err != nil:
			v := fail("cannot work out "+source+": "+err.Error(),
				"give every value that it uses, with the right type", 0)
			v.Malformed = true
			return v
		case ok:
			return pass("%s holds", source)
		case len(why) == 0:
			return fail(source+" is false", "make it true", 0)
		}
		return fail(strings.Join(why, "; "), "make this true: "+source, 0)
	}}, nil
}

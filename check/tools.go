package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

var errNotCalls = errors.New("this criterion is about tool calls, and cannot check a text")

// ToolCalls passes calls that the tools allow: each names one that may be called, and its
// arguments fit that tool's schema. It is a [hone.CallCheck].
func ToolCalls(tools llm.Tools) (Check, error) {
	c := toolsCheck{Tools: tools, schemas: map[string]Check{}}
	for _, tool := range tools.Offered {
		if tool.Name == "" || c.schemas[tool.Name] != nil {
			return nil, fmt.Errorf("each tool needs a name of its own, and %.80q is not one", tool.Name)
		}
		schema, err := JSON(tool.Parameters)
		if err != nil {
			return nil, fmt.Errorf("the parameters of %.80s: %w", tool.Name, err)
		}
		c.schemas[tool.Name] = schema
	}
	if tools.Choice == llm.MustCall && len(tools.Callable()) == 0 {
		return nil, fmt.Errorf("the tool that must be called, %.80q, is not among them", tools.Only)
	}
	return c, nil
}

type toolsCheck struct {
	llm.Tools
	schemas map[string]Check
}

func (toolsCheck) Requirement() string { return "A tool call must fit that tool's schema." }

func (toolsCheck) Check(context.Context, string) (hone.Verdict, error) {
	return hone.Verdict{}, errNotCalls
}

func (c toolsCheck) CheckCalls(ctx context.Context, calls []llm.ToolCall, _ hone.Submission) (hone.Verdict, error) {
	var callable, problems []string
	for _, tool := range c.Callable() {
		callable = append(callable, tool.Name)
	}
	switch {
	case callable == nil:
		return fail("no tool may be called now", "reply in text", 0), nil
	case c.Single && len(calls) > 1:
		return fail(fmt.Sprintf("there are %d calls", len(calls)), "make one call at a time", 0), nil
	}
	for _, call := range calls {
		if !slices.Contains(callable, call.Name) {
			return fail(brief(call.Name)+" is not a tool that may be called", "call "+someOf(callable, quote), 0), nil
		}
		if _, ok := call.Object(); !ok {
			return fail("the arguments of "+call.Name+" are not a JSON object", "give them as one", 0), nil
		}
		v, err := c.schemas[call.Name].Check(ctx, call.Arguments)
		if err != nil {
			return hone.Verdict{}, err
		}
		if v.Outcome == hone.Fail {
			problems = append(problems, call.Name+": "+v.Reason)
		}
	}
	if problems == nil {
		return pass("has %s, as the tools allow", plural(len(calls), "call")), nil
	}
	reason := strings.Join(problems[:min(mostProblems, len(problems))], "; ")
	return fail(reason, "call it again, with arguments that fit", 1/float64(1+len(problems))), nil
}

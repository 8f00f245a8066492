package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// CodeLesson returns the lesson of a corrected failure in a repository, whose tasks may see each
// other's code. Its text is the error and the lines that cured it, less vars, the run's own values.
func CodeLesson(c store.Correction, rubric hone.Rubric, vars map[string]string) (lesson store.Lesson, found bool) {
	mended(c, func(v hone.Verdict, l store.Lesson) {
		criterion := rubric[slices.IndexFunc(rubric, func(c hone.Criterion) bool { return c.ID == v.ID })]
		switch {
		case found || criterion.Hidden || criterion.Review:
			return
		case criterion.Gate:
			l.Text = fmt.Sprintf("The tests failed with `%s` until this change:\n%s", clip(Symptom(l.Why), vars),
				difference(l.Attempt, l.Fix, vars))
		default:
			l.Text = opening(criterion.Text) + ": " + clip(strings.TrimSuffix(v.Reason+"; "+v.Fix, "; "), vars)
		}
		l.Text = masked(l.Text, vars)
		lesson, found = l, true
	})
	return lesson, found
}

const (
	explainPrompt = `A change failed, and a second one passed.

The task: %s

The change that failed:
%s

How it failed:
%s

The change that passed:
%s

Reply in JSON. "cause" is one sentence on why the first change failed. "rule" is one sentence that says what to do in ` +
		`this repository to avoid that in other tasks. Name the functions that it is about.`
	explainSchema = `{"type":"object","properties":{"cause":{"type":"string"},"rule":{"type":"string"}},` +
		`"required":["cause","rule"],"additionalProperties":false}`
)

// Explain has a model state a lesson's cause and rule. If it fails to, the lesson stays as it is.
func Explain(ctx context.Context, model llm.Model, l store.Lesson, vars map[string]string) (store.Lesson, llm.Usage) {
	const longestPart, smallCap = 4000, 200
	part := func(text string) string { return proc.Excerpt(gitHeader.ReplaceAllString(text, ""), longestPart) }
	req := llm.Request{
		Messages: []llm.Message{{Role: llm.User, Content: fmt.Sprintf(explainPrompt, part(l.Task), part(l.Attempt), part(l.Why), part(l.Fix))}},
		Steering: llm.Steering{JSON: true, Schema: json.RawMessage(explainSchema)},
	}
	if model.Info().Small { // It may never stop.
		req.MaxTokens = smallCap
	}
	resp, err := hone.Ask(ctx, model, req)
	var said struct{ Cause, Rule string }
	text, _ := prose.FirstCode(resp.Text)
	if err == nil && json.Unmarshal([]byte(text), &said) == nil && said.Cause != "" && said.Rule != "" {
		l.Text = masked(fmt.Sprintf("After `%s`\nCause: %s\nRule: %s", clip(Symptom(l.Why), vars),
			report.Clip(masked(said.Cause, vars), 300), report.Clip(masked(said.Rule, vars), 300)), vars)
	}
	return l, resp.Usage
}

// clip masks first, since a value that has been cut short or respaced would not be found.
func clip(text string, vars map[string]string) string { return report.Clip(masked(text, vars), 200) }

// masked puts each variable's name in place of its value, the longest first.
func masked(text string, vars map[string]string) string {
	names := slices.SortedFunc(maps.Keys(vars), func(a, b string) int { return cmp.Or(len(vars[b])-len(vars[a]), cmp.Compare(a, b)) })
	var pairs []string
	for _, name := range names {
		if value := strings.TrimSpace(vars[name]); len(value) > 1 {
			pairs = append(pairs, "{{"+name+"}}", "{{"+name+"}}", value, "{{"+name+"}}")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

var (
	errorLine = regexp.MustCompile(`(?m)\b\w*(Error|Exception)\b(:.*|$)|^\s*\S+\.\w+:\d+(:\d+)?: .*|^panic: .*`)
	gitHeader = regexp.MustCompile(`(?m)^(diff --git |index \w+\.\.|new file mode |--- (a/|/dev/null)|@@ ).*\n`)
)

// Symptom returns the line of a failure that says most.
func Symptom(why string) string {
	first, _, _ := strings.Cut(why, "\n")
	return cmp.Or(errorLine.FindString(why), first)
}

// difference returns a few lines that one diff adds and the other does not.
func difference(before, after string, vars map[string]string) string {
	const mostLines = 4
	only := func(diff, other, mark string) (lines []string) {
		for line := range strings.Lines(diff) {
			if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") &&
				!strings.Contains(other, "\n"+line) && len(lines) < mostLines && strings.TrimSpace(line) != "+" {
				lines = append(lines, mark+clip(line[1:], vars))
			}
		}
		return lines
	}
	return strings.Join(append(only(before, after, "- "), only(after, before, "+ ")...), "\n")
}

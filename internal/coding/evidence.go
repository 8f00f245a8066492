package coding

import (
	"context"
	"fmt"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
)

// evidence returns what the judge needs beside an attempt's diff. What a small judge has room for comes first.
func (t *task) evidence(ctx context.Context, diff string) ([]hone.Document, error) {
	a := t.attempts[diff]
	documents := []hone.Document{{Name: "The results of the tests", Text: t.testResults(a)}}
	if a.undone != nil {
		documents = append(documents, hone.Document{
			Name: "The writer also changed these protected files. That was undone, and is not in the draft",
			Text: report.Some(a.undone, 50),
		})
	}
	const longest = 100_000
	functions, err := t.FunctionDiff(ctx, t.start, a.Tree)
	if len(functions) > longest {
		functions = functions[:strings.LastIndexByte(functions[:longest], '\n')+1] + "[The rest is left out, for its length.]"
	}
	if functions != diff {
		documents = append(documents, hone.Document{Name: "The draft's changes again, with each changed function whole", Text: functions})
	}
	return documents, err
}

// testResults leaves out the tests' output, whose timings would keep a saved verdict from being reused.
func (t *task) testResults(a attempt) string {
	const mostNamed = 20
	var text strings.Builder
	for i, now := range a.tests {
		g := t.goals[i]
		fmt.Fprintf(&text, "`%s`: before the change, %s; with it, %s.\n", g.command, g.base, now)
		if names, _ := now.Gained(g.base); len(names) > 0 {
			fmt.Fprintf(&text, "Passing only with it: %s.\n", report.Some(names, mostNamed))
		}
		if len(now.Failing) > 0 {
			fmt.Fprintf(&text, "Still failing: %s.\n", report.Some(now.Failing, mostNamed))
		}
	}
	return text.String()
}

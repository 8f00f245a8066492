// Package learn keeps what corrected failures teach: lessons for later runs, and
// rows to train on.
package learn

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
)

// Distil returns a lesson for each criterion that the last failed draft
// failed. vars are the run's own values, which a lesson must not carry.
func Distil(c store.Correction, rubric hone.Rubric, vars map[string]string, code bool) []store.Lesson {
	failures := c.Failures()
	if len(failures) == 0 {
		return nil
	}
	failed := failures[len(failures)-1]
	var lessons []store.Lesson
	for i, criterion := range rubric {
		v := failed.Criteria[i]
		if v.Outcome != hone.Fail || criterion.Hidden || criterion.Review || c.Criteria[i].Outcome != hone.Pass {
			continue
		}
		why := strings.TrimSpace(v.Reason + "\n" + v.Fix)
		text := fmt.Sprintf("A draft failed “%s”: %s", criterion.Text,
			clip(masked(strings.TrimSuffix(v.Reason+"; "+v.Fix, "; "), vars)))
		if code && criterion.Gate {
			text = fmt.Sprintf("The tests failed with `%s` until this change:\n%s", clip(symptom(why)),
				difference(failed.Output, c.Output))
		}
		lessons = append(lessons, store.Lesson{
			Text: masked(text, vars), Attempt: failed.Output, Why: why, Fix: c.Output,
			Rounds: c.BestRound,
		})
	}
	return lessons
}

func clip(text string) string { return report.Clip(text, 200) }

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

var errorLine = regexp.MustCompile(`(?m)\b\w*(Error|Exception)\b.*|^\s*\S+\.\w+:\d+(:\d+)?: .*|^panic: .*`)

// symptom is the line of a failure that says most.
func symptom(why string) string {
	first, _, _ := strings.Cut(why, "\n")
	return cmp.Or(errorLine.FindString(why), first)
}

// difference returns a few lines that one diff adds and the other does not.
func difference(before, after string) string {
	const mostLines = 4
	only := func(diff, other, mark string) (lines []string) {
		for line := range strings.Lines(diff) {
			if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") &&
				!strings.Contains(other, "\n"+line) && len(lines) < mostLines && strings.TrimSpace(line) != "+" {
				lines = append(lines, mark+clip(line[1:]))
			}
		}
		return lines
	}
	return strings.Join(append(only(before, after, "- "), only(after, before, "+ ")...), "\n")
}

// Helped reports whether a run that recalled l did better than the one that taught it.
func Helped(l store.Lesson, r hone.Result) bool {
	return r.Passed && r.BestRound < max(l.Rounds, 2)
}

// Document is how a writer is shown lessons.
func Document(recalled []store.Lesson) hone.Document {
	var text strings.Builder
	for _, l := range recalled {
		text.WriteString(l.Text + "\n\n")
	}
	return hone.Document{Name: "lessons from other tasks", Text: text.String()}
}

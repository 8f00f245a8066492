// Package memory reads corrected failures, which saved runs hold, as lessons for later runs
// and as rows to train on. Package learn takes its examples from the same runs.
package memory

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

// mended calls found with each verdict that a correction's last failed draft failed and its fix passed.
func mended(c store.Correction, found func(v hone.Verdict, lesson store.Lesson)) {
	failures := c.Failures()
	if len(failures) == 0 {
		return
	}
	failed := failures[len(failures)-1]
	for i, v := range failed.Criteria {
		if v.Outcome == hone.Fail && c.Criteria[i].Outcome == hone.Pass {
			why := strings.TrimSpace(v.Reason + "\n" + v.Fix)
			found(v, store.Lesson{Task: c.Prompt, Attempt: failed.Output, Why: why, Fix: c.Output, Rounds: c.BestRound})
		}
	}
}

// TextLessons returns a lesson for each criterion that a correction mended. requirements
// words the spec's criteria by id. A lesson's text is made of those words alone, since a
// verdict's may quote the draft, and other cases are shown it.
func TextLessons(c store.Correction, requirements map[string]string) (lessons []store.Lesson) {
	mended(c, func(v hone.Verdict, l store.Lesson) {
		if requirement := requirements[v.ID]; requirement != "" {
			l.Text, l.Exact = opening(requirement)+".", true
			lessons = append(lessons, l)
		}
	})
	return lessons
}

func opening(requirement string) string { return fmt.Sprintf("A draft failed “%s”", requirement) }

// SafeText returns what a writer may be shown of a text lesson, or "" if it is about none of
// the requirements. It drops the feedback that the first release put after the requirement.
func SafeText(l store.Lesson, requirements map[string]string) string {
	for _, requirement := range requirements {
		if rest, ok := strings.CutPrefix(l.Text, opening(requirement)); ok && (rest == "." || strings.HasPrefix(rest, ": ")) {
			return opening(requirement) + "."
		}
	}
	return ""
}

// CodeLessons is TextLessons for a repository, whose tasks may see each other's code.
// vars are the run's own values, which a lesson leaves out.
func CodeLessons(c store.Correction, rubric hone.Rubric, vars map[string]string) (lessons []store.Lesson) {
	mended(c, func(v hone.Verdict, l store.Lesson) {
		criterion := rubric[slices.IndexFunc(rubric, func(c hone.Criterion) bool { return c.ID == v.ID })]
		switch {
		case criterion.Hidden || criterion.Review:
			return
		case criterion.Gate:
			l.Text = fmt.Sprintf("The tests failed with `%s` until this change:\n%s", clip(symptom(l.Why)),
				difference(l.Attempt, l.Fix))
		default:
			l.Text = opening(criterion.Text) + ": " + clip(masked(strings.TrimSuffix(v.Reason+"; "+v.Fix, "; "), vars))
		}
		l.Text = masked(l.Text, vars)
		lessons = append(lessons, l)
	})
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

// PassedSooner reports whether a run that recalled l did better than the one that taught it.
// That is a reason to keep a lesson, and no proof that it helped.
func PassedSooner(l store.Lesson, r hone.Result) bool {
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

// IsCorrection reports whether a run passed after a draft that failed.
func IsCorrection(r hone.Result) bool { return len(store.Correction{Result: r}.Failures()) > 0 }

package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
)

// Page says what was dropped, and lists the tasks without their solutions.
func (t Tally) Page(made []coding.Case) page.Page {
	const mostListed = 500
	left := page.Section{Title: "What was left out"}
	for _, source := range []struct{ key, noun string }{{History, "commit"}, {Faults, "fault"}} {
		dropped := t.Dropped[source.key]
		byCount := func(a, b string) int { return cmp.Or(dropped[b]-dropped[a], strings.Compare(a, b)) }
		for _, why := range slices.SortedFunc(maps.Keys(dropped), byCount) {
			left.Notes = append(left.Notes, fmt.Sprintf("Dropped %s: %s.", report.Count(dropped[why], source.noun), why))
		}
	}
	if t.Unworded > 0 {
		left.Notes = append(left.Notes, fmt.Sprintf("For %s the teacher gave no request without the solution, so the text is the commit's message.",
			report.Count(t.Unworded, "task")))
	}
	list := page.Section{Title: "The tasks", Prose: true, Table: [][]string{{"Task", "What it asks"}}}
	for _, task := range made[:min(len(made), mostListed)] {
		list.Table = append(list.Table, []string{task.ID, report.Clip(strings.ReplaceAll(task.Problem, "\n\n", " · "), 200)})
	}
	lead := fmt.Sprintf("%s: %d from the history, and %d with planted faults.", report.Count(t.Tasks, "task"), t.From[History], t.From[Faults])
	return page.Page{Title: "Coding tasks", Lead: lead, Sections: []page.Section{left, list}}
}

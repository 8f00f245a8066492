package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// A JobReport is how a job stands, for the person who has to review it.
type JobReport struct {
	job     Job
	list    List
	entries map[int]entry
}

// An entry is one item's run.
type entry struct {
	hone.Result
	outcome
	running bool
}

// Report returns how the job stands that a saved run is part of. It reads only the store. The
// error is [ErrNoJob] for a run that has no report.
func Report(ctx context.Context, s *store.Store, run store.Run) (JobReport, error) {
	job, runs, err := savedJob(ctx, s, run)
	m := JobReport{job: job, list: ParseList(job.Text), entries: map[int]entry{}}
	for place, run := range runs {
		if err == nil {
			m.entries[place], err = savedEntry(ctx, s, run)
		}
	}
	return m, err
}

func savedEntry(ctx context.Context, s *store.Store, run store.Run) (e entry, err error) {
	e = entry{Result: run.Result, running: run.Running}
	if e.Usage, err = usageOf(ctx, s, run); err != nil || run.Stop == "" {
		return e, err
	}
	steps, err := s.Steps(ctx, run.ID)
	for _, step := range slices.Backward(steps) {
		if step.Kind == outcomeStep {
			return e, json.Unmarshal(step.Output, &e.outcome)
		}
	}
	return e, err
}

// A TaskRun names the run of one item.
type TaskRun struct{ Title, ID string }

// Runs returns the runs that the job has made, in the list's order.
func (m JobReport) Runs() (runs []TaskRun) {
	for _, place := range m.job.Todo {
		if e, ok := m.entries[place]; ok {
			runs = append(runs, TaskRun{m.name(place), e.ID})
		}
	}
	return runs
}

func (m JobReport) name(place int) string {
	title := strings.TrimRight(report.Clip(m.list.Items[place].Title(), 100), ".")
	if len(m.list.Items) == 1 {
		return title
	}
	return fmt.Sprintf("Item %d, %s", place+1, title)
}

// ToDecide is the title of the section that asks for a person.
const ToDecide = "For a person to decide"

// IsRunning reports whether a process is at work on one of its items.
func (m JobReport) IsRunning() bool {
	return slices.ContainsFunc(m.job.Todo, func(place int) bool { return m.entries[place].running })
}

// NeedsAPerson reports whether anything is left to decide.
func (m JobReport) NeedsAPerson() bool {
	return m.unfinished() != nil || slices.ContainsFunc(m.job.Todo, func(place int) bool { return m.entries[place].questions(m.job) != nil })
}

// Page returns the report. Its Markdown can be a pull request's text, and its HTML has the diffs too.
func (m JobReport) Page() page.Page {
	items := page.Section{Title: "Outcome", Prose: true, Table: [][]string{{"Item", "Outcome", "Rounds", "Tests gained", "Cost"}}}
	decide, changed := page.Section{Title: ToDecide}, page.Section{Title: "What changed"}
	undone, diffs := page.Section{Title: "What was undone"}, page.Section{Title: "Diffs", OnlyHTML: true}
	var usage llm.Usage
	done, gained := 0, 0
	for _, place := range m.job.Todo {
		e, ran := m.entries[place]
		name, title := m.name(place), report.Clip(m.list.Items[place].Title(), 100)
		if len(m.list.Items) > 1 {
			title = fmt.Sprintf("%d. %s", place+1, title)
		}
		if !ran {
			items.Table = append(items.Table, []string{title, "not started", "", "", ""})
			continue
		}
		items.Table = append(items.Table, []string{title, e.state(), strconv.Itoa(len(e.Rounds)), strconv.Itoa(e.keptGain()), e.cost()})
		usage, gained = usage.Add(e.Usage), gained+e.keptGain()
		if e.Passed {
			done++
		}
		if isKept(e.Result) {
			changed.Notes = append(changed.Notes, fmt.Sprintf("%s (%.10s). %s", name, e.Commit, e.summary()))
		}
		for _, question := range e.questions(m.job) {
			decide.Notes = append(decide.Notes, name+": "+question)
		}
		if what := e.setAside(); what != "" {
			undone.Notes = append(undone.Notes, name+": "+what)
		}
		if e.Output != "" {
			diffs.Diffs = append(diffs.Diffs, page.Text{Label: name + " (" + e.state() + ")", Body: e.Output})
		}
	}
	decide.Notes = append(decide.Notes, m.unfinished()...)
	lead := fmt.Sprintf("%d of %s done, and %s gained", done, report.Count(len(m.job.Todo), "task"), report.Count(gained, "test"))
	if changed.Notes != nil {
		lead += ", on the branch " + m.job.Branch
	}
	if lead += "."; decide.Notes == nil {
		decide.Notes = []string{"Nothing is left open."}
	} else {
		lead += " A person must decide on " + report.Count(len(decide.Notes), "point") + "."
	}
	if undone.Notes == nil {
		undone.Notes = []string{"Nothing."}
	}
	cost := page.Section{Title: "Cost", Notes: []string{report.Usage(usage) + ", in " + report.Count(usage.Calls, "call") + "."}}
	title := cmp.Or(m.list.title(), "Task list")
	if len(m.list.Items) == 1 {
		title = m.name(0)
	}
	return page.Page{Title: title, Lead: lead, Sections: []page.Section{items, decide, changed, undone, cost, diffs}}
}

// unfinished says what is left to run, and how.
func (m JobReport) unfinished() []string {
	var last entry
	left := 0
	for _, place := range m.job.Todo {
		if e, ran := m.entries[place]; ran {
			last = e
		} else {
			left++
		}
	}
	switch {
	case last.running || left == 0 && runner.Settled(last.Result):
		return nil
	case runner.Settled(last.Result) && !isKept(last.Result) && !m.job.SkipStuck:
		return []string{fmt.Sprintf("The stuck item kept %s from starting. To pass over it, run the command again with --branch %s --skip-stuck.",
			report.Count(left, "task"), m.job.Branch)}
	}
	return []string{"The work is not finished. To go on: hone runs resume " + last.ID}
}

func (e entry) state() string {
	switch {
	case e.running:
		return "running"
	case e.Passed:
		return "done"
	case e.Stop == hone.StopBlocked, e.Stop == hone.StopUnverified:
		return string(e.Stop)
	case runner.Settled(e.Result):
		return "stuck"
	}
	return "unfinished"
}

// keptGain leaves out what an attempt that did not pass had gained.
func (e entry) keptGain() int {
	if !isKept(e.Result) {
		return 0
	}
	return e.Gained
}

func (e entry) cost() string {
	tokens := report.Count(e.Usage.Tokens(), "token")
	if e.Usage.Estimated && e.Usage.Tokens() == 0 {
		tokens = "not reported"
	}
	if e.Usage.CostUSD == nil {
		return tokens
	}
	return report.Cost(e.Usage.CostUSD) + ", " + tokens
}

func (e entry) summary() string {
	text := filesLine + report.Some(e.Files, 10) + ". " + e.testsLine()
	if e.Said != "" {
		text += " " + saidLine + e.Said
	}
	return text
}

// questions returns what a person must decide about the item.
func (e entry) questions(job Job) (questions []string) {
	switch {
	case e.Stop == "" || e.Stop == hone.StopInterrupted:
	case e.Stop == hone.StopBlocked:
		questions = append(questions, "the writer says that it cannot be done: "+whyStuck(e.Result)+" Answer that, or reword the item.")
	case !runner.Settled(e.Result):
		questions = append(questions, "it was cut short: "+whyStuck(e.Result))
	case e.Stop == hone.StopUnverified:
		questions = append(questions, e.whyUnverified()+", and there was no judge. Read its diff.")
	case !e.Passed:
		text := fmt.Sprintf("it is stuck after %s: %s", report.Count(len(e.Rounds), "round"), whyStuck(e.Result))
		if e.Branch != "" {
			text += " The best attempt is on the branch " + e.Branch + "."
		}
		questions = append(questions, text+" Finish it yourself, or reword it and run hone code again with --branch "+job.Branch+".")
	case e.Unproven && job.Unjudged:
		questions = append(questions, e.whyUnverified()+". Read its diff.")
	case e.Unproven:
		questions = append(questions, e.whyUnverified()+", so only the judge says that it is right. Read its diff.")
	}
	if e.Undone != nil {
		questions = append(questions, "the writer wanted to change "+report.Some(e.Undone, 10)+". If it was right, allow that with --allow.")
	}
	return questions
}

// setAside says what was written and then not kept.
func (e entry) setAside() string {
	var parts []string
	if e.Undone != nil {
		parts = append(parts, "changes to the protected "+report.Some(e.Undone, 10))
	}
	for _, round := range e.Rounds {
		if round.N != e.BestRound && round.Output != "" && round.Output != e.Rounds[max(e.BestRound, 1)-1].Output {
			why := whyStuck(hone.Result{Output: round.Output, Criteria: round.Criteria})
			parts = append(parts, fmt.Sprintf("attempt %d as it stood (%s)", round.N, strings.TrimSuffix(report.Clip(why, 120), ".")))
		}
	}
	if parts == nil {
		return ""
	}
	return report.Some(parts, 5) + "."
}

package coding

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

const defaultTime = 2 * time.Hour

// A task is the state of one run.
type task struct {
	*Project
	runner *runner.Runner
	job    *Job
	// A task is at a place in a checklist, or else on a stage.
	checklist *checklist
	place     int
	stage     *Stage
	item      Item
	// start is the commit that it changes. base is the one whose tests count, which lies before any attempts that did not pass.
	start, base string
	// atStart is how the first goal stands at start.
	atStart testrun.Report
	// goals are what its test commands must show, its own first.
	goals []goal
	// commands are those of its other checks.
	commands []string
	// attempts are known by their diffs.
	attempts map[string]attempt
	// latest is the diff of the last one, and best that of the one that the run ended with.
	latest, best string
	// opening is what a chat model was first asked, and what it replied.
	opening opening
	// refused is what was wrong with the last reply, which the next prompt says.
	refused string
	// wanted are the files that the model has asked to see, and undone the protected ones that it changed.
	wanted, undone []string
	// focused, if set, is all that a small model is shown in every round.
	focused []edit.File
	// asked names, a line each, the parts of long files that it has asked to see.
	asked string
	// examples are the spec's past fixes.
	examples []memory.Fix
	// script, if set, gives the replies in place of the model.
	script *script
	// writing is what the writer's own calls took.
	writing llm.Usage
	// recalled are the lessons that a prompt has held, and teacher the chat model that wrote the last attempt.
	recalled   map[int]store.Lesson
	teacher    llm.Model
	rubric     hone.Rubric
	limits     hone.Limits
	noSteering bool
	// spentOnAgent is in US dollars.
	spentOnAgent float64
	outcome      outcome
}

// An attempt is one state of the files.
type attempt struct {
	Tree string
	said string
	// isFirst says that it was made from the task's start, so what was said is about all of it.
	isFirst bool
	// undone are the protected files that had been changed by then.
	undone []string
	// proofs has one for each goal that it has been put to.
	proofs []proof
}

func (w *checklist) newTask(place int) *task {
	base := w.tip
	for _, c := range w.log {
		if !c.Own || strings.Contains(c.Message, "\n"+doneLabel) {
			break
		}
		base = c.Parent
	}
	t := newTask(w.project, w.runner, &w.job, w.list.Items[place], w.tip, base)
	t.checklist, t.place = w, place
	return t
}

func newTask(p *Project, rn *runner.Runner, job *Job, item Item, start, base string) *task {
	return &task{
		Project: p, runner: rn, job: job, item: item, start: start, base: base,
		attempts: map[string]attempt{}, recalled: map[int]store.Lesson{},
	}
}

// run makes the task's run, or goes on with the saved one.
func (t *task) run(ctx context.Context) (hone.Result, error) {
	w, rn := t.checklist, t.runner
	input := runner.Input{Vars: map[string]string{"task": t.item.Text}}.Under(w.job.Vars)
	plan := w.job
	plan.From = t.start
	job := runner.Job{
		ID: w.job.runID(t.place), Kind: store.Code, Recipe: w.job.Recipe, Input: input, OnEvent: w.job.OnEvent,
		Repository: &runner.Repository{Root: t.Root, Plan: plan.saved(), Finish: t.finish, Exchange: t.exchange},
		Build:      func(ctx context.Context) (*hone.Loop, error) { return t.listedLoop(ctx, input.Vars) },
	}
	saved, ok := w.saved[t.place]
	if !ok {
		return rn.Run(ctx, job)
	}
	return rn.Replay(ctx, saved, job)
}

// finish keeps the best attempt, after Ctrl-C too, and then learns from the run.
func (t *task) finish(ctx context.Context, r hone.Result) (_ hone.Result, err error) {
	lasting := context.WithoutCancel(ctx)
	if t.outcome = t.describe(r.Output, r.Passed); r.Passed {
		if r.Passed = t.isVerified(lasting, r); !r.Passed {
			r.Stop = hone.StopUnverified
			t.Note("Nothing verified this work: %s. Read its diff.", t.outcome.whyUnverified())
		}
	}
	best := t.attempts[r.Output].Tree
	t.best = r.Output
	if r.Branch, err = t.commit(lasting, r); err != nil {
		return r, err
	}
	usage, err := t.learn(ctx, r)
	if r.Usage = r.Usage.Add(usage); best != "" && err == nil {
		r.Output, err = t.Patch(lasting, t.start, best)
	}
	return r, err
}

// loop returns the task's loop, which still lacks its check of the tests.
func (t *task) loop(ctx context.Context, vars map[string]string, writes bool) (*hone.Loop, error) {
	job := t.job
	s := job.Recipe.Spec.WithHooks(spec.Hooks{
		Writer: t.chatWriter, NoGuidance: job.Recipe.Spec.Code() != nil && !job.Memory.Own,
		Command: func(command check.Command) hone.Check {
			t.commands = append(t.commands, command.Line)
			return commandCheck{t, command}
		},
	})
	prepare := s.Loop
	if job.Agent.IsSet() || !writes {
		prepare = s.Evaluation
	}
	l, err := prepare(ctx, t.runner.Models, vars)
	if err != nil {
		return nil, err
	}
	if judged := l.Rubric.Judged(); job.Unjudged && len(judged) > 0 {
		return nil, fmt.Errorf("the criterion %s needs a judge; leave out --judge none", judged[0].ID)
	}
	if s.Code() == nil || l.Task == "" {
		l.Task = vars["task"]
	}
	if s.Code() != nil && job.Memory.Examples && writes {
		t.takeExamples(ctx, s.ExamplesFor(vars))
	}
	t.noSteering = l.NoSteering
	l.Limits.Time, l.NoSteering = cmp.Or(l.Limits.Time, defaultTime), true
	l.NoCleaning, l.AllowRepeats = true, true // A draft is a diff.
	l.Evidence = t.evidence
	if t.limits, t.rubric = l.Limits, l.Rubric; job.Agent.IsSet() && writes {
		l.Writer, err = t.agentWriter()
	}
	return l, err
}

// A commandCheck is a spec's command, which runs on the attempt's files.
type commandCheck struct {
	*task
	command check.Command
}

// Check must also pass without what the attempt added to the scripts that the command starts.
func (c commandCheck) Check(ctx context.Context, diff string) (hone.Verdict, error) {
	tree := cmp.Or(c.attempts[diff].Tree, c.base)
	v, err := c.runCheck(ctx, c.command, diff, tree)
	if err != nil || v.Outcome != hone.Pass {
		return v, err
	}
	held, undone, err := c.Undo(ctx, tree, c.base, c.guard.IsScript)
	if err != nil || undone == nil {
		return v, err
	}
	return c.runCheck(ctx, c.command, diff, held)
}

// holdTo gives the loop its check of the tests, and guards the scripts of its other checks.
func (t *task) holdTo(ctx context.Context, l *hone.Loop, tests checkFunc) {
	for i := range l.Rubric {
		if c := &l.Rubric[i]; c.ID == "tests" {
			c.Gate, c.Text, c.Check = true, t.requirement(), tests
		}
	}
	for _, command := range t.commands {
		t.guard.AddCheck(ctx, command)
	}
}

// listedLoop returns the loop of an item of a checklist.
func (t *task) listedLoop(ctx context.Context, vars map[string]string) (*hone.Loop, error) {
	l, err := t.loop(ctx, vars, true)
	if err != nil {
		return nil, err
	}
	l.Context = append(l.Context, t.listContext()...)
	if err := t.requirePrices(l); err != nil {
		return nil, err
	}
	if err := t.setGoals(ctx); err != nil {
		return nil, err
	}
	t.holdTo(ctx, l, t.check)
	return l, nil
}

// listContext returns what the writer is told of the list. The judge sees its rules too.
func (t *task) listContext() (sources []hone.Source) {
	w := t.checklist
	if rules := w.list.rules(t.item); rules != "" {
		sources = append(sources, hone.Source{Document: hone.Document{Name: "the list's heading and rules", Text: rules}})
	}
	var text strings.Builder
	if len(w.list.Items) > 1 {
		fmt.Fprintf(&text, "This task is item %d of %d in the list. Do only this one.\n", t.place+1, len(w.list.Items))
	}
	if notes := w.notes(); notes != "" {
		text.WriteString("Done already:\n" + notes)
	}
	return append(sources, hone.Source{Document: hone.Document{Name: "progress", Text: text.String()}, For: hone.ForWriter, Aside: true})
}

// setGoals runs each test command before any change, and decides what it must show afterwards.
func (t *task) setGoals(ctx context.Context) (err error) {
	w := t.checklist
	var others []Item
	for _, place := range w.job.Todo {
		if place != t.place && !w.isDone(place) {
			others = append(others, w.list.Items[place])
		}
	}
	if err := t.guardTests(ctx, t.base, guard.Rules{Commands: w.list.commands(), Task: t.item.Prose(), List: w.listPath}); err != nil {
		return err
	}
	for _, command := range slices.Compact([]string{t.item.Test, t.Test}) {
		if command == "" {
			continue
		}
		g, err := t.baseline(ctx, command, t.base)
		if err != nil {
			return err
		}
		if g.isOwn = command == t.item.Test; g.isOwn {
			t.Note("Before any change, under the task's own `%s`, %s.", shown(command), g.base)
		} else {
			t.Note("Before any change, %s.", g.base)
		}
		if !g.base.Known {
			t.Note("hone cannot tell from its output which tests ran, so only its exit status counts.")
		}
		switch {
		case g.isOwn || others == nil || g.base.Green():
		case t.item.Test == "" && ownsFailure(t.item, others, g.base.Failing):
			g.demand = testrun.MorePass
		default:
			g.demand = testrun.NoneBreaks
		}
		t.goals = append(t.goals, g)
	}
	if t.atStart = t.goals[0].base; t.start != t.base {
		_, t.atStart, err = t.meets(ctx, t.goals[0], t.start)
	}
	return err
}

// demands word each demand on a command for the writer.
var demands = map[testrun.Demand]string{
	testrun.AllPass:    "`%s` passes.",
	testrun.MorePass:   "This task's tests pass under `%s`. Those of later tasks may still fail.",
	testrun.NoneBreaks: "No test breaks under `%s`. Those of other tasks may still fail.",
}

func (t *task) requirement() string {
	if t.stage != nil && t.stage.hidden != nil {
		return "Tests of this task, which you cannot see, pass. No other test breaks."
	} else if t.stage != nil {
		return fmt.Sprintf("The tests that this task is about pass under `%s`. No other test breaks.", shown(t.Test))
	}
	var sentences []string
	for _, g := range t.goals {
		sentences = append(sentences, fmt.Sprintf(demands[g.demand], shown(g.command)))
	}
	return strings.Join(sentences, " ")
}

type checkFunc func(ctx context.Context, diff string) (hone.Verdict, error)

func (c checkFunc) Check(ctx context.Context, diff string) (hone.Verdict, error) { return c(ctx, diff) }

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/tasks"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
)

func (a *app) tasksCommand() *cobra.Command {
	var f batchFlags
	var from []string
	m := &tasks.Maker{Bench: &a.bench, N: 100, From: map[string]bool{}}
	cmd := &cobra.Command{
		Use:   "tasks --test COMMAND",
		Short: "Make verified coding tasks from this repository's history, and by planting faults",
		Long: "Print tasks as JSON Lines, for a coding spec to be run on. Each fails without its solution and passes with it, twice.\n" +
			"The status is 1 if there is none.",
		Example: "  hone tasks --test 'pytest -q' -o tasks.jsonl\n" +
			"  hone tasks --test 'go test ./...' --from history -n 30 --teacher anthropic/claude-sonnet-5-6",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			for _, source := range from {
				if source = strings.ToLower(strings.TrimSpace(source)); source != tasks.History && source != tasks.Faults {
					return fmt.Errorf("--from %s: use history, faults, or both with a comma", source)
				}
				m.From[source] = true
			}
			switch {
			case strings.TrimSpace(m.Test) == "":
				return errors.New("give the command that runs the tests, as in --test 'go test ./...'")
			case len(m.From) == 0:
				return errors.New("--from is empty; use history, faults, or both with a comma")
			case f.Writer != "" && !m.From[tasks.History]:
				return errors.New("--teacher words the tasks from the history; leave it out, or add history to --from")
			}
			if m.Repo, err = workspace.Find(cmd.Context(), "."); err != nil {
				return err
			}
			m.Jobs = f.jobs
			a.track(cmd, store.Activity{ID: runner.IDFor(""), Kind: activity.Tasks})
			a.activity.Update(func(r *activity.Record) { r.Title = "Tasks from " + runner.RepositoryName(m.Repo.Root) })
			return a.makeTasks(cmd.Context(), &f, m)
		},
	}
	a.addProject(cmd, &m.Options)
	f.addSeries(cmd)
	a.addNoSave(cmd)
	f.jobs = min(f.jobs, runtime.NumCPU())
	flags := cmd.Flags()
	flags.Lookup("jobs").Usage, flags.Lookup("jobs").DefValue = "the most candidates at once, `N` (default 4, or the number of CPUs)", ""
	flags.StringSliceVar(&from, "from", []string{tasks.History, tasks.Faults}, "the `SOURCES` of tasks")
	flags.VarP(positive(&m.N, strconv.Atoi), "number", "n", "the most tasks, `N`")
	flags.StringVarP(&f.output, "output", "o", "", "write the tasks to this `FILE`")
	flags.StringVar(&f.Writer, "teacher", "", "a `MODEL` that words each commit as a request")
	return cmd
}

func (a *app) makeTasks(ctx context.Context, f *batchFlags, m *tasks.Maker) (err error) {
	head, err := m.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if m.Repo.Dirty(ctx, "") {
		a.notef("Changes that you have not committed are not in the tasks.")
	}
	identity := []any{"tasks", m.Repo, head, m.Options}
	ctx, release := hone.WithLedger(ctx, hone.NewLedger(ctx, "the tasks", hone.Limits{Tokens: f.totalTokens, Cost: f.totalCost}))
	defer release()
	if m.Teacher, err = a.tasksTeacher(ctx, f, identity); err != nil {
		return err
	}
	if home, err := home.Folder(); err != nil {
		return err
	} else if !a.noSave {
		if m.Record, err = tasks.OpenRecord(home, identity, f.fresh); err != nil {
			return err
		} else if m.Record.Len() > 0 {
			a.notef("Going on after %s; --fresh starts over.", report.Count(m.Record.Len(), "candidate"))
		}
	}
	m.Progress = a.tasksProgress(m.N)
	tally, made, err := a.writeTasks(ctx, f, m)
	if err = cmp.Or(err, m.Record.Close(err == nil)); err == nil && m.Teacher != nil {
		err = m.Teacher.Series.End()
	}
	if tally.Tried > 0 || err == nil {
		p := tally.Page(made)
		a.activity.Report(p)
		for _, note := range append([]string{p.Lead}, p.Sections[0].Notes...) {
			a.notef("%s", note)
		}
	}
	switch {
	case err != nil && tally.Tried > 0 && !a.noSave:
		a.notef("The same command goes on from here.")
	case err == nil && tally.Tasks == 0:
		a.status = exitNotPassed
	}
	if errors.Is(err, hone.ErrBudget) {
		a.status = exitUnevaluated
	} else if errors.Is(err, tasks.ErrTeacher) {
		a.status = exitNoDraft
	}
	if err != nil || f.output == "" {
		return err
	}
	return a.print(tally, func() {})
}

func (a *app) tasksTeacher(ctx context.Context, f *batchFlags, identity any) (*tasks.Teacher, error) {
	if f.Writer == "" {
		return nil, nil
	}
	if f.totalCost > 0 {
		a.models.Wrap = requirePrice
	}
	recipe, _, err := f.load("")
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "--writer", "--teacher", 1))
	}
	t := &tasks.Teacher{}
	if t.Model, err = a.models.Writer(ctx, recipe.Spec); err != nil {
		return nil, err
	}
	if err = a.openStore(ctx); err == nil {
		t.Series, err = a.runner.Begin(ctx, runner.SeriesOptions{Identity: identity, Cache: f.cache, Fresh: f.fresh})
	}
	return t, err
}

// writeTasks prints a line for each task, or with --json and no file, one list.
func (a *app) writeTasks(ctx context.Context, f *batchFlags, m *tasks.Maker) (tally tasks.Tally, all []coding.Case, err error) {
	if f.format = "jsonl"; f.output == "-" {
		f.output = ""
	}
	all = []coding.Case{}
	asList := a.json && f.output == ""
	err = a.withOutput(f, func(w io.Writer) (err error) {
		tally, err = m.Make(ctx, func(task coding.Case) error {
			if all = append(all, task); asList {
				return nil
			} else if f.output == "" {
				a.notes.Settle()
			}
			return textio.ExplainWrite(f.output, textio.NewJSONEncoder(w).Encode(task))
		})
		return err
	})
	if asList && (err == nil || len(all) > 0) {
		err = cmp.Or(err, a.print(all, nil))
	}
	return tally, all, err
}

func (a *app) tasksProgress(n int) func(tasks.Tally) {
	shown := time.Now()
	return func(t tasks.Tally) {
		a.activity.Stage(activity.Stage{Name: "Tasks", Done: t.Tasks, Passed: -1, Total: n})
		text := fmt.Sprintf("%d of %d tasks · %d dropped", t.Tasks, n, t.Tried-t.Tasks)
		if a.notes.Live && !a.quiet {
			a.notes.Status(term.Bar(float64(t.Tasks)/float64(n)) + " " + text)
		} else if time.Since(shown) > 15*time.Second {
			shown = time.Now()
			a.notef("%s", text)
		}
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

func (a *app) runsCommand() *cobra.Command {
	cmd := a.listRunsCommand()
	cmd.Use, cmd.Aliases, cmd.Short = "runs", nil, "List, show, resume and remove saved runs"
	cmd.Long = "List, show, resume and remove saved runs. A RUN is an id, the start of one, or `last`."
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		a.files.readsStore()
		return cmp.Or(a.files.noteCommand(cmd, nil), a.readStore(cmd.Context()))
	}
	cmd.AddCommand(a.listRunsCommand(), a.showRunCommand(), a.reportRunCommand(), a.resumeCommand(), a.removeRunsCommand())
	return cmd
}

// filterFlags adds the flags that select runs.
func filterFlags(cmd *cobra.Command) func() store.Filter {
	var f store.Filter
	var age time.Duration
	cmd.Flags().StringVar(&f.Spec, "spec", "", "only runs of the spec with this `NAME`")
	cmd.Flags().Var(positive(&age, parseDuration), "since", "only runs of the last `TIME`, such as 7d")
	return func() store.Filter {
		if age > 0 {
			f.Since = time.Now().Add(-age)
		}
		return f
	}
}

func (a *app) listRunsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List runs, newest first", Args: takes(0, 0)}
	filter := filterFlags(cmd)
	limit := cmd.Flags().UintP("limit", "n", 50, "the most runs to list, `N`; 0 lists all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		f := filter()
		f.Limit = int(*limit)
		runs := []store.Run{}
		rows := [][]string{{"ID", "STARTED", "SPEC", "STOP", "SCORE", "ROUNDS", "TOKENS", "COST"}}
		for run, err := range a.runner.Store.List(cmd.Context(), f) {
			if err != nil {
				return err
			}
			run.Request = nil
			spent := run.Usage
			if run.Stop == "" {
				if spent, err = a.runner.Store.Spent(cmd.Context(), run.ID); err != nil {
					return err
				}
			}
			runs, rows = append(runs, run), append(rows, []string{
				run.ID, run.Created.Format(time.DateTime), run.Spec, run.State(), fmt.Sprint(run.Score),
				strconv.Itoa(len(run.Rounds)), strconv.Itoa(spent.Tokens()), report.Cost(spent.CostUSD),
			})
		}
		switch len(runs) {
		case 0:
			a.notef("There are no such runs.")
			rows = nil
		case f.Limit:
			defer a.notef("These are the newest %d; --limit 0 lists all.", f.Limit)
		}
		return a.print(runs, func() { a.out.Table(rows) })
	}
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	var f specFlags
	var code coding.Changes
	var files reportFiles
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run, repeating no finished call",
		Long: "Go on with a run that was interrupted, killed or cut short by an outage. " +
			"Flags can raise its limits or change its models.\nA coding run goes on with the rest of its checklist.",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.runner.Store.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if f.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if runner.PlanOf(run) != nil {
				if err := cmp.Or(files.check(a.json), a.keepInputsOf(run)); err != nil {
					return err
				}
				code.Overrides = f.Overrides
				result, err := coding.Resume(cmd.Context(), &a.runner, run, code, a.notef, a.watch())
				return a.finishCode(result, files, err)
			}
			for _, name := range []string{"total-tokens", "total-cost", "total-time", "html", "markdown", "test", "setup", "agent-command", "agent-args"} {
				if cmd.Flags().Changed(name) {
					return fmt.Errorf("--%s is only for a run of `hone code`; leave it out", name)
				}
			}
			a.runner.Tasks = a.bench.Ready
			return a.finishRun(a.runner.Resume(cmd.Context(), run, f.Overrides, a.watch()))
		},
	}
	f.addWriting(cmd)
	addBudget(cmd, &code.Total)
	addCodeReport(cmd, &files)
	const again = ", if a coding run did not save it since it may hold a key"
	cmd.Flags().StringVar(&code.Test, "test", "", "the `COMMAND` that runs the tests"+again)
	cmd.Flags().StringVar(&code.Setup, "setup", "", "the `COMMAND` that installs dependencies"+again)
	cmd.Flags().StringVar(&code.AgentCommand, "agent-command", "", "the agent's `COMMAND`"+again)
	cmd.Flags().StringVar(&code.AgentArgs, "agent-args", "", "the agent's `ARGUMENTS`"+again)
	return cmd
}

func (a *app) removeRunsCommand() *cobra.Command {
	var age time.Duration
	var cache bool
	cmd := &cobra.Command{
		Use: "rm [RUN...]", Aliases: []string{"prune"}, Short: "Remove runs, by id or by age, or clear the cache",
		Long: "Remove runs, and all that hone keeps of their text: in lessons, reports, uploads and the runs " +
			"that learning made from them.\nThe replies that --cache reuses are those of the saved runs, and go with them.",
		Example: "  hone runs rm last\n  hone runs rm --older-than 30d\n  hone runs rm --cache",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && age > 0 || len(args) == 0 && age == 0 && !cache {
				return errors.New("give either the runs to remove, or --older-than, or --cache")
			}
			var result struct {
				store.Removed
				Forgotten int `json:"forgotten_replies,omitempty"`
			}
			folder, _ := home.Folder() // Without one, no page has learned anything.
			err := activity.Removing(cmd.Context(), a.runner.Store, folder, func() (err error) {
				result.Removed, err = a.removeRuns(cmd.Context(), args, age)
				return err
			})
			if err == nil && cache {
				result.Forgotten, err = a.runner.Store.ForgetReplies()
			}
			if err != nil {
				return err
			}
			return a.print(result, func() {
				if len(args) > 0 || age > 0 {
					a.out.Linef("Removed %s.", report.Count(result.Runs, "run"))
				}
				if result.Activities > 0 {
					a.out.Linef("Also removed %s, with any uploaded file.", report.Count(result.Activities, "report"))
				}
				if cache {
					a.out.Linef("Cleared the cache, which held %s.", countReplies(result.Forgotten))
				}
			})
		},
	}
	cmd.Flags().Var(positive(&age, parseDuration), "older-than", "remove every run older than this `TIME`, such as 30d")
	cmd.Flags().BoolVar(&cache, "cache", false, "keep the runs, but let no batch reuse their replies")
	return cmd
}

func (a *app) removeRuns(ctx context.Context, names []string, age time.Duration) (store.Removed, error) {
	if age > 0 {
		return a.runner.Store.Prune(ctx, time.Now().Add(-age))
	}
	var runs []store.Run
	for _, name := range names { // a mistyped id removes nothing
		run, err := a.runner.Store.Find(ctx, name)
		if err != nil {
			return store.Removed{}, err
		}
		runs = append(runs, run)
	}
	if runs == nil {
		return store.Removed{}, nil
	}
	return a.runner.Store.Remove(ctx, runs...)
}

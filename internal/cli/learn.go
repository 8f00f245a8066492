package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/train"
)

func (a *app) learnCommand() *cobra.Command {
	var f caseFlags
	var adapter adapterFlags
	var output, teacher string
	cmd := &cobra.Command{
		Use:   "learn SPEC [CASES]",
		Short: "Make more first drafts pass, by examples, guidance or an adapter, and prove it on unseen cases",
		Long: "Learn from the cases, or else from the spec's saved runs, and write a spec that extends SPEC.\n" +
			"It is written only if it beats SPEC beyond chance on cases that it did not learn from; " +
			"otherwise the status is 1.\nA case's right answer, if you have it, goes in a column `output`.\n" +
			"For a coding spec the cases are tasks, as `hone tasks` makes them, or the repository's runs of `hone code`.",
		Example: "  hone learn support.yaml tickets.csv\n  hone learn support.yaml --teacher anthropic/claude-opus-5-6\n" +
			"  hone learn support.yaml --adapter\n  hone learn coder.yaml tasks.jsonl --adapter",
		Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			l := &learn.Learner{Runner: &a.runner, Bench: &a.bench, Teacher: teacher}
			l.Progress, l.Note = a.learningProgress(l), func(note string) { a.notes.Linef("%s", note) }
			output = cmp.Or(output, learn.PathFor(args[0]))
			prepare := func() error {
				for _, holdsAnswers := range []string{output, learn.ExamplesPath(output), learn.AdaptersPath(output)} {
					l.Unseen = append(l.Unseen, runner.Scope(holdsAnswers))
				}
				return a.askForAdapter(cmd, adapter, f.fresh, l, output)
			}
			splits, err := a.casesToLearnFrom(cmd, &f, args, l, prepare)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				a.files.readsStore()
			}
			if err := cmp.Or(a.files.reads(adapter.retention), a.files.writesLearned(output, learn.ExamplesPath(output), learn.NotesPath(output))); err != nil {
				return err
			}
			l.Mode = a.files.mode()
			if l.Series, err = a.beginSeries(cmd, &f, l.Batch, argument(args, 1)); err != nil {
				return err
			}
			if len(args) == 1 {
				if err := l.NoteSources(cmd.Context()); err != nil {
					return err
				}
			}
			return a.learn(cmd.Context(), l, splits, argument(args, 1), output)
		},
	}
	a.addLoop(cmd, &f.specFlags)
	f.addCases(cmd)
	addAgent(cmd)
	adapter.add(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the learned spec to this `FILE`, and not NAME.learned.yaml")
	cmd.Flags().StringVar(&teacher, "teacher", "", "a stronger `MODEL` to answer what the writer fails, and to write guidance")
	return cmd
}

// casesToLearnFrom gives l its batch, and splits the cases of args[1], or else the saved runs.
// prepare is called between the two.
func (a *app) casesToLearnFrom(
	cmd *cobra.Command, f *caseFlags, args []string, l *learn.Learner, prepare func() error,
) (splits gate.Splits[*learn.Case], err error) {
	var source *cases.Source
	switch {
	case len(args) > 1:
		l.Batch, source, err = a.loadCases(cmd, f, args, store.Trial, learn.Columns)
	case a.noSave:
		err = errors.New("without CASES it learns from the saved runs; leave out --no-save")
	default:
		l.Batch, err = a.loadBatch(cmd, f, args[0], store.Trial)
	}
	if err != nil {
		return splits, err
	}
	if err := a.openStore(cmd.Context()); err != nil {
		return splits, err
	}
	l.Recipe = l.Recipe.For(store.Trial)
	if l.Looks, err = a.looks(); err != nil {
		return splits, err
	}
	if err := prepare(); err != nil {
		return splits, err
	}
	if source == nil {
		return l.SplitSavedRuns(cmd.Context())
	}
	return l.SplitFile(cmd.Context(), source)
}

// looks returns the record of looks at sealed cases, to which --no-save adds nothing.
func (a *app) looks() (gate.Looks, error) {
	home, err := home.Folder()
	if err != nil && a.noSave {
		return gate.Looks{}, nil
	}
	looks := gate.LooksIn(home)
	looks.ReadOnly = a.noSave
	return looks, err
}

func (a *app) learn(ctx context.Context, l *learn.Learner, splits gate.Splits[*learn.Case], casesPath, output string) error {
	from := "saved runs"
	if casesPath != "" {
		from = "cases of " + filepath.Base(casesPath)
	}
	a.notef("Cases: %s.", splits.Counts())
	endTraining, err := l.OpenTraining(ctx)
	if err != nil {
		return err
	}

	r, err := l.Learn(ctx, splits)
	if err == nil && r.Winner != nil {
		err = l.Save(&r, output, from)
	}
	if err = cmp.Or(err, endTraining(err == nil && !r.OutOfBudget)); train.IsFailure(err) {
		a.status = exitNoDraft
	}
	if err := a.endCases(ctx, l.Batch, l.Tally(), err); err != nil {
		return err
	}
	if r.Learned == nil {
		a.status = exitNotPassed
	}
	return a.print(r, func() { a.out.Page(r.Page()) })
}

// learningProgress draws a bar for the stage at hand.
func (a *app) learningProgress(l *learn.Learner) func(stage string, done, passed, total int) {
	show := a.newBar()
	return func(stage string, done, passed, total int) {
		a.activity.Stage(activity.Stage{Name: stage, Done: done, Passed: passed, Total: total})
		usage := l.Ledger.Usage()
		spent := report.Count(usage.Tokens(), "token")
		if usage.Cost() > 0 {
			spent = report.Cost(usage.CostUSD)
		}
		if passed >= 0 {
			spent = fmt.Sprintf("%d passed · %s", passed, spent)
		}
		show(fmt.Sprintf("%s: %d of %d · %s so far", stage, done, total, spent), done, total)
	}
}

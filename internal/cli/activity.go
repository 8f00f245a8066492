package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// trackSeries lets the pages of hone serve show a command over cases. One that is resumed keeps its page.
func (a *app) trackSeries(cmd *cobra.Command, recipe runner.Recipe, series *runner.Series) {
	kind := map[string]string{
		"batch": activity.Batch, "compare": activity.Comparison, "eval": activity.Comparison, "learn": activity.Learning,
	}[cmd.Name()]
	if cmd.Flags().Changed("tune") {
		kind = activity.Learning
	}
	if kind != "" && series.Seed() != "" {
		a.track(cmd, store.Activity{ID: runner.IDFor(series.Seed()), Kind: kind, Spec: recipe.Spec.Name(), Series: series.Seed()})
		a.activity.Update(func(r *activity.Record) { r.Series, r.Version = series.Seed(), recipe.Version() })
	}
}

// track begins the command's activity. It does without where there is no store to write to.
func (a *app) track(cmd *cobra.Command, about store.Activity) {
	if a.activity != nil || a.noSave {
		return
	}
	db := a.runner.Store
	if db == nil { // A store in the runner would save every run that a training scores.
		var err error
		if db, err = a.newStore(cmd.Context()); err != nil {
			return
		}
		a.activityStore = db
	}
	title := []string{"hone", cmd.Name()}
	for _, arg := range cmd.Flags().Args() {
		title = append(title, filepath.Base(arg))
	}
	for _, flag := range []string{"check", "marked", "tune", "lessons", "adapter"} {
		if cmd.Flags().Changed(flag) {
			title = append(title, "--"+flag)
		}
	}
	a.activity = activity.Begin(db, activity.Record{Activity: about, Title: strings.Join(title, " ")})
}

// trainingID returns the name by which the pages know the training in a folder.
func trainingID(folder string) string {
	if home, err := home.Folder(); err == nil && filepath.Dir(folder) == filepath.Join(home, "trainings") {
		return filepath.Base(folder)
	}
	return runner.IDFor(folder)
}

// trackResult saves a command's result with its activity, if the result is a report.
func (a *app) trackResult(result any) {
	if report, ok := result.(interface{ Page() page.Page }); ok && a.activity != nil {
		a.activity.Report(report.Page())
	}
}

func (a *app) endActivity(ctx context.Context, failure error) {
	if ctx.Err() != nil {
		failure = context.Canceled
	}
	a.activity.Update(func(r *activity.Record) { r.Status = new(a.status) })
	if a.activity.End(failure); a.activityStore != nil {
		a.activityStore.Close()
	}
}

// launch runs a command for a page, in this process and with its store.
func (a *app) launch(ctx context.Context, tracker *activity.Tracker, args []string) error {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer nowhere.Close()
	own := &app{out: term.New(nowhere), notes: term.New(nowhere), models: a.models, activity: tracker, isLaunched: true}
	if slices.Contains(args, "--adapter") { // A training stops its models, and the server's are in use.
		own.models = &spec.Models{Progress: own.downloads()}
		defer own.models.Close()
	}
	own.runner.Store, own.runner.Models, own.bench.Note = a.runner.Store, own.models, own.notef
	defer own.bench.Close()
	root := own.root()
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	tracker.Update(func(r *activity.Record) { r.Status = new(own.status) })
	return cmp.Or(ctx.Err(), err)
}

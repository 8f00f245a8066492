// Package cli is hone's command line, one file to a command. Results go to
// standard output; progress and notes go to standard error.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// Exit statuses.
const (
	exitPassed      = 0
	exitNotPassed   = 1
	exitUsage       = 2
	exitNoDraft     = 3
	exitUnevaluated = 4
	exitInterrupted = 130
)

// An app is one invocation.
type app struct {
	out, notes *term.Printer
	json       bool
	quiet      bool
	noSave     bool
	db         string
	// status is the exit status, if the command returns no error.
	status int
	files  commandFiles
	models *spec.Models
	runner runner.Runner
	bench  coding.Bench
	// activity is what the pages show of this command. It has its own store if the runner has none.
	activity      *activity.Tracker
	activityStore *store.Store
	// isLaunched is set for a command that a page has started.
	isLaunched bool
}

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cobra.EnableCommandSorting = false // Each group starts with the command that a newcomer needs first.
	context.AfterFunc(ctx, stop)       // a second Ctrl-C ends the process at once
	return run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdout, stderr *os.File) int {
	a := &app{out: term.New(stdout), notes: term.New(stderr), models: &spec.Models{}}
	a.models.Progress, a.runner.Models = a.downloads(), a.models
	a.models.Note = func(note string) { a.notef("%s", note) }
	a.bench.Note = a.notef
	defer a.close()
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if a.out.Err() != nil {
		err = fmt.Errorf("cannot write the result: %w", a.out.Err())
	}
	switch a.endActivity(ctx, err); {
	case err == nil:
		return a.status
	case ctx.Err() != nil:
		a.notes.Linef("hone: interrupted")
		return exitInterrupted
	}
	a.printError(err.Error())
	if errors.Is(err, spec.ErrUnavailable) {
		return exitNoDraft
	}
	return cmp.Or(a.status, exitUsage)
}

func (a *app) close() {
	a.models.Close()
	a.bench.Close()
	if a.runner.Store != nil {
		a.runner.Store.Close()
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "hone",
		Short: "Make a model's output meet a written standard",
		Long: "hone has a model write a draft, evaluates it against a rubric and has it revised.\n" +
			"It always ends, prints its best draft and says why it stopped.",
		Example: "  hone init support && hone run support.yaml\n  hone run -p 'Write a slogan for a " +
			"kettle.' -c 'Mentions tea.' -c 'words: {max: 8}'",
		Version:       versionOf(),
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: a.files.noteCommand,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "show no progress")
	root.PersistentFlags().StringVar(&a.db, "db", "",
		"keep runs in the PostgreSQL database at this `URL`; the default is $HONE_DB, else SQLite")
	root.SetFlagErrorFunc(usageError)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Write and check text", a.initCommand(), a.runCommand(), a.checkCommand(), a.editCommand(),
		a.translateCommand(), a.lintCommand(), a.batchCommand())
	group("Change code", a.codeCommand(), a.tasksCommand(), a.hookCommand())
	group("Measure", a.compareCommand(), a.evalCommand(), a.calibrateCommand(), a.statsCommand())
	group("Get better from past runs (start with learn)", a.learnCommand(), a.trainCommand(), a.lessonsCommand(), a.exportCommand())
	group("Serve", a.serveCommand(), a.mcpCommand(), a.workerCommand())
	root.AddCommand(a.runsCommand(), a.modelsCommand(), a.doctorCommand(), a.schemaCommand(), a.versionCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// takes accepts from least to most arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, fmt.Errorf("usage: %s", cmd.UseLine()))
		}
		return nil
	}
}

// openStore gives the runner its store, unless --no-save was given.
func (a *app) openStore(ctx context.Context) error {
	if err := a.readStore(ctx); err != nil || a.runner.Store == nil {
		return err
	}
	return a.runner.Store.Writable()
}

// readStore is openStore for a command that can do with a read-only store.
func (a *app) readStore(ctx context.Context) error {
	if a.noSave || a.runner.Store != nil {
		return nil
	}
	var err error
	a.runner.Store, err = a.newStore(ctx)
	return err
}

// databaseURL is empty for SQLite.
func (a *app) databaseURL() string { return cmp.Or(a.db, os.Getenv("HONE_DB")) }

func (a *app) newStore(ctx context.Context) (*store.Store, error) {
	if url := a.databaseURL(); url != "" {
		return store.OpenPostgres(ctx, url)
	}
	dir, err := home.Folder()
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, dir)
}

// print writes value as JSON if that was asked for, and else calls text.
func (a *app) print(value any, text func()) error {
	a.trackResult(value)
	a.notes.Settle()
	if !a.json {
		text()
		return nil
	}
	encoder := textio.NewJSONEncoder(a.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// notef tells the user something that is not the result.
func (a *app) notef(format string, args ...any) {
	if !a.quiet {
		a.notes.Linef(format, args...)
	}
}

func printWarnings(p *term.Printer, warnings ...string) {
	for _, warning := range warnings {
		p.Line(term.Yellow.Sprintf("warning: "), term.Plain.Sprintf("%s", warning))
	}
}

// printError does nothing for an empty message.
func (a *app) printError(message string) {
	if message != "" {
		a.notes.Line(term.Red.Sprintf("hone: "), term.Plain.Sprintf("%s", message))
	}
}

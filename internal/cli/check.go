package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

func (a *app) checkCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:     "check SPEC [FILE]",
		Short:   "Evaluate an existing text against every criterion",
		Long:    "Evaluate FILE, or standard input, against every criterion. Nothing is saved.",
		Example: "  hone check support.yaml reply.txt\n  hone check -c 'words: {max: 80}' < reply.txt",
		Args:    takes(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && f.Criteria != nil && !isSpecFile(args[0]) {
				args = []string{"", args[0]}
			}
			job, err := a.checkJob(&f, argument(args, 0), argument(args, 1))
			if err != nil {
				return err
			}
			r, err := a.runner.Run(cmd.Context(), job)
			if err != nil {
				return err
			}
			a.status = statusOf(r)
			if r.Error != "" {
				a.notes.Linef("hone: %s", r.Error)
			}
			return a.print(r, func() {
				printVerdicts(a.out, r.Output, r.Criteria)
				outcome := "not evaluated"
				switch a.status {
				case exitPassed:
					outcome = "passed"
				case exitNotPassed:
					outcome = "not passed"
				}
				a.out.Line(term.Bold.Sprintf("%s", outcome),
					term.Plain.Sprintf(" · score %g%s · %s", r.Score, report.NearMisses(r.Criteria), report.Usage(r.Usage)))
			})
		},
	}
	f.addVars(cmd)
	f.addJudging(cmd)
	return cmd
}

func (a *app) checkJob(f *specFlags, specPath, file string) (runner.Job, error) {
	recipe, vars, err := a.loadSpec(f, specPath)
	job := runner.Job{Kind: store.Check, Recipe: recipe, Input: runner.Input{Vars: vars}}
	switch {
	case err != nil:
		return job, err
	case file == "" && term.IsTerminal(os.Stdin):
		return job, errors.New("there is no text to check; name a file, or pipe the text in")
	case file == "" || file == "-":
		file = "-"
	default:
		if err := pipeInput(recipe.Spec, vars); err != nil {
			return job, err
		}
	}
	job.Draft, err = readText(file)
	return job, err
}

package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/spec"
)

func (a *app) lintCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:   "lint SPEC",
		Short: "Find criteria that contradict each other, or that a judge cannot decide",
		Long: "Find faults in a rubric. An error is a proof that no draft can pass. " +
			"No model is called without --judge.",
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			recipe, vars, err := f.load(argument(args, 0))
			if err != nil {
				return err
			}
			var models *spec.Models
			if f.Judge != "" {
				models = a.models
			}
			findings, failure := recipe.Spec.Lint(cmd.Context(), models, vars)
			if findings == nil {
				return failure
			}
			if slices.ContainsFunc(findings, spec.Finding.IsError) {
				a.status = exitNotPassed
			} else if failure != nil {
				a.status = exitUnevaluated
			}
			if err := a.print(map[string]any{"findings": findings}, func() { a.printFindings(findings, failure == nil) }); err != nil {
				return err
			}
			return failure
		},
	}
	f.addVars(cmd)
	cmd.Flags().StringVar(&f.Judge, "judge", "",
		"also have this `MODEL` read the sentences, and try it on drafts that must fail")
	return cmd
}

func (a *app) printFindings(findings []spec.Finding, finished bool) {
	for _, finding := range findings {
		style := term.Yellow
		if finding.IsError() {
			style = term.Red
		}
		a.out.Line(style.Sprintf("%s: ", finding.Level), term.Plain.Sprintf("%s", finding.Message))
	}
	if len(findings) == 0 && finished {
		a.out.Linef("Nothing found.")
	}
}

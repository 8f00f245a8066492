package cli

import (
	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/spec"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stats [SPEC]", Short: "Show where saved runs get stuck, and the trend across each spec's versions",
		Args: takes(0, 1),
	}
	filter := filterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f := filter()
		if len(args) == 1 {
			f.Spec = args[0]
		}
		if isSpecFile(f.Spec) {
			s, err := spec.Load(f.Spec)
			if err != nil {
				return err
			}
			f.Spec = s.Name()
		}
		if err := a.readStore(cmd.Context()); err != nil {
			return err
		}
		summaries, err := a.runner.Stats(cmd.Context(), f)
		if err != nil {
			return err
		}
		if len(summaries) == 0 {
			a.notef("There are no such runs. `hone run` and `hone batch` save theirs.")
		}
		return a.print(map[string]any{"specs": summaries}, func() {
			for i, s := range summaries {
				if i > 0 {
					a.out.Linef("")
				}
				a.out.Line(term.Bold.Sprintf("== %s", s.Spec))
				a.out.Page(page.OfRuns(s))
			}
		})
	}
	return cmd
}

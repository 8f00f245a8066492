package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/measure/stats"
	"github.com/hone/hone/spec"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stats [SPEC]", Short: "Show where saved runs get stuck, spec by spec",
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
		if err := a.openStore(cmd.Context()); err != nil {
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
			for _, s := range summaries {
				a.printSummary(s)
			}
		})
	}
	return cmd
}

func (a *app) printSummary(s stats.Summary) {
	a.out.Line(term.Bold.Sprintf("%s", s.Spec), term.Plain.Sprintf(": %s", s.Headline()))
	var stops []string
	for _, stop := range s.CommonEndings() {
		stops = append(stops, fmt.Sprintf("%s %d", stop, s.Endings[stop]))
	}
	a.out.Linef("Stops: %s\nRounds per run: %.1f", strings.Join(stops, ", "), s.MeanRounds)
	for n, runs := range s.Rounds {
		if runs > 0 {
			a.out.Linef("%4d %s %d", n, term.Bar(float64(runs)/float64(s.Runs)), runs)
		}
	}
	const mostShown = 10
	rows := [][]string{{"Criterion", "Drafts that failed it", "Runs that ended failing it"}}
	for _, c := range s.Criteria[:min(mostShown, len(s.Criteria))] {
		rows = append(rows, []string{c.ID, fmt.Sprintf("%d of %d", c.Failed, c.Drafts), fmt.Sprint(c.FailedAtEnd)})
	}
	a.out.Table(rows)
	for _, trade := range s.Trades[:min(mostShown, len(s.Trades))] {
		a.out.Linef("%s", trade)
	}
	a.printWarnings(s.Warnings)
	a.out.Linef("")
}

func (a *app) printWarnings(warnings []string) {
	for _, warning := range warnings {
		a.out.Line(term.Yellow.Sprintf("warning: "), term.Plain.Sprintf("%s", warning))
	}
}

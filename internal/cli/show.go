package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

func (a *app) showRunCommand() *cobra.Command {
	var withSteps bool
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's drafts, what changed between them, and their verdicts",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.runner.Store.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			steps, err := a.runner.Store.Steps(cmd.Context(), run.ID)
			if err != nil {
				return err
			}
			whole := struct {
				store.Run
				Steps []hone.Step `json:"steps"`
			}{run, steps}
			return a.print(whole, func() {
				a.printRun(run)
				if withSteps {
					a.printSteps(steps)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&withSteps, "steps", false, "also show every prompt, reply, command and fetch")
	return cmd
}

func (a *app) printRun(run store.Run) {
	a.out.Linef("Run %s of %s, started %s\n", run.ID, run.Spec, run.Created.Format(time.DateTime))
	for i, round := range run.Rounds {
		a.out.Line(roundTitle(round), term.Plain.Sprintf(" · score %g · %s", round.Score, report.Usage(round.Usage)))
		if i == 0 {
			a.out.Linef("%s", round.Output)
		} else {
			a.printDiff(run.Rounds[cmp.Or(round.From, i)-1].Output, round.Output)
		}
		printChanges(a.out, round)
		printVerdicts(a.out, round.Output, round.Criteria)
		printCures(a.out, round)
		a.out.Linef("")
	}
	if run.Error != "" {
		a.out.Linef("%s", run.Error)
	}
	switch {
	case run.Running:
		a.out.Linef("running")
	case run.Stop == "":
		a.out.Linef("unfinished; go on with: hone runs resume %s", run.ID)
	default:
		a.out.Line(summary(run.Result)...)
	}
}

func (a *app) printDiff(before, after string) {
	if before == after {
		a.out.Line(term.Dim.Sprintf("(the same text)"))
		return
	}
	_, hunks, _ := strings.Cut(udiff.Unified("", "", before+"\n", after+"\n"), "\n+++ \n")
	a.printUnified(hunks)
}

func (a *app) printSteps(steps []hone.Step) {
	for _, step := range steps {
		title := fmt.Sprintf("%s, round %d, %.1fs", step.Kind, step.Round, step.Seconds)
		a.out.Line(term.Bold.Sprintf("\n%s", title),
			term.Dim.Sprintf(" %s", strings.TrimSpace(step.Model+" "+step.Branch)))
		var req llm.Request
		var resp llm.Response
		if json.Unmarshal(step.Input, &req) != nil || req.Messages == nil || json.Unmarshal(step.Output, &resp) != nil {
			a.out.Linef("%s\n%s", step.Input, step.Output)
			continue
		}
		for _, m := range append([]llm.Message{{Role: "system", Content: req.System}},
			append(req.Messages, llm.Message{Role: "reply", Content: resp.Text})...) {
			if m.Content != "" {
				a.out.Line(term.Dim.Sprintf("%s: ", m.Role), term.Plain.Sprintf("%s", m.Content))
			}
		}
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/measure/calibrate"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

func (a *app) calibrateCommand() *cobra.Command {
	var f caseFlags
	var marked bool
	var tune tuneFlags
	var minAgreement float64
	cmd := &cobra.Command{
		Use:   "calibrate SPEC [LABELS]",
		Short: "Measure the judge against labelled drafts or pairs",
		Long: "Measure the judge. LABELS is CSV or JSON Lines. A row has a `draft`, and pass or fail under `label` or under each\n" +
			"criterion's id; or it has `output_1`, `output_2`, and the better one's number under `label`.\n" +
			"With or without labels, the judge is tried on drafts that must fail. If it passes those, the status is 1.\n" +
			"--tune looks for a judge that agrees more, and writes a spec that extends SPEC if it is better " +
			"beyond chance on labels that it did not learn from; otherwise the status is 1.\n" +
			"With --adapter it trains a small local judge, on LABELS or else on the judge's saved verdicts.",
		Example: "  hone calibrate support.yaml labels.csv --min-agreement 90\n" +
			"  hone calibrate support.yaml --marked --tune -o support.tuned.yaml\n" +
			"  hone calibrate support.yaml --tune --adapter",
		Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !(minAgreement >= 0 && minAgreement <= 100) {
				return errors.New("--min-agreement is a percentage from 0 to 100")
			}
			if tune.fromSaved = len(args) == 1 && !marked && tune.adapter; len(args) == 1 && !marked && !tune.adapter && (tune.on || minAgreement > 0) {
				return errors.New("--tune and --min-agreement need labels; name a file of them, or give --marked")
			}
			if err := tune.validate(cmd); err != nil {
				return err
			}
			recipe, vars, err := a.loadSpec(&f.specFlags, args[0])
			if err != nil {
				return err
			}
			job := runner.Job{Kind: store.Check, Recipe: recipe, Input: runner.Input{Vars: vars}}
			if marked || tune.fromSaved {
				if args, err = a.withSavedLabels(cmd.Context(), args, recipe, marked); err != nil {
					return err
				}
				defer os.Remove(args[1])
				f.casesName = map[bool]string{true: "the marked verdicts", false: "the saved verdicts"}[marked]
			}
			if tune.on {
				return a.tuneJudge(cmd, &f, &tune, args, recipe.Spec.Criteria(), minAgreement)
			}
			var report calibrate.Report
			if len(args) == 2 {
				if report, err = a.compareLabels(cmd, &f, args, &job); err != nil {
					return err
				}
			}
			lax, failure := a.tryJudge(cmd.Context(), job)
			if failure != nil && len(args) == 1 {
				return failure
			}
			if report.Conclude(lax); lax != nil {
				a.status = exitNotPassed
			}
			failure = errors.Join(failure, report.NoteWeak(cmd.Context(), recipe.Spec, !a.noSave))
			err = a.print(report, func() { a.printCalibration(report) })
			if minAgreement > 0 {
				agreed, labels := report.Agreed()
				a.requireAgreement(agreed, labels, minAgreement)
			}
			return errors.Join(err, failure)
		},
	}
	f.addVars(cmd)
	f.addJudging(cmd)
	f.addCases(cmd)
	tune.add(cmd)
	cmd.Flags().Float64Var(&minAgreement, "min-agreement", 0,
		"exit with 1 if the judge agrees with less than this `PERCENT` of the labels")
	cmd.Flags().BoolVar(&marked, "marked", false, "take the labels from the verdicts marked on the pages of hone serve")
	a.addNoSave(cmd)
	return cmd
}

func (a *app) requireAgreement(agreed, labels int, percent float64) {
	if fallsShort(agreed, labels, percent) {
		a.notes.Linef("The judge agrees with %d of %d labels, which is less than %g%%.", agreed, labels, percent)
		a.status = cmp.Or(a.status, exitNotPassed)
	}
}

// withSavedLabels adds to args a temporary file of the marked verdicts, or else of the judge's own.
func (a *app) withSavedLabels(ctx context.Context, args []string, recipe runner.Recipe, marked bool) (_ []string, err error) {
	if marked && (len(args) > 1 || a.noSave) {
		return nil, errors.New("--marked reads the store; leave out the file of labels and --no-save")
	} else if a.noSave {
		return nil, errors.New("without LABELS it learns from the saved runs; leave out --no-save")
	}
	if err := a.readStore(ctx); err != nil {
		return nil, err
	}
	var rows string
	if marked {
		rows, err = calibrate.Marked(ctx, a.runner.Store, recipe.Spec)
	} else {
		rows, err = calibrate.Saved(ctx, a.runner.Store, recipe)
	}
	if err != nil {
		return nil, err
	}
	path, err := proc.TempFile("hone-labels-*.jsonl", rows)
	return append(args, path), err
}

func (a *app) openLabels(cmd *cobra.Command, f *caseFlags, args, ids []string) (batch.Batch, *cases.Source, error) {
	b, source, err := a.openCases(cmd, f, args, store.Check, calibrate.Columns(ids))
	if b.IsLabelled = true; err == nil {
		err = calibrate.Validate(source, ids)
	}
	if err == nil && f.casesName != "" {
		err = b.Series.NoteSource(b.Recipe.Spec.Name())
	}
	return b, source, err
}

// compareLabels also gives job the variables of a row, to try the judge with.
func (a *app) compareLabels(
	cmd *cobra.Command, f *caseFlags, args []string, job *runner.Job,
) (calibrate.Report, error) {
	ids := job.Spec.Criteria()
	b, source, err := a.openLabels(cmd, f, args, ids)
	if err != nil {
		return calibrate.Report{}, err
	}
	for c, err := range source.All {
		if err != nil {
			return calibrate.Report{}, err
		}
		job.Input = runner.Input{Vars: c.Vars, Rubric: c.Rubric}.Under(b.Vars)
		break
	}
	progress := a.newMeter("", calibrate.Drafts(source))
	report, err := calibrate.Run(cmd.Context(), b, source, ids, progress.add)
	return report, a.endCases(cmd.Context(), b, progress.Tally, err)
}

func (a *app) tryJudge(ctx context.Context, job runner.Job) ([]string, error) {
	loop, err := job.Loop(ctx, a.runner.Models)
	if err != nil {
		return nil, err
	}
	if len(loop.Rubric.Judged()) == 0 {
		return nil, errors.New("the rubric has only checks, so there is no judge to calibrate; add a plain sentence")
	}
	a.notes.Status("trying the judge on drafts that must fail…")
	lax, err := rubrics.Lax(ctx, *loop)
	if err != nil {
		a.status = exitUnevaluated
	}
	return lax, err
}

func (a *app) printCalibration(r calibrate.Report) {
	const mostShown = 10
	for _, d := range r.Disagreements[:min(mostShown, len(r.Disagreements))] {
		a.out.Line(term.Bold.Sprintf("case %s %s", d.Case, d.Criterion),
			term.Plain.Sprintf(": labelled %s, judged %s: %s", d.Label, d.Verdict, d.Reason))
		a.out.Line(term.Dim.Sprintf("  %s\n", report.Clip(d.Draft, 300)))
	}
	if more := len(r.Disagreements) - mostShown; more > 0 {
		a.out.Linef("--json has the other %d disagreements.\n", more)
	}
	if r.Overall != nil {
		a.out.Table(calibrate.AgreementTable(append(r.Criteria, *r.Overall)...))
	}
	if t := r.Threshold; t != nil {
		a.out.Linef("\nSet the judge's `threshold: %g`, chosen on %d labels. On the other %d:", t.Value,
			t.ChosenOn, t.Chosen.Labels)
		a.out.Table(calibrate.AgreementTable(t.Present, t.Chosen))
	}
	if p := r.Pairs; p != nil {
		a.out.Linef("The judge rated the better output higher in %d of %d pairs: %s. Tied: %d. Kappa: %s.",
			p.Right, p.Pairs, p.Agreement, p.Tied, calibrate.KappaText(p.Kappa))
	}
	printWarnings(a.out, r.Warnings...)
	if len(r.Lax) == 0 && a.status == exitPassed {
		a.out.Linef("The judge does not pass just anything: no criterion let worthless drafts through.")
	}
}

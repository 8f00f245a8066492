package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/measure/calibrate"
)

// tuneFlags are those of `hone calibrate --tune`.
type tuneFlags struct {
	on              bool
	output, teacher string
	kinds           []string

	adapter                 bool
	base, trainer, escalate string
	falsePasses             float64
	// fromSaved says that the labels are the judge's own verdicts.
	fromSaved, limitsFalsePasses bool
}

var tunedKinds = []string{calibrate.TryThreshold, calibrate.TryExamples, calibrate.TryWording}

func (f *tuneFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "tune", false, "look for a judge that agrees more with the labels")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the tuned spec to this `FILE`, and not NAME.learned.yaml")
	cmd.Flags().StringSliceVar(&f.kinds, "try", tunedKinds, "the `KINDS` of change that --tune may make")
	cmd.Flags().StringVar(&f.teacher, "teacher", "", "the `MODEL` that rewords criteria; the default is the judge")
	cmd.Flags().BoolVar(&f.adapter, "adapter", false, "with --tune, train a small local judge on the labels, or without any on the judge's saved verdicts")
	cmd.Flags().StringVar(&f.base, "base", "", "with --adapter, the `MODEL` to train; the default is "+calibrate.DefaultBase)
	cmd.Flags().StringVar(&f.trainer, "trainer", "", "with --adapter, the trainer's `SETTINGS`, such as '{steps: 200}'")
	cmd.Flags().StringVar(&f.escalate, "escalate", "", "with --adapter, the `MODEL` that decides what the trained judge is unsure of")
	cmd.Flags().Float64Var(&f.falsePasses, "false-passes", 100*escalation.DefaultLimit,
		"with --adapter, the `PERCENT` of verdicts that a judge which escalates may pass wrongly")
}

func (f *tuneFlags) validate(cmd *cobra.Command) error {
	for _, name := range []string{"output", "try", "teacher", "adapter"} {
		if cmd.Flags().Changed(name) && !f.on {
			return fmt.Errorf("--%s goes with --tune; add that, or leave it out", name)
		}
	}
	for _, name := range []string{"base", "trainer", "escalate", "false-passes"} {
		if cmd.Flags().Changed(name) && !f.adapter {
			return fmt.Errorf("--%s goes with --tune --adapter; add those, or leave it out", name)
		}
	}
	if f.adapter && (cmd.Flags().Changed("try") || f.teacher != "") {
		return errors.New("--adapter trains a judge on the criteria as they are; leave out --try and --teacher")
	}
	if f.limitsFalsePasses = cmd.Flags().Changed("false-passes"); !(f.falsePasses >= 0.1 && f.falsePasses <= 20) {
		return errors.New("--false-passes is a percentage from 0.1 to 20")
	}
	for _, kind := range f.kinds {
		if !slices.Contains(tunedKinds, kind) {
			return fmt.Errorf("--try %s: use any of %s", kind, strings.Join(tunedKinds, ", "))
		}
	}
	return nil
}

func (a *app) tuneJudge(cmd *cobra.Command, f *caseFlags, tune *tuneFlags, args, ids []string, minAgreement float64) error {
	b, source, err := a.openLabels(cmd, f, args, ids)
	if err != nil {
		return err
	}
	output := cmp.Or(tune.output, learn.PathFor(args[0]))
	if err := cmp.Or(a.files.reads(args...), a.files.writesLearned(output)); err != nil { // Marked labels are a private file.
		return err
	}
	looks, err := a.looks()
	if err != nil {
		return err
	}
	show := a.newBar()
	t := &calibrate.Tuner{
		Batch: b, Models: a.models, Kinds: tune.kinds, Teacher: tune.teacher, Looks: looks,
		Progress: func(stage string, done, total int) {
			a.activity.Stage(activity.Stage{Name: stage, Done: done, Passed: -1, Total: total})
			show(fmt.Sprintf("%s: %d of %d", stage, done, total), done, total)
		},
		Note: func(note string) { a.notef("%s", note) },
	}
	var r calibrate.Tuning
	if tune.adapter {
		r, err = a.trainJudge(cmd.Context(), t, tune, source, output, f.fresh)
	} else if r, err = t.Tune(cmd.Context(), source); err == nil && r.Won {
		r.Learned = &output
		err = learn.SaveRubric(output, b.Recipe.Path, r.Header(), r.Rubric(), a.files.mode(),
			func(note string) { a.notes.Linef("%s", note) })
	}
	if err := a.endCases(cmd.Context(), b, t.Tally(), err); err != nil {
		return err
	}
	if r.Learned == nil {
		a.status = exitNotPassed
	}
	err = a.print(r, func() { a.out.Page(r.Page()) })
	if r.Learned != nil {
		a.requireAgreement(r.Test.After, r.Test.Total, minAgreement)
	}
	return err
}

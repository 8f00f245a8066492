package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/measure/calibrate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

// trainJudge does the work of `hone calibrate --tune --adapter`, and writes the spec if the judge wins.
func (a *app) trainJudge(
	ctx context.Context, tuner *calibrate.Tuner, f *tuneFlags, source *cases.Source, output string, fresh bool,
) (r calibrate.Tuning, err error) {
	t := &calibrate.Trainer{
		Tuner: tuner, Limit: f.falsePasses / 100,
		Base: local.Resolve(strings.TrimPrefix(cmp.Or(f.base, calibrate.DefaultBase), "local/"), "."),
	}
	if err := f.chooseLarge(t, output); err != nil {
		return r, err
	}
	trainer, err := spec.ParseTrainer(f.trainer)
	if err != nil {
		return r, err
	}
	folder, err := trainingFolder("", learn.JudgesPath(output))
	if err = cmp.Or(err, t.Split(source)); err != nil {
		return r, err
	}
	session, err := train.OpenSession(ctx, train.Writer{Base: t.Base, Trainer: trainer, Judges: true}, train.Options{
		Runner: &runner.Runner{Models: a.models}, Folder: folder, Fresh: fresh, Progress: a.stages(), Warn: t.Note,
	})
	if err != nil {
		return r, err
	}
	defer session.Close()
	if r, err = t.Train(ctx, session); train.IsFailure(err) {
		a.status = exitNoDraft
	}
	if err == nil && r.Won {
		r.Learned = &output
		judge, adapter := r.Judge()
		err = learn.SaveJudge(output, t.Batch.Recipe.Path, r.Header(), judge, adapter, a.files.mode(), func(note string) { a.notes.Linef("%s", note) })
	}
	if err == nil && !r.OutOfBudget {
		err = session.Clear()
	}
	return r, err
}

// chooseLarge says which judge stays behind the trained one. A judge cannot be beaten on its own verdicts, so it always does then.
func (f *tuneFlags) chooseLarge(t *calibrate.Trainer, output string) error {
	s, err := t.Batch.Recipe.Spec.With(spec.Overrides{Judge: f.escalate, Dir: t.Batch.Recipe.Overrides.Dir})
	if err != nil {
		return errors.New(strings.Replace(err.Error(), "--judge", "--escalate", 1))
	}
	large, dir, escalates, err := s.LargeJudge()
	if err != nil {
		return err
	}
	if t.Large, t.Escalates = large, escalates || f.escalate != "" || f.fromSaved; !t.Escalates && f.limitsFalsePasses {
		return errors.New("--false-passes limits a judge that escalates; add --escalate, or leave it out")
	}
	if here, _ := filepath.Abs(dir); dir != "" && runner.Scope(here) != filepath.Dir(runner.Scope(output)) {
		return fmt.Errorf("the judge is a command that runs in %s; give -o a file there", here)
	}
	return nil
}

// Package train runs the LoRA trainer, serves what it makes, and measures forgetting. It also has
// `hone train`, whose cases are questions with answers. The loop itself is [finetune.Loop].
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

// Defaults of the limits.
const (
	defaultRounds = 5
	defaultTime   = 6 * time.Hour
)

// patience is the number of rounds without a better one that make a plateau.
const patience = 2

// Options are what a training needs besides its file.
type Options struct {
	// Layout is that of the file of data.
	Layout cases.Layout
	// Runner scores answers and runs the teacher.
	Runner *runner.Runner
	// Folder keeps the adapters and every finished step.
	Folder string
	// Fresh forgets those steps.
	Fresh bool
	// Controls also trains without corrections, and with practice rows picked at random.
	Controls bool
	Looks    gate.Looks
	Vars     map[string]string
	// Jobs is the number of questions in flight.
	Jobs int
	// Progress is called from several goroutines. total is zero if unknown.
	Progress func(label string, done, total int, note string)
	OnRound  func(finetune.Round)
	// Warn, if set, is told before any training what that will need, and what will weaken the result.
	Warn func(string)
}

// A training is the [finetune.Cases] of a training file.
type training struct {
	*Session
	// given are the train rows and the extra ones, and rows those of the latest round.
	given, rows     []finetune.Row
	baseFingerprint fingerprint
	result          Result
}

// Run trains until the target, a plateau or a limit. It repeats no step that
// the folder holds. The error is for bad input, and for a folder that cannot
// be written; any other end is the result's Stop.
func Run(ctx context.Context, file *spec.Training, options Options) (Result, error) {
	t := &training{Session: &Session{Training: file, Options: options}}
	t.result = Result{
		Name: t.Name, Base: t.Base, Target: t.Target, Tolerance: t.Tolerance, Created: time.Now(),
		Rounds: []finetune.Round{}, Wrong: []finetune.Miss{}, Warnings: []string{},
	}
	if err := t.prepare(ctx); err != nil {
		return Result{}, err
	}
	if err := t.open(ctx); err != nil {
		return Result{}, err
	}
	defer t.Close()

	if err := t.noteFiles(); err != nil {
		return Result{}, err
	}

	if warning := tooFewRows(len(t.splits[validationSplit]), len(t.splits[testSplit]), t.Target); warning != "" {
		if t.result.Warnings = append(t.result.Warnings, warning); t.Warn != nil {
			t.Warn(warning)
		}
	}

	// The time limit is for the rounds alone, so that the test is still taken after it.
	clock := hone.NewLedger(ctx, "the training", hone.Limits{Time: cmp.Or(t.Limits.Time, defaultTime)})
	limited, cancel := hone.WithLedger(ctx, clock)
	defer cancel()
	var err error
	t.result.Stop, err = t.runLoop(limited)
	if err = t.halt(limited, err); err == nil && t.result.isFinal() {
		err = t.halt(ctx, t.finish(ctx))
	}
	t.conclude()
	return t.result, cmp.Or(err, writeJSON(t.folder.path(reportFile), t.result))
}

// prepare refuses bad input and what cannot fit, before anything is downloaded.
func (t *training) prepare(ctx context.Context) error {
	if err := t.read(); err != nil {
		return err
	}
	// A finished training may be read again on a machine that could not repeat it.
	var last struct{ Test *finetune.Score }
	if _ = readJSON(folder(t.Folder).path(reportFile), &last); last.Test != nil && !t.Fresh {
		return t.tryRubrics(ctx)
	}
	if err := t.announce(ctx, t.given); err != nil {
		return err
	}
	// A local judge or teacher is fetched next. If it is also the base, its weights must be kept.
	if cmp.Or(t.Teaching, t.Scoring).LoadsModel(t.Teaching != nil, "") {
		_ = t.fetch(ctx) // The student or the trainer meets the error again, and stops the training with it.
	}
	return t.tryRubrics(ctx)
}

// noteFiles changes the standard once a schema or a context file that the rubrics read has
// changed, so that the saved scores are not reused.
func (t *training) noteFiles() error {
	var hashes []string
	for _, s := range []*spec.Spec{t.Scoring, t.RetentionScoring, t.Teaching} {
		if s != nil {
			hashes = append(hashes, s.Hash())
		}
	}
	version, err := t.folder.version(t.Standard, hashes)
	t.Standard += version
	return err
}

func (t *training) runLoop(ctx context.Context) (hone.Stop, error) {
	defer t.StopStudent()
	if err := t.scoreBase(ctx); err != nil {
		return "", err
	}
	loop := finetune.Loop{
		Cases: t, Trainer: t.Session, OnRound: t.saveRound,
		Target: t.Target, MostRounds: cmp.Or(t.Limits.Rounds, defaultRounds), Patience: patience,
	}
	_, stop, err := loop.Run(ctx, finetune.Adapter{})
	return stop, err
}

func (t *training) saveRound(r finetune.Round) error {
	t.result.Rounds, t.result.Usage = append(t.result.Rounds, r), t.ledger.Usage()
	t.OnRound(r)
	return writeJSON(t.folder.path(reportFile), t.result)
}

func (t *training) warn(format string, args ...any) {
	t.result.Warnings = append(t.result.Warnings, fmt.Sprintf(format, args...))
}

// halt turns a failure into the result's stop, and returns any other error.
func (t *training) halt(ctx context.Context, err error) error {
	f, known := errors.AsType[failure](err)
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.Canceled):
		t.result.Stop = hone.StopInterrupted
	case ctx.Err() != nil, errors.Is(err, hone.ErrBudget):
		t.result.Stop, t.result.Error = hone.StopBudget, cmp.Or(context.Cause(ctx), err).Error()
	case known:
		t.result.Stop, t.result.Error = f.stop, f.Error()
	default:
		t.result.Stop = ""
		return err
	}
	return nil
}

// finish opens the test, for the round that validation picked.
func (t *training) finish(ctx context.Context) (err error) {
	kept := finetune.Best(t.result.Rounds)
	if err := t.takeLook(kept.Adapter); err != nil {
		return err
	}
	if t.result.Test, err = t.serve(kept.Adapter).score(ctx, testSplit); err != nil || !t.Controls {
		return err
	}
	return t.trainControls(ctx, t.result.Rounds[:kept.N])
}

// takeLook warns once the test has scored several adapters, since choosing
// among them by it would make it one more validation set.
func (t *training) takeLook(a finetune.Adapter) error {
	test := t.splits[testSplit]
	// Older folders list the adapters that they tested. This carries those over to the shared record.
	tested := map[string]bool{}
	_ = readJSON(t.folder.path("data", "tested-"+digest(test)+".json"), &tested)
	for hash := range tested {
		if _, err := gate.TakeLook(t.Looks, hash, test); err != nil {
			return err
		}
	}
	look, err := gate.TakeLook(t.Looks, a.Hash, test)
	if look > 1 {
		t.warn("These test rows have now scored %d adapters. If you chose among them, write new ones.", look)
	}
	return err
}

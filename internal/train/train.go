// Package train trains a LoRA adapter, tests it, turns its failures on practice
// questions into corrections, and trains again.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

// Defaults of the limits.
const (
	defaultRounds = 5
	defaultTime   = 6 * time.Hour
)

// Options are what a training needs besides its file.
type Options struct {
	// Runner scores answers and runs the teacher.
	Runner *runner.Runner
	// Folder keeps the adapters and every finished step.
	Folder string
	// Fresh forgets those steps.
	Fresh bool
	// Controls also trains without corrections, and with practice rows picked at random.
	Controls bool
	Vars     map[string]string
	// Jobs is the number of questions in flight.
	Jobs int
	// Progress is called from several goroutines. total is zero if unknown.
	Progress func(label string, done, total int, note string)
	OnRound  func(Round)
	// Warn, if set, is told before any training of what will weaken the result.
	Warn func(string)
}

type training struct {
	*spec.Training
	Options
	folder folder
	splits map[string][]item
	seal   seal
	// given are the train rows and the extra ones.
	given       []example
	replayItems []item

	// ledger counts and limits the judge and the teacher. The student is free.
	ledger *hone.Ledger
	result Result
}

// A failure stops a training, and can be resumed from.
type failure struct {
	stop hone.Stop
	error
}

func (f failure) Unwrap() error { return f.error }

const stopTrainerError hone.Stop = "trainer_error"

func blame(stop hone.Stop, err error) error {
	if err == nil {
		return nil
	}
	return failure{stop, err}
}

// Run trains until the target, a plateau or a limit. It repeats no step that
// the folder holds. The error is for bad input, and for a folder that cannot
// be written; any other end is the result's Stop.
func Run(ctx context.Context, file *spec.Training, options Options) (Result, error) {
	t := &training{Training: file, Options: options, folder: folder(options.Folder)}
	t.result = Result{
		Name: t.Name, Base: t.Base, Target: t.Target, Tolerance: t.Tolerance, Created: time.Now(),
		Rounds: []Round{}, Wrong: []Miss{}, Warnings: []string{},
	}
	if err := cmp.Or(t.read(), t.tryRubrics(ctx)); err != nil {
		return Result{}, err
	}
	unlock, err := t.folder.open(t.Fresh)
	if err != nil {
		return Result{}, err
	}
	defer unlock()

	if err := t.noteFiles(); err != nil {
		return Result{}, err
	}

	if warning := tooFewRows(len(t.splits[validationSplit]), len(t.splits[testSplit]), t.Target); warning != "" {
		if t.result.Warnings = append(t.result.Warnings, warning); t.Warn != nil {
			t.Warn(warning)
		}
	}

	// The time limit is for the rounds alone, so that the test is still taken after it.
	t.ledger = hone.NewLedger(ctx, "the training", hone.Limits{Tokens: t.Limits.Tokens, Cost: t.Limits.Cost})
	clock := hone.NewLedger(ctx, "the training", hone.Limits{Time: cmp.Or(t.Limits.Time, defaultTime)})
	limited, cancel := hone.WithLedger(ctx, clock)
	defer cancel()
	t.result.Stop, err = t.rounds(limited)
	if err = t.halt(limited, err); err == nil && t.result.isFinal() {
		err = t.halt(ctx, t.finish(ctx))
	}
	t.conclude()
	return t.result, cmp.Or(err, writeJSON(t.folder.path(reportFile), t.result))
}

// noteFiles makes the schemas and context that the rubrics read part of the
// standard, if they differ from those that the folder first saw. Steps saved
// without them thus stay valid until one of them changes.
func (t *training) noteFiles() error {
	var hashes, first []string
	for _, s := range []*spec.Spec{t.Scoring, t.RetentionScoring, t.Teaching} {
		if s != nil {
			hashes = append(hashes, s.Hash())
		}
	}
	path := t.folder.path("steps", "files-"+digest(t.Standard)+".json")
	err := readJSON(path, &first)
	if errors.Is(err, fs.ErrNotExist) {
		return writeJSON(path, hashes)
	}
	if !slices.Equal(hashes, first) {
		t.Standard += digest(hashes)
	}
	return err
}

// rounds is the loop.
func (t *training) rounds(ctx context.Context) (hone.Stop, error) {
	rows, base, err := t.scoreBaseModel(ctx)
	if err != nil {
		return "", err
	}
	var previous adapter
	for {
		r := Round{N: len(t.result.Rounds) + 1, rows: rows, settings: t.settingsAfter(t.result.Rounds)}
		label := fmt.Sprint("round ", r.N)
		if r.adapter, err = t.fit(ctx, label, rows, previous, r.settings); err != nil {
			return "", err
		}
		corrections, stop, err := t.examine(ctx, t.studentWith(r.adapter, label), r, base)
		if stop != "" || err != nil {
			return stop, err
		}
		rows, previous = withCorrections(rows, corrections), r.adapter
	}
}

// scoreBaseModel scores the base model, and returns the rows of the first round.
func (t *training) scoreBaseModel(ctx context.Context) (rows []example, base fingerprint, err error) {
	s := t.studentWith(adapter{}, "base")
	defer s.close()
	if base, err = s.fingerprint(ctx); err != nil {
		return nil, nil, err
	}
	if t.result.BaseScores, err = s.scores(ctx, validationSplit, retentionSplit); err != nil {
		return nil, nil, err
	}
	t.OnRound(Round{Scores: t.result.BaseScores})
	replay, err := s.replay(ctx)
	return slices.Concat(t.given, replay), base, err
}

// examine scores a round's adapter, and either stops or corrects it.
func (t *training) examine(ctx context.Context, s *student, r Round, base fingerprint) ([]example, hone.Stop, error) {
	defer s.close()
	own, err := s.fingerprint(ctx)
	if err != nil {
		return nil, "", err
	}
	if r.Scores, err = s.scores(ctx, practiceSplit, validationSplit, retentionSplit); err != nil {
		return nil, "", err
	}
	if own.equals(base) && r.Validation.Correct == t.result.BaseScores.Validation.Correct {
		return nil, "", failure{hone.StopStalled, errors.New("the adapter answers exactly as the base model does, even on rows that it was trained on; " +
			"check that the trainer learns, and that the student uses $HONE_ADAPTER only when it is set")}
	}
	r.describe(t)
	t.result.Usage = t.ledger.Usage()
	t.result.Rounds = append(t.result.Rounds, r)
	t.OnRound(r)
	if err := writeJSON(t.folder.path(reportFile), t.result); err != nil {
		return nil, "", err
	}
	canSteady := t.Trainer.Command == "" && len(t.replayItems) > 0
	if stop := decide(t.result.Rounds, t.Target, cmp.Or(t.Limits.Rounds, defaultRounds), canSteady); stop != "" ||
		r.Practice == nil {
		return nil, stop, nil
	}
	corrections, err := s.correct(ctx, r.Practice.misses)
	if err == nil && len(corrections) == 0 && len(r.Practice.misses) > 0 {
		t.result.Warnings = append(t.result.Warnings,
			"No correction passed the rubric. Check that the reference answers do, or name a `teacher`.")
		return nil, hone.StopStalled, nil
	}
	return corrections, "", err
}

func (s *student) scores(ctx context.Context, splits ...string) (all Scores, err error) {
	into := map[string]**Score{
		practiceSplit: &all.Practice, validationSplit: &all.Validation,
		retentionSplit: &all.Retention, testSplit: &all.Test,
	}
	for i := 0; err == nil && i < len(splits); i++ {
		*into[splits[i]], err = s.score(ctx, splits[i])
	}
	return all, err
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
	kept := t.result.Rounds[best(t.result.Rounds)]
	s := t.studentWith(kept.adapter, fmt.Sprint("round ", kept.N))
	t.result.Test, err = s.score(ctx, testSplit)
	s.close()
	if err == nil {
		err = t.noteLook(kept.adapter)
	}
	if err == nil && t.Controls {
		err = t.trainControls(ctx, t.result.Rounds[:kept.N])
	}
	return err
}

// noteLook warns once the test has scored several chosen adapters: choosing
// among them by it would make it one more validation set.
func (t *training) noteLook(a adapter) error {
	path := t.folder.path("data", "tested-"+digest(t.splits[testSplit])+".json")
	tested := map[string]bool{}
	_ = readJSON(path, &tested) // there is none at first
	if tested[a.Hash] = true; len(tested) > 1 {
		t.result.Warnings = append(t.result.Warnings,
			fmt.Sprintf("These test rows have now scored %d adapters. If you chose among them, write new ones.",
				len(tested)))
	}
	return writeJSON(path, tested)
}

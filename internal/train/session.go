package train

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

//go:embed retention.csv
var generalQuestions string

// Tolerance is the points of retention that an adapter for a spec's writer may lose against the base.
const Tolerance = 3

// A Session is the [finetune.Trainer] of one base model. It repeats no step that its folder holds.
type Session struct {
	*spec.Training
	Options
	// ReplayWeight is that of the replay rows against the others in the first round, if it is not 1.
	ReplayWeight float64

	folder folder
	unlock func()
	splits map[string][]item
	seal   seal
	// These are set once the scripts of the user's commands have changed, so that no step of theirs is reused.
	trainerVersion, studentVersion string
	replayItems                    []item
	// ledger counts and limits the judge and the teacher. The student is free.
	ledger *hone.Ledger
	// forWriter is set if the adapters are for a spec's writer, and not for a training file.
	forWriter bool
	// forJudge is set as well if that is to write only verdicts.
	forJudge bool
	// planned is a writer's plan, before it has rows.
	planned       Plan
	baseRetention *finetune.Score
	serving       *student
	server        ownServer
}

// A Writer is a spec's writer, as it is to be trained.
type Writer struct {
	// Base names its weights. Student is the user's server, if it is on one, and ServedAs its name there.
	Base, ServedAs string
	Student        spec.Student
	// Retention is a file of prompts and answers, or "" for hone's own.
	Retention string
	Trainer   spec.Trainer
	// Judges is set for a model that will only ever judge, and so may forget all else.
	Judges bool
}

// OpenSession checks that a writer can be adapted here. Of the options it uses
// Runner, Folder, Fresh, Jobs, Progress and Warn.
func OpenSession(ctx context.Context, w Writer, o Options) (*Session, error) {
	const scoring = `{prompt: "{{prompt}}", rubric: [{contains: "{{answer}}", ignore_case: true}]}`
	const mostTokens = 24
	namesTheAnswer, err := spec.Parse("retention", scoring)
	if err != nil {
		return nil, err
	}
	w.Student.MaxTokens = mostTokens
	file := &spec.Training{
		Base: w.Base, System: "You are a helpful assistant.", Retention: w.Retention, Tolerance: Tolerance,
		RetentionScoring: namesTheAnswer, Trainer: w.Trainer, Student: w.Student, Standard: scoring, NoReplay: w.Judges,
	}
	s := &Session{Training: file, Options: o, splits: map[string][]item{}, forWriter: true, forJudge: w.Judges}
	s.server.baseName = w.ServedAs
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	if err := s.prepareWriter(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	s.ledger = hone.NewLedger(ctx, "the training", hone.Limits{Tokens: s.Limits.Tokens, Cost: s.Limits.Cost})
	s.folder = folder(s.Folder)
	if s.unlock, err = s.folder.open(s.Fresh); err != nil {
		return err
	}
	versionOf := func(line string) (version string) {
		if sums, _ := spec.Scripts(line, s.Dir); line != "" && err == nil {
			version, err = s.folder.version([]string{line}, sums)
		}
		return version
	}
	s.trainerVersion, s.studentVersion = versionOf(s.Trainer.Command), versionOf(s.Student.Command)+versionOf(s.Student.Start)
	if err != nil {
		s.unlock()
	}
	return err
}

func (s *Session) prepareWriter(ctx context.Context) error {
	if s.Retention == "" && !s.forJudge {
		s.Retention = s.folder.path("retention.csv")
		if err := textio.WriteString(s.Retention, generalQuestions); err != nil {
			return err
		}
	}
	if err := s.readGuards(); err != nil {
		return err
	}
	if len(s.splits[retentionSplit]) == 0 && !s.forJudge {
		return fmt.Errorf("%s has no row; give it prompts and answers", s.Retention)
	}
	if s.Student.BaseURL != "" && s.Student.Start == "" { // This only asks the server what it is.
		if err := s.launch(ctx, ""); err != nil {
			return err
		}
	}
	if err := s.announce(ctx, nil); err != nil {
		return err
	}
	return s.fetch(ctx)
}

// fetch downloads the base, once for both the trainer and the student.
func (s *Session) fetch(ctx context.Context) error {
	cache, err := local.OpenCache(s.Runner.Models.Progress)
	if err == nil && s.isManaged() {
		err = cache.FetchAdaptable(ctx, s.Base)
	}
	if err == nil && s.Trainer.Command == "" {
		err = cache.FetchWeights(ctx, s.weights())
	}
	return err
}

// readGuards reads the retention questions and the replay prompts, and seals all that is held out.
func (s *Session) readGuards() (err error) {
	if s.Retention != "" {
		if s.splits[retentionSplit], err = readItems(s.Retention, cases.Layout{}, true); err != nil {
			return err
		}
	}
	s.seal = newSeal(s.splits)
	s.replayItems, err = s.replayPrompts()
	return err
}

// Begin scores the base model's retention, and returns its replay rows, which belong
// among those of every round. Call it before the loop.
func (s *Session) Begin(ctx context.Context) (retention *finetune.Score, replay []finetune.Row, err error) {
	if s.forWriter { // A trainer that cannot be installed is found before the teacher is paid.
		if _, err := s.trainerCommand(ctx, settings{}, ""); err != nil {
			return nil, nil, err
		}
	}
	base := s.serve(finetune.Adapter{})
	if s.baseRetention, err = base.score(ctx, retentionSplit); err == nil {
		replay, err = base.replay(ctx)
	}
	return s.baseRetention, replay, err
}

// Clear removes the session's adapters and rows. What the base has answered is kept for next time.
func (s *Session) Clear() error {
	f := s.folder
	steps, _ := os.ReadDir(f.path("steps")) // The session made this folder.
	var failures []error
	for _, entry := range steps {
		if isAdapter, _ := filepath.Match("adapter-*", entry.Name()); isAdapter {
			failures = append(failures, os.Remove(f.path("steps", entry.Name())))
		}
	}
	return errors.Join(errors.Join(failures...), os.RemoveAll(f.path("adapters")), os.RemoveAll(f.path("data")))
}

// Close stops the student, and lets another process use the folder.
func (s *Session) Close() {
	s.StopStudent()
	s.stopServer()
	s.unlock()
}

// A failure is the fault of the trainer or a model. It stops a training, which can be resumed.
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

// IsFailure reports whether an error is that of the trainer or the student, and not of the input.
func IsFailure(err error) bool {
	_, is := errors.AsType[failure](err)
	return is
}

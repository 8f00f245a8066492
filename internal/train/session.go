package train

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

//go:embed retention.csv
var generalQuestions string

// Tolerance is the points of retention that a session's adapter may lose against the base.
const Tolerance = 3

// A Session trains adapters for a caller that chooses the rows and scores the task itself. It
// adds the replay rows, and measures retention. It repeats no step that its folder holds.
type Session struct {
	t      *training
	replay []example
	unlock func()
}

// A Row is a conversation that ends in the reply to learn.
type Row struct {
	Messages []llm.Message
	// Parent names the case, and Author says where the reply came from.
	Parent, Author string
	// New is set unless the adapter that is trained further has learned the row already.
	New bool
	// Rejected is a draft that failed, or "".
	Rejected string
}

// OpenSession checks that base, a local model, can be adapted. retention is a file of prompts
// and answers, or "" for hone's own. Of the options it uses Runner, Folder, Fresh, Jobs and Progress.
func OpenSession(ctx context.Context, base, retention string, trainer spec.Trainer, o Options) (*Session, error) {
	const scoring = `{prompt: "{{prompt}}", rubric: [{contains: "{{answer}}", ignore_case: true}]}`
	const mostTokens = 24
	namesTheAnswer, err := spec.Parse("retention", scoring)
	if err != nil {
		return nil, err
	}
	file := &spec.Training{
		Base: base, System: "You are a helpful assistant.", Tolerance: Tolerance, RetentionScoring: namesTheAnswer,
		Trainer: trainer, Student: spec.Student{MaxTokens: mostTokens}, Standard: scoring,
	}
	s := &Session{t: &training{Training: file, Options: o, folder: folder(o.Folder), splits: map[string][]item{}}}
	if s.unlock, err = s.t.folder.open(o.Fresh); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, retention); err != nil {
		s.unlock()
		return nil, err
	}
	return s, nil
}

func (s *Session) prepare(ctx context.Context, retention string) (err error) {
	t := s.t
	if retention == "" {
		retention = t.folder.path("retention.csv")
		if err := textio.WriteString(retention, generalQuestions); err != nil {
			return err
		}
	}
	if t.splits[retentionSplit], err = readItems(retention, true); err != nil {
		return err
	}
	if len(t.splits[retentionSplit]) == 0 {
		return fmt.Errorf("%s has no row; give it prompts and answers", retention)
	}
	t.seal, t.ledger = newSeal(t.splits), hone.NewLedger(ctx, "the retention check", hone.Limits{})
	if t.replayItems, err = t.replayPrompts(); err != nil {
		return err
	}
	cache, err := local.OpenCache(t.Runner.Models.Progress)
	if err != nil {
		return err
	}
	return cache.FetchAdaptable(ctx, t.Base)
}

// Begin installs the trainer and scores the base model's retention. Call it before Fit.
func (s *Session) Begin(ctx context.Context) (retention *Score, err error) {
	if _, err := s.t.trainerCommand(ctx, settings{}); err != nil {
		return nil, err
	}
	base := s.t.studentWith(adapter{}, "base")
	defer base.close()
	if s.t.result.BaseScores, err = base.scores(ctx, retentionSplit); err == nil {
		s.replay, err = base.replay(ctx)
	}
	return s.t.result.BaseScores.Retention, err
}

// Fit trains one round, going on from the PEFT folder from unless that is "". parameters is the
// size of the base. The round's folder also has the adapter as [GGUFFile].
func (s *Session) Fit(ctx context.Context, rows []Row, from string, parameters int64) (r Round, err error) {
	t, previous := s.t, adapter{path: from}
	if from != "" {
		if previous.Hash, err = hashFiles(from); err != nil {
			return r, err
		}
	}
	r = Round{N: len(t.result.Rounds) + 1, settings: s.settingsFor(rows, from != "", parameters)}
	for _, row := range rows {
		r.rows = append(r.rows, example{
			Messages: row.Messages, Kind: trainSplit, Parent: row.Parent, Author: row.Author, New: row.New,
			Rejected: row.Rejected,
		})
	}
	label := fmt.Sprint("round ", r.N)
	if r.adapter, err = t.fit(ctx, label, append(r.rows, s.replay...), previous, r.settings); err != nil {
		return r, err
	}
	student := t.studentWith(r.adapter, label)
	defer student.close()
	if r.Scores, err = student.scores(ctx, retentionSplit); err != nil {
		return r, err
	}
	r.describe(t)
	t.result.Rounds = append(t.result.Rounds, r)
	_, err = student.repacked(r.Adapter) // A score that was kept needed no server.
	return r, err
}

// settingsFor gives three passes over the new rows and one over the others. The smallest models
// need a higher rate to learn in so few steps, at which one of 350M already forgets.
func (s *Session) settingsFor(rows []Row, goesOn bool, parameters int64) settings {
	const passes, usualBatch, mostSteps, tiny, tinyRate = 3, 4, 750, 2e8, 1e-3
	fewestSteps := 30
	if goesOn {
		fewestSteps = 10
	}
	own := &s.t.Trainer
	if own.Batch = cmp.Or(own.Batch, usualBatch); own.Rate == 0 && parameters > 0 && parameters < tiny {
		own.Rate = tinyRate
	}
	draws := len(rows)
	for _, row := range rows {
		if row.New {
			draws += passes - 1
		}
	}
	chosen := s.t.settingsAfter(s.t.result.Rounds)
	chosen.Steps = cmp.Or(own.Steps, min(max(draws/own.Batch, fewestSteps), mostSteps))
	return chosen
}

// Clear removes the session's adapters and rows. What the base has answered is kept for next time.
func (s *Session) Clear() error {
	f := s.t.folder
	steps, _ := os.ReadDir(f.path("steps")) // The session made this folder.
	var failures []error
	for _, entry := range steps {
		if isAdapter, _ := filepath.Match("adapter-*", entry.Name()); isAdapter {
			failures = append(failures, os.Remove(f.path("steps", entry.Name())))
		}
	}
	return errors.Join(errors.Join(failures...), os.RemoveAll(f.path("adapters")), os.RemoveAll(f.path("data")))
}

// Close lets another process use the folder.
func (s *Session) Close() { s.unlock() }

// IsFailure reports whether an error is that of the trainer or the student, and not of the input.
func IsFailure(err error) bool {
	_, is := errors.AsType[failure](err)
	return is
}

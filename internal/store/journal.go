package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hone/hone"
)

// A Journal is a run that this process is working on.
type Journal struct {
	store *Store
	id    string
	done  map[string]hone.Step
	steps int
}

// Create saves a new run and makes it this process's.
func (s *Store) Create(run Run) (*Journal, error) {
	made, err := s.writer.exec(`INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, '{}') ON CONFLICT DO NOTHING`,
		run.ID, time.Now().UnixMilli(), string(run.Kind), run.Spec, string(run.Request), s.owners.self)
	if err == nil && made == 0 {
		return nil, fmt.Errorf("run %s: %w", run.ID, ErrRunning)
	}
	return &Journal{store: s, id: run.ID}, s.explain(err)
}

// Claim takes over a saved run, unless another process has it or gets it first.
func (s *Store) Claim(ctx context.Context, run Run) (*Journal, error) {
	var claimed int64
	var err error
	if !run.Running {
		claimed, err = s.writer.exec(`UPDATE runs SET owner = ?, request = ? WHERE id = ? AND owner = ?`, s.owners.self, string(run.Request), run.ID, run.owner)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	if claimed == 0 {
		return nil, fmt.Errorf("run %s: %w", run.ID, ErrRunning)
	}
	steps, err := s.Steps(ctx, run.ID)
	j := &Journal{store: s, id: run.ID, done: make(map[string]hone.Step, len(steps)), steps: len(steps)}
	for _, step := range steps {
		j.done[step.Key] = step
	}
	return j, err
}

// Steps returns a run's journal in order.
func (s *Store) Steps(ctx context.Context, id string) ([]hone.Step, error) {
	steps := []hone.Step{}
	read := func(row scanner) (step hone.Step, err error) {
		err = row.Scan(&step.Key, &step.Kind, &step.Round, (*[]byte)(&step.Input), (*[]byte)(&step.Output), &step.Seconds)
		return step, err
	}
	for step, err := range scan(ctx, s, `SELECT key, kind, round, input, output, seconds FROM steps WHERE run = ? ORDER BY n`, []any{id}, read) {
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// Lookup returns a step that an earlier process recorded.
func (j *Journal) Lookup(key string) (hone.Step, bool) {
	step, ok := j.done[key]
	return step, ok
}

// Record commits a step.
func (j *Journal) Record(_ context.Context, step hone.Step) error {
	j.steps++
	_, err := j.store.writer.exec(`INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		j.id, j.steps, step.Key, step.Kind, step.Round, string(step.Input), string(step.Output), step.Seconds)
	return j.store.explain(err)
}

// Progress notes the rounds so far, for those who look at an unfinished run.
// It does not wait, since the steps alone are enough to resume.
func (j *Journal) Progress(rounds []hone.Round) {
	if data, err := json.Marshal(map[string]any{"rounds": rounds}); err == nil {
		j.store.writer.send(`UPDATE runs SET result = ? WHERE id = ?`, string(data), j.id)
	}
}

// Finish saves the result and lets go of the run.
func (j *Journal) Finish(result hone.Result) error {
	data, err := json.Marshal(result)
	if err == nil {
		_, err = j.store.writer.exec(`UPDATE runs SET result = ?, owner = '' WHERE id = ?`, string(data), j.id)
	}
	return j.store.explain(err)
}

// Abandon lets go of a run that could not start. One that never did is removed.
func (j *Journal) Abandon() {
	if j.done == nil {
		j.store.writer.send(`DELETE FROM runs WHERE id = ?`, j.id)
	} else {
		j.store.writer.send(`UPDATE runs SET owner = '' WHERE id = ?`, j.id)
	}
}

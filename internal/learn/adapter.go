package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

const mostAdapterRounds = 3

// AdapterOptions say how to learn an adapter.
type AdapterOptions struct {
	// Output is where the learned spec will go. If one is there, learning goes on from its adapter.
	Output string
	// Retention is a file of prompts and answers, or "" for hone's own.
	Retention string
	Trainer   spec.Trainer
	// Student starts and stops the user's own server. Base names the weights that it serves, if the writer's name does not.
	Student spec.Student
	Base    string
	// Rounds is the most rounds of training, if set. SolutionsOnly leaves a coder's failed attempts out of it.
	Rounds        int
	SolutionsOnly bool
	// Folder keeps the steps of the training until learning ends, and Fresh forgets those so far.
	Folder string
	Fresh  bool
	// Progress is told of the training and of the retention check.
	Progress func(label string, done, total int, note string)
}

// adapting is the [finetune.Cases] of a Learner whose candidates are adapters.
type adapting struct {
	*Learner
	AdapterOptions
	// writer is the long form of the spec's writer.
	writer  map[string]any
	trainee train.Writer
	earlier generation
	session *train.Session
	splits  gate.Splits[*Case]

	gate       *gate.Gate[*Case]
	curriculum *curriculum
	replay     []finetune.Row
	// changes holds the writer with each adapter, by the adapter's name. That of the first is "".
	changes map[string]*Change
	// failures counts the first drafts that failed before the round at hand, and answers are what it trains on.
	failures int
	answers  []answer
}

// LearnAdapter makes l train adapters in place of trying examples and guidance. Call it before
// the cases are split. It refuses a writer that hone cannot train, and spends nothing.
func (l *Learner) LearnAdapter(o AdapterOptions) error {
	writer, err := l.Recipe.Spec.WriterSettings()
	switch code := l.Recipe.Spec.Code(); {
	case code == nil && o.SolutionsOnly:
		err = errors.New("--teach is for a coding spec; leave it out")
	case code == nil:
	case code.HasAgent():
		err = errors.New("--adapter trains a chat model, and not an agent; name one with --writer, or leave out --adapter")
	case err == nil:
		_, err = findPython()
	}
	if err != nil {
		return err
	}
	trainee, err := o.traineeOf(writer)
	if err != nil {
		return err
	}
	a := &adapting{Learner: l, AdapterOptions: o, writer: writer, trainee: trainee}
	if err := a.findEarlier(); err != nil {
		return err
	}
	l.adapting = a
	return nil
}

// OpenTraining fetches the writer and checks that it can be adapted. Call end when the
// learned spec has been saved; finished says that there is nothing left to resume.
func (l *Learner) OpenTraining(ctx context.Context) (end func(finished bool) error, err error) {
	a := l.adapting
	if a == nil {
		return func(bool) error { return nil }, nil
	}
	a.session, err = train.OpenSession(ctx, a.trainee, train.Options{
		Runner: &runner.Runner{Models: l.Runner.Models}, // The retention check saves no runs.
		Folder: a.Folder, Fresh: a.Fresh, Jobs: l.Jobs, Progress: a.AdapterOptions.Progress, Warn: l.Note,
	})
	return func(finished bool) error {
		defer a.session.Close()
		if finished {
			return a.session.Clear()
		}
		return nil
	}, err
}

// with returns the change that gives the writer an adapter, or for "" none.
func (a *adapting) with(name, adapter string, trained []answer) *Change {
	writer := maps.Clone(a.writer)
	if adapter != "" {
		writer["adapter"] = adapter
	}
	var text strings.Builder
	_ = textio.NewJSONEncoder(&text).Encode(writer) // It was read from YAML or JSON.
	return &Change{Name: name, writer: text.String(), adapter: adapter, trained: newTrainedOn(trained)}
}

func (a *adapting) contest(ctx context.Context, splits gate.Splits[*Case], r *Report) error {
	a.Runner.Models.Release(ctx) // The teacher has only been tried.
	a.splits, r.Adapter = splits, &AdapterReport{From: a.earlier.adapter, Rounds: []AdapterRound{}}
	holder, start := &Change{Name: "as it is"}, a.with("the last adapter", a.earlier.adapter, a.earlier.answers)
	if a.earlier.adapter != "" {
		holder = start
	}
	a.gate, a.changes = a.newGate(holder, splits), map[string]*Change{"": start}
	defer func() { r.Candidates = a.gate.Standings() }()
	toBeat, err := a.gate.Validate(ctx, a.gate.Holder)
	if err != nil {
		return err
	}
	if toBeat.Unscored == toBeat.Tried {
		return a.noVerdict()
	}
	if toBeat.Passed == toBeat.Tried-toBeat.Unscored {
		r.Adapter.obstacle = "the writer already passes all " + report.Count(toBeat.Passed, "validation case") + "."
		return nil
	}
	rounds, err := a.train(ctx, r.Adapter)
	if errors.Is(err, hone.ErrBudget) {
		err = batch.ErrBudget
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if r.Adapter.explain(rounds); len(rounds) == 0 {
		r.Adapter.obstacle = cmp.Or(a.tooLong(), r.Adapter.obstacle)
		return nil
	}
	kept := finetune.Best(rounds)
	if kept.IsBarred() || kept.Validation.Correct <= toBeat.Passed {
		return nil
	}
	return a.decide(ctx, a.gate, holder, a.changes[kept.Name], r)
}

func (a *adapting) train(ctx context.Context, r *AdapterReport) (rounds []finetune.Round, err error) {
	defer a.session.StopStudent()
	if r.BaseRetention, a.replay, err = a.session.Begin(ctx); err != nil {
		return nil, err
	}
	a.session.StopStudent()
	loop := finetune.Loop{Cases: a, Trainer: a.session, Target: 100, MostRounds: cmp.Or(a.Rounds, mostAdapterRounds), Patience: 1}
	coder := &general{}
	if a.isCoding() {
		var replay []finetune.Row
		if coder, err = a.newGeneral(ctx); err != nil {
			return nil, err
		}
		if r.BaseCoding, replay, err = coder.begin(ctx); err != nil {
			return nil, err
		}
		loop.Trainer, a.replay = coder, append(a.replay, replay...)
	}
	a.curriculum = newCurriculum(a.Learner, a.splits.Train, a.earlier.answers)
	if err := a.curriculum.addKnown(ctx, a.changes[""]); err != nil {
		return nil, err
	}
	loop.OnRound = func(round finetune.Round) error {
		r.add(round, len(a.answers), a.failures, coder.last)
		a.Note(fmt.Sprintf("Round %d trained on %s. Retention is %d of %d.", round.N,
			report.Count(len(a.answers), "answer"), round.Retention.Correct, round.Retention.Total))
		return nil
	}
	rounds, _, err = loop.Run(ctx, finetune.Adapter{Folder: local.AdapterFolder(a.earlier.adapter)})
	return rounds, err
}

// Correct implements [finetune.Cases].
func (a *adapting) Correct(ctx context.Context, from finetune.Adapter) (_ []finetune.Row, err error) {
	a.session.StopStudent()
	if a.failures, err = a.curriculum.practise(ctx, a.changes[from.Name]); err != nil {
		return nil, err
	}
	var rows []finetune.Row
	if a.answers = a.curriculum.chosen(); len(a.answers) > 0 {
		rows, err = a.kind().rows(ctx, a.curriculum, a.changes[from.Name], a.answers)
	}
	rows = slices.DeleteFunc(rows, func(row finetune.Row) bool { return !a.curriculum.fits(row) })
	if tooLong := a.tooLong(); tooLong != "" && len(rows) > 0 {
		a.Note("Some rows are left out: " + tooLong)
	}
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return append(rows, a.replay...), nil
}

// tooLong says which cases do not fit the trainer's device, if any.
func (a *adapting) tooLong() string {
	if len(a.curriculum.tooLong) == 0 {
		return ""
	}
	advice := "Shorten the prompt or its context."
	if a.isCoding() {
		advice = "Lower `context_tokens` under `code`."
	}
	return fmt.Sprintf("the device has room to train on %d tokens, and %s may take more. %s",
		a.session.MostTokens(), report.Count(len(a.curriculum.tooLong), "case"), advice)
}

// Score implements [finetune.Cases].
func (a *adapting) Score(ctx context.Context, adapter finetune.Adapter) (finetune.Scores, error) {
	path, trained := a.adapterIn(adapter.Folder), a.curriculum.noteTrained(a.answers)
	if err := keepCases(adapter.Folder, a.splits, trained); err != nil {
		return finetune.Scores{}, err
	}
	a.changes[adapter.Name] = a.with("the adapter of "+adapter.Name, path, trained)
	s, err := a.gate.Validate(ctx, a.candidate(a.changes[adapter.Name]))
	return finetune.Scores{Validation: finetune.NewScore(s.Passed, s.Tried), Refused: s.Refusal != ""}, err
}

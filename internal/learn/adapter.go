package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/learn/gate"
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
	// Folder keeps the steps of the training until learning ends, and Fresh forgets those so far.
	Folder string
	Fresh  bool
	// Progress is told of the training and of the retention check.
	Progress func(label string, done, total int, note string)
}

// adapting is the state of a Learner whose candidates are adapters.
type adapting struct {
	*Learner
	AdapterOptions
	// writer is the long form of the spec's writer, and base the name of its model.
	writer  map[string]any
	base    string
	earlier generation
	session *train.Session
	splits  gate.Splits[*Case]
}

// LearnAdapter makes l train adapters in place of trying examples and guidance. Call it before
// the cases are split. It refuses a writer that hone cannot train, and spends nothing.
func (l *Learner) LearnAdapter(o AdapterOptions) error {
	writer, err := l.Recipe.Spec.WriterSettings()
	if err != nil {
		return err
	}
	model, _ := writer["model"].(string)
	base, isLocal := strings.CutPrefix(model, "local/")
	body, _ := writer["body"].(map[string]any)
	switch effort := writer["effort"]; {
	case !isLocal:
		return fmt.Errorf("--adapter trains a local/ writer, and this one is %s. Name one with --writer, "+
			"or take the corrected failures to your provider's fine-tuning with `hone export`", cmp.Or(model, "a command"))
	case effort != nil && effort != "none", body["chat_template_kwargs"] != nil:
		return errors.New("--adapter trains on answers without thinking, in the model's usual template; " +
			"remove the writer's `effort` and `chat_template_kwargs`")
	}
	a := &adapting{Learner: l, AdapterOptions: o, writer: writer, base: base}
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
	a.session, err = train.OpenSession(ctx, a.base, a.Retention, a.Trainer, train.Options{
		Runner: &runner.Runner{Models: l.Runner.Models}, // The retention check saves no runs.
		Folder: a.Folder, Fresh: a.Fresh, Jobs: l.Jobs, Progress: a.AdapterOptions.Progress,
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
	return &Change{Name: name, writer: text.String(), adapter: adapter, trained: a.ordinary.trainedOn(trained)}
}

func (a *adapting) contest(ctx context.Context, splits gate.Splits[*Case], r *Report) error {
	a.splits, r.Adapter = splits, &AdapterReport{From: a.earlier.adapter, Rounds: []AdapterRound{}}
	holder := &Change{Name: "as it is"}
	start := a.with("the last adapter", a.earlier.adapter, a.earlier.answers)
	if a.earlier.adapter != "" {
		holder = start
	}
	scored, best, err := a.validate(ctx, holder)
	if err != nil {
		return err
	}
	g := &gate.Gate[*Case]{Holder: scored, Splits: splits, Jobs: a.Jobs}
	if best.Passed == best.Tried {
		r.Adapter.obstacle = "the writer already passes all " + report.Count(best.Tried, "validation case") + "."
		return nil
	}
	changes, challengers, err := a.rounds(ctx, start, r.Adapter)
	if err != nil || challengers == nil {
		return cmp.Or(context.Cause(ctx), asBudget(err))
	}
	leader, err := g.Race(ctx, challengers...)
	if r.Candidates = g.Standings(); err != nil {
		return err
	}
	g.OnStep = a.onStep
	decision, err := g.Decide(ctx)
	if r.addDecision(decision); err != nil || !decision.Won {
		return err
	}
	r.Winner = changes[leader]
	r.ExamplesFrom = (&Change{answers: r.Winner.trained.answers}).caseNames()
	r.WholeRuns, err = a.wholeRuns(ctx, holder, r.Winner, splits.Sealed)
	return err
}

func asBudget(err error) error {
	if errors.Is(err, hone.ErrBudget) {
		return errBudget
	}
	return err
}

// rounds trains on what the writer fails, and again on what the adapter still fails, while
// that helps. Only the adapters that have kept their retention become challengers.
func (a *adapting) rounds(
	ctx context.Context, current *Change, r *AdapterReport,
) (changes map[string]*Change, challengers []gate.Candidate[*Case], err error) {
	a.Runner.Models.Close()
	if r.BaseRetention, err = a.session.Begin(ctx); err != nil {
		return nil, nil, err
	}
	c := newCurriculum(a.Learner, a.splits.Train, a.earlier.answers)
	if err := c.addKnown(ctx, current); err != nil {
		return nil, nil, err
	}
	changes = map[string]*Change{}
	best, forgot := -1, false
	for range mostAdapterRounds {
		failures, err := c.practise(ctx, current)
		if err != nil {
			return nil, nil, err
		}
		answers := c.chosen()
		if len(answers) == 0 || len(r.Rounds) > 0 && !forgot && !slices.ContainsFunc(answers, c.isNew) {
			break
		}
		var round train.Round
		if current, round, err = a.fit(ctx, c, current, answers); err != nil {
			return nil, nil, err
		}
		r.add(round, failures)
		if forgot = round.Forgot; forgot {
			continue
		}
		challenger, standing, err := a.validate(ctx, current)
		if err != nil {
			return nil, nil, err
		}
		changes[current.Name], challengers = current, append(challengers, challenger)
		if standing.Refusal == "" {
			if standing.Passed <= best || standing.Passed == standing.Tried {
				break
			}
			best = standing.Passed
		}
	}
	a.Runner.Models.Close()
	r.explain(len(challengers))
	return changes, challengers, nil
}

// fit trains current further. The servers are stopped first, since the trainer needs their memory.
func (a *adapting) fit(ctx context.Context, c *curriculum, current *Change, answers []answer) (*Change, train.Round, error) {
	rows, err := c.rows(answers)
	if err != nil {
		return nil, train.Round{}, err
	}
	a.Runner.Models.Close()
	round, err := a.session.Fit(ctx, rows, peftFolder(current.adapter), c.student.Info().Parameters)
	if err != nil {
		return nil, round, err
	}
	a.Note(fmt.Sprintf("Round %d trained on %s. Retention is %d of %d.", round.N,
		report.Count(round.Rows, "answer"), round.Retention.Correct, round.Retention.Total))
	name := fmt.Sprintf("the adapter of round %d", round.N)
	return a.with(name, filepath.Join(round.Adapter, train.GGUFFile), c.noteTrained(answers)), round, nil
}

// validate scores a change on all the validation cases that a race can use, and returns a candidate
// that remembers those outcomes. A race goes to and fro, and would need a server for each adapter.
func (a *adapting) validate(ctx context.Context, change *Change) (gate.Candidate[*Case], gate.Standing, error) {
	candidate, cases := a.candidate(change), a.splits.Validation
	cases = cases[:min(len(cases), gate.MostValidation)]
	try, outcomes, s := candidate.Try, map[*Case]gate.Outcome{}, gate.Standing{}
	err := pool.Run(ctx, a.Jobs, pool.Slice(cases), try, func(o gate.Outcome) error {
		outcomes[cases[s.Tried]], s.Refusal = o, cmp.Or(s.Refusal, o.Refusal)
		if s.Tried++; o.Passed {
			s.Passed++
		}
		a.onStep(gate.Step{Candidate: change.Name, Part: gate.Validation, Done: s.Tried, Passed: s.Passed, Total: len(cases)})
		return nil
	})
	candidate.Try = func(ctx context.Context, c *Case) (gate.Outcome, error) {
		if o, known := outcomes[c]; known {
			return o, nil
		}
		return try(ctx, c)
	}
	return candidate, s, err
}

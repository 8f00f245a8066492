// Package learn makes a spec better from cases or from its saved runs. It gathers answers
// that meet the rubric, makes candidates of them, and keeps one only if it passes the gate.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/spec"
)

// A Learner learns once.
type Learner struct {
	// Batch has the spec to beat, the budget, and the series through which learning resumes.
	batch.Batch
	Runner *runner.Runner
	// Bench is where the tasks of a coding spec are run.
	Bench *coding.Bench
	// Teacher, if set, is the model that answers cases which the writer fails, and writes guidance.
	Teacher string
	// Looks counts how often the sealed cases have been used.
	Looks gate.Looks
	// Progress is told how far a stage has come, and Note what the user should know.
	// Each is called for one thing at a time.
	Progress func(stage string, done, passed, total int)
	Note     func(string)
	// Mode is the permissions of the files that [Learner.Save] makes. Zero means the owner's alone.
	Mode fs.FileMode

	// corpus tells a case's details from the words that are no one's.
	corpus *leak.Corpus
	// adapting is set if the candidates are adapters.
	adapting *adapting

	// heldOut marks the functions and groups of the held-out tasks. unrunnable holds, by name, why a task cannot be run.
	heldOut    map[string]bool
	unrunnable sync.Map
	firstTries firstTries

	// reader, if set, looks past the rubric. passes holds the trials for it to compare.
	reader     judge.Comparer
	readerName string
	passes     sync.Map
	// These count the teacher's answers that it failed, and its replies that could not be used.
	offTask, unread atomic.Int64

	// tooLongRuns counts the runs that failed because learning made their request too long.
	tooLongRuns atomic.Int64

	batch.Watch
	// lastError is that of the last run that gave no verdict.
	lastError atomic.Value
}

// Learn looks for a better spec. If it finds one, the report's Winner is set, and can be saved.
func (l *Learner) Learn(ctx context.Context, splits gate.Splits[*Case]) (Report, error) {
	ctx, release := hone.WithLedger(ctx, l.Ledger)
	defer release()
	l.Series.EndPass() // Whole runs and controls reuse the first drafts.

	r := Report{Cases: splits.Counts(), Candidates: []gate.Standing{}, ExamplesFrom: []string{}}
	err := l.contest(ctx, splits, &r)
	if r.Usage = l.Ledger.Usage(); l.Series.MayReuse() {
		reused := cmp.Or(r.reused, new(l.Ledger.Reused()))
		reused.Seconds = 0 // The calls overlapped, so their times do not add up.
		r.Usage = r.Usage.Add(*reused)
	}
	if errors.Is(err, batch.ErrBudget) {
		r.OutOfBudget, err = true, nil
	}
	tally := l.Tally()
	if err == nil && tally.Rows > 0 && tally.Unsettled == tally.Rows && !r.OutOfBudget {
		err = l.noVerdict()
	}
	if err == nil {
		l.noteUnrunnable()
		l.noteReading()
	}
	if tally.Unsettled > 0 && err == nil {
		l.Note(fmt.Sprintf("%d of %d runs gave no verdict. The last: %s", tally.Unsettled, tally.Rows, l.lastError.Load()))
	}
	if n := int(l.tooLongRuns.Load()); n > 0 && err == nil {
		l.Note(report.Count(n, "run") + " with examples, a revision or the teacher did not fit the model's context.")
	}
	r.conclude(l.Recipe.Spec.Name())
	return r, err
}

func (l *Learner) contest(ctx context.Context, splits gate.Splits[*Case], r *Report) error {
	if l.Looks.Series = l.Series.Seed(); l.adapting != nil {
		l.Looks.Earlier = l.adapting.earlier.looks()
	}
	if err := gate.CanWin(l.Looks, splits); err != nil {
		return err
	}
	if _, err := l.guidanceWriter(ctx); err != nil { // A teacher that cannot be used is found before any call.
		return err
	}
	if err := l.findReader(ctx); err != nil {
		return err
	}
	if l.adapting != nil {
		return l.adapting.contest(ctx, splits, r)
	}
	holder := &Change{Name: "as it is"}
	found, err := l.gather(ctx, holder, splits.Train)
	if err == nil && !slices.ContainsFunc(found.drafts, func(t trial) bool { return runner.Settled(t.Result) }) {
		err = l.noVerdict()
	}
	if err != nil || len(found.failures) == 0 {
		r.neverFailed = err == nil
		return err
	}
	if !l.isCoding() { // The tasks of one repository may see each other's code.
		l.corpus = corpusOf(splits, found)
	}
	guidance, err := l.kind().writeGuidance(ctx, found, splits.Train[len(found.drafts):])
	if err != nil {
		return err
	}
	g := l.newGate(holder, splits)
	defer func() { r.Candidates = g.Standings() }()
	leader, err := l.race(ctx, g, found, guidance)
	if err != nil || leader == nil {
		return err
	}
	return l.decide(ctx, g, holder, leader, r)
}

func (l *Learner) newGate(holder *Change, splits gate.Splits[*Case]) *gate.Gate[*Case] {
	return &gate.Gate[*Case]{Holder: l.candidate(holder), Splits: splits, Looks: l.Looks, Jobs: l.Jobs, OnStep: l.onStep}
}

// decide puts the challenger to the sealed test, and makes it the report's winner if it passes.
func (l *Learner) decide(ctx context.Context, g *gate.Gate[*Case], holder, challenger *Change, r *Report) error {
	changed, err := challenger.appliedTo(l.Recipe.Spec)
	if err != nil {
		return err
	}
	if seed := l.Series.Seed(); seed != "" {
		g.ID = seed + changed.Hash() + challenger.writer
	}
	decision, err := g.Decide(ctx, challenger.Name)
	if r.addDecision(decision); r.Sealed != nil && l.isCoding() {
		r.Tasks = l.firstTries.compare(holder, challenger, g.Splits.Sealed)
	}
	if err != nil || !decision.Won {
		return err
	}
	r.reused = new(l.Ledger.Reused()) // Whole runs reuse first drafts that have been counted.
	if r.WholeRuns, err = l.wholeRuns(ctx, holder, challenger, g.Splits.Sealed); err != nil {
		return err
	}
	if r.Sealed.Preference, r.Sealed.Refusal, err = l.prefer(ctx, holder, challenger, g.Splits.Sealed); err == nil && r.Sealed.Refusal == "" {
		r.Winner, r.ExamplesFrom = challenger, challenger.caseNames()
	}
	return err
}

// race tries one candidate of each kind, and then variations on the leader. It returns
// nil if the spec as it is leads.
func (l *Learner) race(ctx context.Context, g *gate.Gate[*Case], found gathered, guidance []string) (*Change, error) {
	entered := map[string]*Change{}
	enter := func(changes []*Change) (*Change, error) {
		var challengers []gate.Candidate[*Case]
		for _, change := range changes {
			if entered[change.Name] != nil {
				continue
			}
			if l.corpus != nil {
				change.public = l.corpus.Public(casesOf(change.answers))
			}
			entered[change.Name], challengers = change, append(challengers, l.candidate(change))
		}
		leader, err := g.Race(ctx, challengers...)
		return entered[leader], err
	}
	leader, err := enter(firstChanges(found, guidance))
	if err != nil || leader == nil {
		return nil, err
	}
	return enter(leader.variations(guidance, g.Standings()))
}

func (l *Learner) onStep(s gate.Step) {
	part := "Validation, "
	if s.Part == gate.Sealed {
		part = "Sealed cases, "
	}
	l.Progress(part+s.Candidate, s.Done, s.Passed, s.Total)
}

// candidate scores a change by its first drafts.
func (l *Learner) candidate(change *Change) gate.Candidate[*Case] {
	return gate.Candidate[*Case]{Name: change.Name, Try: func(ctx context.Context, c *Case) (gate.Outcome, error) {
		t, err := l.try(ctx, change, c, firstDraftOnly)
		outcome := gate.Outcome{Passed: t.isGood(), Unscored: !runner.Settled(t.Result), Usage: t.Usage}
		switch l.notePass(t); {
		case err != nil:
		case gate.IsTooLong(t.Result):
			outcome.Refusal, err = l.tooLong(ctx, t)
		case c.task != nil:
			l.firstTries.note(t)
		case len(change.taughtAnswers()) > 0:
			l.checkLeak(t, &outcome)
		}
		return outcome, err
	}}
}

// control returns a case's first draft under the spec as it is.
func (l *Learner) control(ctx context.Context, c *Case) (trial, error) {
	return l.try(ctx, &Change{}, c, firstDraftOnly)
}

// tooLong returns the refusal for a change that made a case's request too long. It is "" if the request was so anyway.
func (l *Learner) tooLong(ctx context.Context, t trial) (string, error) {
	if !t.change.addsText() {
		return "", nil
	}
	control, err := l.control(ctx, t.of)
	if err != nil || gate.IsTooLong(control.Result) {
		return "", err
	}
	return fmt.Sprintf("it makes case %s too long for the model's context", t.of.Name), nil
}

// teaching returns the spec with the teacher, if there is one, as its writer.
func (l *Learner) teaching() (*spec.Spec, error) {
	return l.Recipe.Spec.With(spec.Overrides{Writer: l.Teacher, Dir: l.Recipe.Overrides.Dir})
}

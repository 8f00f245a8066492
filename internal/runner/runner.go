// Package runner starts, saves, queues and resumes runs, for the command line,
// the server and the workers alike.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A Service runs jobs. It is safe for concurrent use.
type Service struct {
	// Store is nil when nothing is to be saved.
	Store  *store.Store
	Models *spec.Models
	// Queue, if set, has workers make the runs of spec files.
	Queue Queue
	// Observe, if set, is told when this process starts on a run, and when it stops.
	Observe func(ctx context.Context, id, spec string) (context.Context, func(hone.Result))
}

// A Job is one run to make.
type Job struct {
	// ID defaults to a new one.
	ID   string
	Kind store.Kind
	Recipe
	Input
	OnEvent func(hone.Event)
	Lessons Lessons
	// Code is set for a job of that kind.
	Code *Code
	// Pending makes it a run that must end even if this process does not last.
	Pending bool
	// Local keeps it from the queue, unless it is Pending.
	Local bool
}

// Code is what a coding run has in place of a spec's prompt and writer.
type Code struct {
	// Root is the repository.
	Root string
	Loop func(context.Context) (*hone.Loop, error)
	// Branch names the branch that is to hold a result.
	Branch func(hone.Result) string
}

// name is what the job's runs are filed under.
func (job Job) name() string {
	if job.Code != nil {
		return filepath.Base(job.Code.Root)
	}
	return job.Spec.Name()
}

// An Input is what differs between the runs of one recipe.
type Input struct {
	Vars map[string]string `json:"vars,omitempty"`
	// Rubric holds more criteria, which arrived as data.
	Rubric string `json:"rubric,omitempty"`
	// Draft is the first draft, or the text that a check evaluates.
	Draft string `json:"draft,omitempty"`
	Chat  *Chat  `json:"chat,omitempty"`
}

// A request is what the store keeps in order to make a job again.
type request struct {
	Recipe
	Input
}

// RequestOf returns the spec file and the input that a saved run was given.
func RequestOf(run store.Run) (path string, in Input) {
	var saved request
	_ = json.Unmarshal(run.Request, &saved) // hone wrote it
	return saved.Path, saved.Input
}

const idLength = 16

// IDFor returns the id of the run that an idempotency key stands for, or with no key a new id.
func IDFor(key string) string {
	if key == "" {
		return strings.ToLower(rand.Text()[:idLength])
	}
	return digest([]any{"idempotency", key})[:idLength]
}

// Run makes a new run. Whatever the error, a Result with a Stop holds the
// best draft so far.
func (s *Service) Run(ctx context.Context, job Job) (hone.Result, error) {
	work, err := s.Accept(ctx, job)
	if err != nil {
		return hone.Result{}, err
	}
	return work(ctx)
}

// Work takes a run to its end, or waits for a worker to.
type Work func(context.Context) (hone.Result, error)

// Accept saves a new run. The caller must call what it returns.
func (s *Service) Accept(ctx context.Context, job Job) (Work, error) {
	job.ID, job.Kind = cmp.Or(job.ID, IDFor("")), cmp.Or(job.Kind, store.Loop)
	if s.IsRemote(job) {
		return s.enqueue(ctx, job)
	}
	var journal *store.Journal
	var err error
	if s.Store != nil {
		journal, err = s.Store.Create(job.run())
	}
	return func(ctx context.Context) (hone.Result, error) { return s.execute(ctx, job, journal) }, err
}

// AcceptAgain is Accept for a job that has been saved as run, and has not settled.
func (s *Service) AcceptAgain(ctx context.Context, run store.Run, job Job) (Work, error) {
	if s.IsRemote(job) {
		return s.enqueue(ctx, job)
	}
	run.Request, run.Pending = job.request(), job.Pending
	journal, err := s.Store.Claim(ctx, run)
	return func(ctx context.Context) (hone.Result, error) { return s.execute(ctx, job, journal) }, err
}

func (job Job) run() store.Run {
	return store.Run{Result: hone.Result{ID: job.ID}, Kind: job.Kind, Spec: job.name(), Pending: job.Pending, Request: job.request()}
}

func (job Job) request() json.RawMessage {
	job.Overrides = job.Overrides.WithoutSecrets()
	data, _ := json.Marshal(request{job.Recipe, job.Input}) // it holds only texts and finite numbers
	return data
}

// Resume takes a saved run on from its journal. changes may raise its limits
// or name other models; without any, a run that has ended is only returned.
func (s *Service) Resume(ctx context.Context, run store.Run, changes spec.Overrides, onEvent func(hone.Event)) (hone.Result, error) {
	if run.Running {
		return hone.Result{}, fmt.Errorf("run %s: %w", run.ID, store.ErrRunning)
	}
	if Settled(run.Result) && changes.IsZero() {
		return run.Result, nil
	}
	if run.Kind == store.Code {
		return hone.Result{}, errors.New("a coding run cannot be resumed; go on from its branch with `hone code --branch`")
	}
	var saved request
	if err := json.Unmarshal(run.Request, &saved); err != nil {
		return hone.Result{}, fmt.Errorf("run %s cannot be resumed: %w", run.ID, err)
	}
	recipe, err := Load(saved.Path, saved.Overrides.Merge(changes))
	if err != nil {
		return hone.Result{}, err
	}
	if recipe.Hash != saved.Hash {
		return hone.Result{}, fmt.Errorf("%s has changed since run %s began; put it back, or start anew with `hone run`", saved.Path, run.ID)
	}
	return s.replay(ctx, run, Job{ID: run.ID, Kind: run.Kind, Recipe: recipe, Input: saved.Input, OnEvent: onEvent})
}

// metOwnLimit matches the error of a run that used up its own tokens, cost or time.
var metOwnLimit = regexp.MustCompile("^" + hone.ErrBudget.Error() + ": (tokens|cost|time)")

// Settled reports whether another try would give the same result.
func Settled(r hone.Result) bool {
	return r.Stop != "" && r.Stop != hone.StopInterrupted && (r.Error == "" || r.Stop == hone.StopBlocked || metOwnLimit.MatchString(r.Error))
}

func (s *Service) replay(ctx context.Context, run store.Run, job Job) (hone.Result, error) {
	work, err := s.AcceptAgain(ctx, run, job)
	if err != nil {
		return hone.Result{}, err
	}
	return work(ctx)
}

// ErrShutdown, as the cause of a cancellation, leaves a pending run for another process.
var ErrShutdown = errors.New("hone is shutting down")

func (s *Service) execute(ctx context.Context, job Job, journal *store.Journal) (result hone.Result, err error) {
	if s.Observe != nil {
		var ended func(hone.Result)
		ctx, ended = s.Observe(ctx, job.ID, job.name())
		defer func() { ended(result) }()
	}
	if journal == nil {
		return s.loop(ctx, job)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer journal.OnCancel(cancel)()
	job.OnEvent = savingProgress(journal, job.OnEvent)
	result, err = s.loop(hone.WithJournal(ctx, journal), job)
	cutShort := result.Stop == "" || result.Stop == hone.StopInterrupted
	switch {
	case job.Pending && cutShort && (errors.Is(context.Cause(ctx), ErrShutdown) || errors.Is(err, store.ErrFailed)):
		journal.Release()
		return result, cmp.Or(err, ErrShutdown)
	case job.Pending && result.Stop == "": // nobody is there to get the error
		if result, err = unstarted(job.ID, err), nil; ctx.Err() != nil {
			result.Stop, result.Error = hone.StopInterrupted, ""
		}
	case result.Stop == "":
		journal.Abandon()
		return result, err
	}
	return result, cmp.Or(err, journal.Finish(result))
}

func (s *Service) loop(ctx context.Context, job Job) (hone.Result, error) {
	loop, err := s.Prepare(ctx, job)
	if err != nil {
		return hone.Result{}, err
	}
	loop.ID, loop.OnEvent = job.ID, job.OnEvent
	job.Chat.join(loop)
	if job.Kind == store.Check {
		return loop.Evaluate(ctx, job.Draft)
	}
	loop.Draft = job.Draft
	if job.Kind == store.Sample {
		loop.Draft, loop.Limits.Rounds = "", 1
	}
	return s.runAndLearn(ctx, job, loop)
}

// Prepare returns the job's loop, with its context fetched and its models ready.
func (s *Service) Prepare(ctx context.Context, job Job) (*hone.Loop, error) {
	if job.Code != nil {
		return job.Code.Loop(ctx)
	}
	sp := job.Spec
	if job.Rubric != "" {
		var err error
		if sp, err = sp.With(spec.Overrides{Rubric: job.Rubric}); err != nil {
			return nil, err
		}
	}
	if job.Kind == store.Check {
		return sp.Evaluation(ctx, s.Models, job.Vars)
	}
	return sp.Loop(ctx, s.Models, job.Vars)
}

// savingProgress saves the rounds so far whenever another one begins.
func savingProgress(journal *store.Journal, next func(hone.Event)) func(hone.Event) {
	var rounds []hone.Round
	return func(e hone.Event) {
		switch {
		case e.Kind == hone.EventEvaluated && e.Round.N > len(rounds):
			rounds = append(rounds, e.Round)
		case e.Kind == hone.EventWriting && rounds != nil:
			journal.Progress(rounds)
		}
		if next != nil {
			next(e)
		}
	}
}

// Under returns the input with defaults for the variables that it lacks.
func (in Input) Under(defaults map[string]string) Input {
	if len(defaults) > 0 {
		vars := maps.Clone(defaults)
		maps.Copy(vars, in.Vars)
		in.Vars = vars
	}
	return in
}

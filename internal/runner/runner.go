// Package runner starts, saves, queues and resumes runs, for the command line,
// the server and the workers alike.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A Runner runs jobs. It is safe for concurrent use.
type Runner struct {
	// Store is nil when nothing is to be saved.
	Store  *store.Store
	Models *spec.Models
	// Queue, if set, has workers make the runs of spec files.
	Queue Queue
	// Tasks, if set, readies a job of a coding spec, and returns what ends that.
	Tasks func(context.Context, *Runner, Job) (Job, func(), error)
	// Observe, if set, is told when this process starts on a run, and when it stops.
	Observe func(ctx context.Context, id, spec string) (context.Context, func(hone.Result))

	// caughtUp holds, for each scope, the hash of the spec that CatchUp was last done for.
	catchingUp sync.Mutex
	caughtUp   map[string]string
}

// Run makes a new run. Whatever the error, a Result with a Stop holds the
// best draft so far.
func (rn *Runner) Run(ctx context.Context, job Job) (hone.Result, error) {
	work, err := rn.Accept(ctx, job)
	if err != nil {
		return hone.Result{}, err
	}
	return work(ctx)
}

// Work takes a run to its end, or waits for a worker to.
type Work func(context.Context) (hone.Result, error)

// Accept saves a new run. The caller must call what it returns.
func (rn *Runner) Accept(ctx context.Context, job Job) (Work, error) {
	job.ID, job.Kind = cmp.Or(job.ID, IDFor("")), cmp.Or(job.Kind, store.Loop)
	var err error
	if job.Input, err = rn.Restore(ctx, job.Input); err != nil {
		return nil, err
	}
	if rn.IsRemote(job) {
		return rn.enqueue(ctx, job)
	}
	var journal *store.Journal
	if rn.Store != nil && !job.Unsaved {
		journal, err = rn.Store.Create(job.run())
	}
	return func(ctx context.Context) (hone.Result, error) { return rn.execute(ctx, job, journal) }, err
}

// AcceptAgain is Accept for a job that has been saved as run, and has not settled.
func (rn *Runner) AcceptAgain(ctx context.Context, run store.Run, job Job) (Work, error) {
	if rn.IsRemote(job) {
		return rn.enqueue(ctx, job)
	}
	run.Request, run.Pending = job.request(), job.Pending
	journal, err := rn.Store.Claim(ctx, run)
	return func(ctx context.Context) (hone.Result, error) { return rn.execute(ctx, job, journal) }, err
}

// Resume takes a saved run on from its journal. changes may raise its limits
// or name other models; without any, a run that has ended is only returned.
func (rn *Runner) Resume(
	ctx context.Context, run store.Run, changes spec.Overrides, onEvent func(hone.Event),
) (hone.Result, error) {
	if run.Running {
		return hone.Result{}, fmt.Errorf("run %s: %w", run.ID, store.ErrRunning)
	}
	if Settled(run.Result) && changes.IsZero() {
		return run.Result, nil
	}
	switch {
	case run.Kind == store.Code && PlanOf(run) == nil:
		return hone.Result{}, errors.New("this coding run was saved by an older hone, and cannot be resumed; " +
			"go on from its branch with `hone code --branch`")
	case run.Kind == store.Code:
		return hone.Result{}, fmt.Errorf("a coding run needs its repository; type `hone runs resume %s`", run.ID)
	}
	recipe, err := RecipeOf(run, changes)
	if err != nil {
		return hone.Result{}, err
	}
	job := JobOf(run)
	job.Recipe, job.Reuse.From, job.OnEvent = recipe, store.FromRun, onEvent
	return rn.Replay(ctx, run, job)
}

// RecipeOf loads a saved run's recipe again, with changes, and refuses a spec that is no longer the same.
func RecipeOf(run store.Run, changes spec.Overrides) (Recipe, error) {
	var saved request
	if err := json.Unmarshal(run.Request, &saved); err != nil {
		return Recipe{}, fmt.Errorf("run %s cannot be resumed: %w", run.ID, err)
	}
	recipe, err := Load(saved.Path, saved.Overrides.Merge(changes))
	if err == nil && !recipe.HasHash(saved.Hash) {
		command := "hone run"
		if run.Kind == store.Code {
			command = "hone code"
		}
		err = fmt.Errorf("%s has changed since run %s began, or a file that it reads has; "+
			"put it back, or start anew with `%s`", cmp.Or(saved.Path, "the rubric"), run.ID, command)
	}
	return recipe, err
}

// Settled reports whether another try would give the same result.
func Settled(r hone.Result) bool {
	if r.Stop == "" || r.Stop == hone.StopInterrupted {
		return false
	}
	return r.Error == "" || r.Stop == hone.StopBlocked || r.Cause == hone.CauseLimit
}

// WhollyReused reports whether a run took all of its replies from earlier ones.
func WhollyReused(r hone.Result) bool { return r.Reused.Calls > 0 && r.Reused.Calls == r.Usage.Calls }

// Replay runs a job on the journal of its saved run. If the job cannot start, the run keeps its
// old request, so that a mistyped change does not stay with it.
func (rn *Runner) Replay(ctx context.Context, run store.Run, job Job) (hone.Result, error) {
	work, err := rn.AcceptAgain(ctx, run, job)
	if err != nil {
		return hone.Result{}, err
	}
	result, err := work(ctx)
	if result.Stop == "" && !rn.IsRemote(job) {
		rn.Store.RestoreRequest(run)
	}
	return result, err
}

// ErrShutdown, as the cause of a cancellation, leaves a pending run for another process.
var ErrShutdown = errors.New("hone is shutting down")

func (rn *Runner) execute(ctx context.Context, job Job, journal *store.Journal) (result hone.Result, err error) {
	if rn.Observe != nil {
		var ended func(hone.Result)
		ctx, ended = rn.Observe(ctx, job.ID, job.name())
		defer func() { ended(result) }()
	}
	if journal == nil {
		return rn.loop(ctx, job, nil)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer journal.OnCancel(cancel)()
	job.OnEvent = savingProgress(journal, job.OnEvent)
	result, err = rn.loop(hone.WithJournal(ctx, journal.Reusing(job.Reuse)), job, journal)
	cutShort := result.Stop == "" || result.Stop == hone.StopInterrupted
	switch {
	case job.Pending && cutShort && (errors.Is(context.Cause(ctx), ErrShutdown) || errors.Is(err, store.ErrFailed)):
		journal.Release()
		return result, cmp.Or(err, ErrShutdown)
	case job.Pending && result.Stop == "": // Nobody is waiting for the error, so the result carries it.
		if result, err = unstarted(job.ID, err), nil; ctx.Err() != nil {
			result.Stop, result.Cause, result.Error = hone.StopInterrupted, "", ""
		}
	case result.Stop == "":
		journal.Abandon()
		return result, err
	}
	return result, cmp.Or(err, journal.Finish(result))
}

func (rn *Runner) loop(ctx context.Context, job Job, journal *store.Journal) (hone.Result, error) {
	started := time.Now()
	var err error
	if job.Input, err = rn.Restore(ctx, job.Input); err != nil {
		return hone.Result{}, err
	}
	if rn.Tasks != nil && job.Build == nil && job.Spec.Code() != nil {
		var done func()
		if job, done, err = rn.Tasks(ctx, rn, job); err != nil {
			return hone.Result{}, err
		}
		defer done()
	}
	loop, err := job.Loop(ctx, rn.Models)
	if err == nil && journal != nil {
		journal.SetOutline(job.outline(ctx, loop))
	}
	switch {
	case errors.Is(err, hone.ErrBudget) && ctx.Err() == nil: // Its time ran out in fetching context.
		result := unstarted(job.ID, err)
		result.Usage.Seconds = time.Since(started).Seconds()
		return result, nil
	case err != nil:
		return hone.Result{}, err
	case job.Kind == store.Check:
		return loop.Evaluate(ctx, job.Draft)
	case job.Kind == store.Edit, job.Kind == store.Passage: // The spec alone did not make its drafts, so they are nothing to learn from.
		return loop.Run(ctx)
	}
	return rn.runAndLearn(ctx, job, loop)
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

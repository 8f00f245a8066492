// Package server offers a folder of specs to other programs. It takes their
// requests as data, and bounds and drains the runs that they start.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/catalog"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// A Host is safe for concurrent use.
type Host struct {
	*catalog.Catalog
	Runner *runner.Runner

	log   *slog.Logger
	slots chan struct{}
	// shutdownCtx outlives requests, and ends at shutdown.
	shutdownCtx context.Context
	shutDown    context.CancelCauseFunc
	working     sync.WaitGroup

	admitting sync.Mutex
	draining  bool
}

// Errors that are no fault of the request's text.
var (
	ErrBusy     = errors.New("too many runs are in flight; try again shortly")
	ErrKeyReuse = errors.New("this idempotency key was used for another request; use a new one")
)

// New returns a host that has at most mostRuns in flight. The runner needs a store.
func New(specs *catalog.Catalog, s *runner.Runner, mostRuns int, log *slog.Logger) *Host {
	h := &Host{Catalog: specs, log: log, Runner: s, slots: make(chan struct{}, mostRuns)}
	h.shutdownCtx, h.shutDown = context.WithCancelCause(context.Background())
	return h
}

func (h *Host) takeSlot() (release func(), err error) {
	h.admitting.Lock()
	defer h.admitting.Unlock()
	if h.draining {
		return nil, runner.ErrShutdown
	}
	select {
	case h.slots <- struct{}{}:
		h.working.Add(1)
		return func() { <-h.slots; h.working.Done() }, nil
	default:
		return nil, ErrBusy
	}
}

// Go does work in the background, in the place of one run. Its context ends at shutdown.
func (h *Host) Go(work func(context.Context)) error {
	release, err := h.takeSlot()
	if err != nil {
		return err
	}
	go func() {
		defer release()
		work(h.shutdownCtx)
	}()
	return nil
}

// untilShutdown returns a context that also ends when the host does.
func (h *Host) untilShutdown(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.shutdownCtx, func() { cancel(runner.ErrShutdown) })
	return ctx, func() { stop(); cancel(nil) }
}

// Run makes a run and waits for it. Cancelling ctx stops it. Requests with the
// same key, if they have one, share one run.
func (h *Host) Run(ctx context.Context, job runner.Job, key string) (hone.Result, error) {
	job.ID = cmp.Or(job.ID, runner.IDFor(key))
	work, release, err := h.accept(ctx, job, key)
	if err != nil {
		return hone.Result{}, err
	}
	defer release()
	ctx, cancel := h.untilShutdown(ctx)
	defer cancel()
	if job.OnEvent != nil && h.Runner.IsRemote(job) {
		var follower sync.WaitGroup
		defer follower.Wait()
		follower.Go(func() { _, _ = h.Follow(ctx, job.ID, job.OnEvent) }) // The result comes from work, below.
	}
	result, err := work(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, runner.ErrShutdown) && !runner.Settled(result) {
		return result, cause
	}
	return result, err
}

// Start accepts a run that will end even if this process does not last.
func (h *Host) Start(ctx context.Context, job runner.Job, key string) (store.Run, error) {
	job.ID, job.Pending = runner.IDFor(key), true
	work, release, err := h.accept(ctx, job, key)
	if err != nil {
		return store.Run{}, err
	}
	go func() {
		defer release()
		if h.Runner.IsRemote(job) { // A worker will make it.
			return
		}
		h.finish(trace.ContextWithSpanContext(h.shutdownCtx, trace.SpanContextFromContext(ctx)), job.ID, work)
	}()
	return h.Runner.Store.Get(ctx, job.ID)
}

func (h *Host) finish(ctx context.Context, id string, work runner.Work) {
	if _, err := work(ctx); err != nil && ctx.Err() == nil {
		h.log.Error("run failed", slog.String("run", id), slog.String("error", err.Error()))
	}
}

func (h *Host) accept(ctx context.Context, job runner.Job, key string) (work runner.Work, release func(), err error) {
	if err := job.Validate(); err != nil {
		return nil, nil, err
	}
	if release, err = h.takeSlot(); err != nil {
		return nil, nil, err
	}
	if key != "" {
		work, err = h.acceptOnce(ctx, job)
	} else {
		work, err = h.Runner.Accept(ctx, job)
	}
	if err != nil {
		release()
	}
	return work, release, err
}

// acceptOnce joins the run that the job's key has started before, if there is one.
func (h *Host) acceptOnce(ctx context.Context, job runner.Job) (runner.Work, error) {
	run, err := h.Runner.Store.Get(ctx, job.ID)
	_, given := runner.RequestOf(run)
	var work runner.Work
	switch {
	case errors.Is(err, store.ErrNotFound):
		work, err = h.Runner.Accept(ctx, job)
	case err != nil:
	case run.Spec != job.Spec.Name() || !given.Equal(job.Input):
		err = ErrKeyReuse
	case run.Running, run.Pending, runner.Settled(run.Result):
		work = func(ctx context.Context) (hone.Result, error) { return h.Follow(ctx, job.ID, func(hone.Event) {}) }
	default:
		work, err = h.Runner.AcceptAgain(ctx, run, job)
	}
	if errors.Is(err, store.ErrRunning) { // A concurrent request with this key created the run; join it.
		return h.acceptOnce(ctx, job)
	}
	return work, err
}

// Follow reports a run's rounds, whichever process makes it, and returns when none is at work on it.
func (h *Host) Follow(ctx context.Context, id string, emit func(hone.Event)) (hone.Result, error) {
	ctx, cancel := h.untilShutdown(ctx)
	defer cancel()
	for told, writing := 0, 0; ; {
		run, err := h.Runner.Store.Get(ctx, id)
		if err != nil {
			return hone.Result{}, cmp.Or(context.Cause(ctx), err)
		}
		for ; told < len(run.Rounds); told++ {
			emit(hone.Event{Kind: hone.EventEvaluated, Round: run.Rounds[told]})
		}
		if !run.Running && !run.Pending {
			run.Stop = cmp.Or(run.Stop, hone.StopInterrupted)
			return run.Result, nil
		}
		if run.Running && writing <= told {
			writing = told + 1
			emit(hone.Event{Kind: hone.EventWriting, Round: hone.Round{N: writing, Criteria: []hone.Verdict{}}})
		}
		select {
		case <-ctx.Done():
		case <-time.After(150 * time.Millisecond):
		}
	}
}

// Cancel stops a run, and gives it a moment to end.
func (h *Host) Cancel(ctx context.Context, id string) (store.Run, error) {
	if err := h.Runner.Store.Cancel(ctx, id); err != nil {
		return store.Run{}, err
	}
	brief, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, _ = h.Follow(brief, id, func(hone.Event) {}) // The saved run says whether it has ended.
	return h.Runner.Store.Get(ctx, id)
}

// Recover goes on with the runs of these specs that an earlier process accepted.
// Those on a queue are the workers' job.
func (h *Host) Recover(ctx context.Context) error {
	var left []store.Run
	for run, err := range h.Runner.Store.List(ctx, store.Filter{Pending: true}) {
		if path, _ := runner.RequestOf(run); err != nil {
			return err
		} else if !run.Running && (path == "" || filepath.Dir(path) == h.Dir && h.Runner.Queue == nil) {
			left = append(left, run)
		}
	}
	for _, run := range left {
		recipe, err := h.Get(run.Spec)
		if path, _ := runner.RequestOf(run); path == "" {
			recipe, err = inline(), nil
		}
		var work runner.Work
		if err != nil {
			err = h.Runner.GiveUp(ctx, run, err)
		} else if work, err = h.Runner.Adopt(ctx, run, recipe); err == nil {
			h.working.Go(func() {
				h.slots <- struct{}{}
				defer func() { <-h.slots }()
				h.finish(h.shutdownCtx, run.ID, work)
			})
		}
		if err != nil && !errors.Is(err, store.ErrRunning) {
			return fmt.Errorf("cannot go on with run %s: %w", run.ID, err)
		}
	}
	return nil
}

// Drain takes no more runs, gives those in flight some time, and then stops
// them. Those that nobody waited for stay pending.
func (h *Host) Drain(grace time.Duration) {
	h.admitting.Lock()
	h.draining = true
	h.admitting.Unlock()
	defer time.AfterFunc(grace, func() { h.shutDown(runner.ErrShutdown) }).Stop()
	h.working.Wait()
	h.shutDown(runner.ErrShutdown)
}

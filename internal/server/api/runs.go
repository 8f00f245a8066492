package api

import (
	"context"
	"net/http"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

type reply[T any] struct{ Body T }

type runID struct {
	ID string `path:"id"`
}

type evaluateRequest struct {
	server.Request
	Draft string `json:"draft" doc:"The text to evaluate."`
}

type runRequest struct {
	server.Request
	Draft string `json:"draft,omitempty" doc:"A text to start from."`
	Wait  *bool  `json:"wait,omitempty" doc:"With false, the answer is 202 and comes at once."`
}

type startInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"Requests with the same key share one run."`
	Body runRequest
}

type started struct {
	Status   int
	Location string `header:"Location"`
	Body     hone.Result
}

type listInput struct {
	Spec  string `query:"spec"`
	Stop  string `query:"stop" pattern:"^[a-z_]*$"`
	After string `query:"after" doc:"The id of the last run of the page before."`
	Limit int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
}

type runList struct {
	Runs []store.Run `json:"runs"`
}

type findings struct {
	Findings []spec.Finding `json:"findings"`
}

func (a api) registerRuns() {
	route(a, http.MethodPost, "/v1/evaluate", "evaluate", "Put a text to every criterion", a.evaluate)
	route(a, http.MethodPost, "/v1/lint", "lint", "Find criteria that cannot be met together", a.lint)
	route(a, http.MethodPost, "/v1/runs", "start-run", "Write and revise until the rubric is met", a.start)
	route(a, http.MethodGet, "/v1/runs", "list-runs", "List runs, newest first", a.list)
	route(a, http.MethodGet, "/v1/runs/{id}", "get-run", "Read a run", func(ctx context.Context, in *runID) (*reply[store.Run], error) {
		run, err := a.Runner.Store.Get(ctx, in.ID)
		return &reply[store.Run]{public(run)}, err
	})
	route(a, http.MethodPost, "/v1/runs/{id}/cancel", "cancel-run", "Stop a run", func(ctx context.Context, in *runID) (*reply[store.Run], error) {
		run, err := a.Cancel(ctx, in.ID)
		return &reply[store.Run]{public(run)}, err
	})
}

// public leaves out the server's paths and flags.
func public(run store.Run) store.Run {
	run.Request = nil
	return run
}

func (a api) job(kind store.Kind, r server.Request, draft string) (runner.Job, error) {
	job, err := a.Job(kind, r)
	if err != nil {
		return job, err
	}
	job.Draft = draft
	return job, server.CheckSize(job)
}

func (a api) evaluate(ctx context.Context, in *reply[evaluateRequest]) (*reply[hone.Result], error) {
	job, err := a.job(store.Check, in.Body.Request, in.Body.Draft)
	if err != nil {
		return nil, err
	}
	result, err := a.Run(ctx, job, "")
	return &reply[hone.Result]{result}, err
}

func (a api) lint(ctx context.Context, in *reply[server.Request]) (*reply[findings], error) {
	found, err := a.Lint(ctx, in.Body)
	return &reply[findings]{findings{found}}, err
}

func (a api) start(ctx context.Context, in *startInput) (*started, error) {
	job, err := a.job(store.Loop, in.Body.Request, in.Body.Draft)
	if err != nil {
		return nil, err
	}
	if in.Body.Wait == nil || *in.Body.Wait {
		result, err := a.Run(ctx, job, in.Key)
		return &started{Status: http.StatusOK, Body: result}, err
	}
	run, err := a.Start(ctx, job, in.Key)
	return &started{http.StatusAccepted, "/v1/runs/" + run.ID, run.Result}, err
}

func (a api) list(ctx context.Context, in *listInput) (*reply[runList], error) {
	runs := []store.Run{}
	for run, err := range a.Runner.Store.List(ctx,
		store.Filter{Spec: in.Spec, Stop: hone.Stop(in.Stop), After: in.After, Limit: in.Limit}) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, public(run))
	}
	return &reply[runList]{runList{runs}}, nil
}

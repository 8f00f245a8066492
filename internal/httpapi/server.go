// Package httpapi is hone's HTTP API and its proxy for OpenAI's and Anthropic's clients.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/service"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

type api struct {
	*host.Host
	huma huma.API
}

// Register adds the routes to mux.
func Register(mux *http.ServeMux, h *host.Host, version string) {
	config := huma.DefaultConfig("hone", version)
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil // its docs come from a CDN
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}, {}}
	a := api{h, humago.New(mux, config)}
	a.registerRuns()
	a.registerEvents(mux)
	a.registerProxy(mux)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
}

// route adds an operation whose errors get their status from Status.
func route[In, Out any](a api, method, path, id, summary string, handle func(context.Context, *In) (*Out, error)) {
	// Guard has read the body, and a deadline left on the connection would end a long run.
	op := huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: mostBodyBytes + 1, BodyReadTimeout: -1}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, huma.ErrorWithHeaders(huma.NewError(Status(err), err.Error()), headersFor(Status(err)))
		}
		return out, nil
	})
}

// Status returns the HTTP status for an operation's error.
func Status(err error) int {
	switch {
	case errors.Is(err, host.ErrNoSpec), errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, host.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, host.ErrKeyReuse), errors.Is(err, store.ErrTakenOver):
		return http.StatusConflict
	case errors.Is(err, service.ErrShutdown), errors.Is(err, store.ErrFailed):
		return http.StatusServiceUnavailable
	case errors.Is(err, spec.ErrModel), errors.Is(err, spec.ErrContext):
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}

func headersFor(status int) http.Header {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		return http.Header{"Retry-After": {"1"}}
	}
	return http.Header{}
}

// refuse writes an error in the shape that the route's clients expect.
func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	maps.Copy(w.Header(), headersFor(status))
	if p := protocolOf(r); p != nil {
		writeJSON(w, status, "application/json", p.failure(status, message))
	} else {
		writeJSON(w, status, "application/problem+json", huma.NewError(status, message))
	}
}

func writeJSON(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// Package api is hone's HTTP API, and the guard in front of every route.
package api

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/server/proxy"
)

type api struct {
	*server.Host
	huma huma.API
}

// Register adds the routes to mux.
func Register(mux *http.ServeMux, h *server.Host, version string) {
	config := huma.DefaultConfig("hone", version)
	// Huma's docs page would load scripts from a CDN.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}, {}}
	a := api{h, humago.New(mux, config)}
	a.registerRuns()
	a.registerEvents(mux)
	proxy.Register(mux, h, a.huma.OpenAPI())
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		message := fmt.Sprintf("there is no %s %.100s; /openapi.json lists the routes", r.Method, r.URL.Path)
		refuse(w, r, http.StatusNotFound, message)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
}

// route adds an operation whose errors get their status from Status.
func route[In, Out any](a api, method, path, id, summary string, handle func(context.Context, *In) (*Out, error)) {
	// Guard has read the body, and a deadline left on the connection would end a long run.
	op := huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary,
		MaxBodyBytes: mostBodyBytes + 1, BodyReadTimeout: -1,
	}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, huma.ErrorWithHeaders(huma.NewError(server.Status(err), err.Error()),
				server.HeadersFor(server.Status(err)))
		}
		return out, nil
	})
}

// refuse writes an error in the shape that the route's clients expect.
func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	if proxy.Serves(r) {
		proxy.Refuse(w, r, status, message)
		return
	}
	server.WriteJSON(w, status, "application/problem+json", huma.NewError(status, message))
}

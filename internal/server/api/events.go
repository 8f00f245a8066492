package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/server"
)

func (a api) registerEvents(mux *http.ServeMux) {
	a.huma.OpenAPI().AddOperation(&huma.Operation{
		Method: http.MethodGet, Path: "/v1/runs/{id}/events", OperationID: "follow-run",
		Summary:    "Follow a run from its first round",
		Parameters: []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}},
		Responses: map[string]*huma.Response{"200": {
			Description: "The events `writing` and `evaluated`, each with its round, and at last `result`.",
			Content:     map[string]*huma.MediaType{"text/event-stream": {}},
		}},
	})
	mux.HandleFunc("GET /v1/runs/{id}/events", func(w http.ResponseWriter, r *http.Request) {
		events := server.NewStream(w)
		stop := events.KeepAlive()
		result, err := a.Follow(r.Context(), r.PathValue("id"), func(e hone.Event) { events.Send(string(e.Kind), e) })
		if stop(); err == nil {
			events.Send("result", result)
		} else if !events.Begun() {
			refuse(w, r, server.Status(err), err.Error())
		}
	})
}

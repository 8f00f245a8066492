package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hone/hone"
)

// A stream writes server-sent events. Its headers go out with the first.
type stream struct {
	w http.ResponseWriter

	mu    sync.Mutex
	begun bool
}

func (s *stream) write(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.begun {
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
		s.begun = true
	}
	_, _ = fmt.Fprint(s.w, text, "\n\n") // a client that has gone cancels the request
	_ = http.NewResponseController(s.w).Flush()
}

// send writes one event, which has no name if name is empty.
func (s *stream) send(name string, value any) {
	data, _ := json.Marshal(value) // callers give plain data
	if name != "" {
		name = "event: " + name + "\n"
	}
	s.write(name + "data: " + string(data))
}

// keepAlive sends comments until stop returns.
func (s *stream) keepAlive() (stop func()) {
	done := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		for wait := time.Second; ; wait = min(2*wait, 10*time.Second) {
			select {
			case <-done:
				return
			case <-time.After(wait):
				s.write(": keep-alive")
			}
		}
	})
	return func() { close(done); sender.Wait() }
}

func (a api) registerEvents(mux *http.ServeMux) {
	a.huma.OpenAPI().AddOperation(&huma.Operation{
		Method: http.MethodGet, Path: "/v1/runs/{id}/events", OperationID: "follow-run", Summary: "Follow a run from its first round",
		Parameters: []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}},
		Responses: map[string]*huma.Response{"200": {
			Description: "The events `writing` and `evaluated`, each with its round, and at last `result`.",
			Content:     map[string]*huma.MediaType{"text/event-stream": {}},
		}},
	})
	mux.HandleFunc("GET /v1/runs/{id}/events", func(w http.ResponseWriter, r *http.Request) {
		events := &stream{w: w}
		stop := events.keepAlive()
		result, err := a.Follow(r.Context(), r.PathValue("id"), func(e hone.Event) { events.send(string(e.Kind), e) })
		if stop(); err == nil {
			events.send("result", result)
		} else if !events.begun {
			refuse(w, r, Status(err), err.Error())
		}
	})
}

package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// A Stream writes server-sent events. Its headers go out with the first.
type Stream struct {
	w http.ResponseWriter

	mu    sync.Mutex
	begun bool
}

// NewStream returns a stream on which nothing has been sent.
func NewStream(w http.ResponseWriter) *Stream { return &Stream{w: w} }

// Begun reports whether the headers have gone out.
func (s *Stream) Begun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begun
}

// Write sends text as it is, and the blank line that ends an event.
func (s *Stream) Write(text string) {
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

// Send writes one event, which has no name if name is empty.
func (s *Stream) Send(name string, value any) {
	data, _ := json.Marshal(value) // callers give plain data
	if name != "" {
		name = "event: " + name + "\n"
	}
	s.Write(name + "data: " + string(data))
}

// KeepAlive sends comments until stop returns.
func (s *Stream) KeepAlive() (stop func()) {
	done := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		for wait := time.Second; ; wait = min(2*wait, 10*time.Second) {
			select {
			case <-done:
				return
			case <-time.After(wait):
				s.Write(": keep-alive")
			}
		}
	})
	return func() { close(done); sender.Wait() }
}

package server

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	"github.com/hone/hone/internal/catalog"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// Status returns the HTTP status for an operation's error.
func Status(err error) int {
	switch {
	case errors.Is(err, catalog.ErrNoSpec), errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoActivity):
		return http.StatusNotFound
	case errors.Is(err, ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, ErrKeyReuse), errors.Is(err, store.ErrTakenOver):
		return http.StatusConflict
	case errors.Is(err, runner.ErrShutdown), errors.Is(err, store.ErrFailed):
		return http.StatusServiceUnavailable
	case errors.Is(err, spec.ErrModel), errors.Is(err, spec.ErrContext):
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}

// HeadersFor returns the headers that go with an error of this status.
func HeadersFor(status int) http.Header {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		return http.Header{"Retry-After": {"1"}}
	}
	return http.Header{}
}

// WriteJSON answers a request with body. It adds the headers for the status.
func WriteJSON(w http.ResponseWriter, status int, contentType string, body any) {
	maps.Copy(w.Header(), HeadersFor(status))
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

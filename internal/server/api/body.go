package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/semaphore"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/server/proxy"
)

const (
	// mostBodyBytes is the limit on a body that has images or PDFs. Any other is held to server.MostText.
	mostBodyBytes = 32 << 20
	// mostHeldBytes is how much of such bodies is in memory at once. Further requests wait.
	mostHeldBytes = 8 * mostBodyBytes
	// A body gets this long, and a second more for each slowestBytes that has arrived.
	bodyPatience = 20 * time.Second
	slowestBytes = 32 << 10
)

// A body is a request's, with a deadline. The deadline stays until the body is whole, since the
// server reads on even after a refusal.
type body struct {
	w        http.ResponseWriter
	r        *http.Request
	deadline time.Time
}

func watchBody(w http.ResponseWriter, r *http.Request) *body {
	b := &body{w: w, r: r}
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close") // A refusal then goes out without waiting for the body.
		b.allowUntil(time.Now().Add(bodyPatience))
	}
	return b
}

func (b *body) allowUntil(deadline time.Time) {
	b.deadline = deadline
	_ = http.NewResponseController(b.w).SetReadDeadline(deadline) // Only a test's recorder has none.
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.r.Body.Read(p)
	if err == nil {
		b.allowUntil(b.deadline.Add(time.Duration(n) * time.Second / slowestBytes))
	}
	return n, err
}

// serve takes in the whole body, after which a hang-up cancels the request, and hands it to next.
func (b *body) serve(held *semaphore.Weighted, next http.Handler) {
	w, r, limit := b.w, b.r, int64(server.MostText)
	if r.ContentLength == 0 {
		next.ServeHTTP(w, r)
		return
	}
	if proxy.Serves(r) || r.URL.Path == "/v1/runs" || r.URL.Path == "/v1/evaluate" {
		limit = mostBodyBytes
	}
	var data bytes.Buffer
	var err error
	if r.ContentLength <= limit {
		_, err = data.ReadFrom(io.LimitReader(b, server.MostText+1))
	}
	if err == nil && data.Len() > server.MostText && limit > server.MostText {
		size := limit
		if r.ContentLength > 0 {
			size = r.ContentLength
		}
		if held.Acquire(r.Context(), size) != nil {
			return // The client has gone.
		}
		defer held.Release(size)
		b.allowUntil(time.Now().Add(bodyPatience))
		_, err = data.ReadFrom(io.LimitReader(b, limit+1-int64(data.Len())))
	}
	size := max(r.ContentLength, int64(data.Len()))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded): // The SDKs try again on this status.
		refuse(w, r, http.StatusRequestTimeout, "the request's body did not arrive in time; send it again")
	case err != nil:
		refuse(w, r, http.StatusBadRequest, "the request's body did not arrive whole; send it again")
	case size > limit, size > server.MostText && !bytes.Contains(data.Bytes(), []byte("base64")):
		refuse(w, r, http.StatusRequestEntityTooLarge, fmt.Sprintf("a request is at most %d MB, "+
			"or %d MB with its images and PDFs; split it", server.MostText>>20, mostBodyBytes>>20))
	default:
		b.allowUntil(time.Time{})
		w.Header().Del("Connection")
		if r.Body = io.NopCloser(&data); gjson.ValidBytes(data.Bytes()) { // curl -d calls JSON a form
			r.Header.Set("Content-Type", "application/json")
		}
		next.ServeHTTP(w, r)
	}
}

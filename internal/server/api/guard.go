package api

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/propagation"
)

// mostBodyBytes is the limit on a request's body.
const mostBodyBytes = 1 << 20

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// IsLoopback reports whether a HOST or HOST:PORT names only this machine.
func IsLoopback(address string) bool {
	name := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// Guard refuses a request from another site, without the token, or too large.
// With no token, the Host must be loopback, so that no web page can point a
// name of its own at this server.
func Guard(token string, next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		origin := r.Header.Get("Origin")
		_, originHost, _ := strings.Cut(origin, "://")
		switch {
		case r.URL.Path == "/healthz":
			next.ServeHTTP(w, r)
		case token == "" && !IsLoopback(r.Host):
			refuse(w, r, http.StatusForbidden,
				"this server answers only as localhost; set HONE_TOKEN to reach it by another name")
		case origin != "" && originHost != r.Host, crossOrigin.Check(r) != nil:
			refuse(w, r, http.StatusForbidden, "requests from another site's pages are refused")
		case token != "" && !hasToken(r, token):
			w.Header()["Www-Authenticate"] = []string{"Bearer", `Basic realm="hone"`}
			refuse(w, r, http.StatusUnauthorized, "give HONE_TOKEN as the API key, or in a browser as the password")
		case readBody(w, r):
			next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(),
				propagation.HeaderCarrier(r.Header))))
		}
	})
}

func hasToken(r *http.Request, token string) bool {
	_, password, _ := r.BasicAuth()
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	want := sha256.Sum256([]byte(token))
	return slices.ContainsFunc([]string{cmp.Or(password, bearer), r.Header.Get("X-Api-Key")}, func(given string) bool {
		got := sha256.Sum256([]byte(given))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	})
}

// readBody takes in the whole body, after which a hang-up cancels the request.
func readBody(w http.ResponseWriter, r *http.Request) bool {
	if r.ContentLength == 0 {
		return true
	}
	var body []byte
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= mostBodyBytes {
		conn := http.NewResponseController(w)
		_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, mostBodyBytes))
		_ = conn.SetReadDeadline(time.Time{})
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, r, http.StatusRequestEntityTooLarge,
			fmt.Sprintf("a request is at most %d MB; split the text", mostBodyBytes>>20))
	} else if err != nil {
		refuse(w, r, http.StatusBadRequest, "the request's body did not arrive whole; send it again")
	}
	if r.Body = io.NopCloser(bytes.NewReader(body)); gjson.ValidBytes(body) { // curl -d calls JSON a form
		r.Header.Set("Content-Type", "application/json")
	}
	return err == nil
}

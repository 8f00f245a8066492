package api

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/sync/semaphore"
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// IsLoopback reports whether a HOST or HOST:PORT names only this machine.
func IsLoopback(address string) bool {
	name := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// Guard refuses a request from another site, without the token, too large or too slow.
// With no token, the Host must be loopback, so that no web page can point a
// name of its own at this server.
func Guard(token string, next http.Handler) http.Handler {
	crossOrigin, held := http.NewCrossOriginProtection(), semaphore.NewWeighted(mostHeldBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		r = r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)))
		body := watchBody(w, r)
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
		default:
			body.serve(held, next)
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

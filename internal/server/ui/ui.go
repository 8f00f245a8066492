// Package ui renders the pages of `hone serve`. They work without scripts,
// which only keep a running page up to date.
package ui

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/server"
)

//go:embed templates static
var files embed.FS

type site struct {
	*server.Host
	// home is the folder that holds trainings.
	home      string
	templates *template.Template
}

// A view is a page's template and what it shows.
type view struct {
	Template, Title string
	// Section is the link to mark in the header.
	Section string
	Data    any
}

// Register adds the pages to mux.
func Register(mux *http.ServeMux, h *server.Host, home string) {
	s := site{h, home, template.Must(page.Templates().Funcs(template.FuncMap{
		"cost": report.Cost, "count": report.Count, "usage": report.Usage, "verdict": report.Verdict, "move": report.Move, "segment": url.PathEscape,
		"when": func(t time.Time) string { return t.Format("2 Jan 15:04:05") },
	}).ParseFS(files, "templates/*.html"))}
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /static/page.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, page.Style)
	})
	for pattern, show := range map[string]func(*http.Request) (view, error){
		"/{$}": s.runs, "/runs/{id}": s.run, "/specs": s.specs, "/specs/{name}": s.stats,
		"/trainings": s.trainings, "/trainings/{id}": s.training, "/playground": s.playground,
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			v, err := show(r)
			s.render(w, v, err)
		})
	}
	for pattern, act := range map[string]func(*http.Request) (next string, err error){
		"/playground": s.try, "/runs/{id}/labels": s.mark, "/runs/{id}/cancel": s.cancel,
	} {
		mux.HandleFunc("POST "+pattern, func(w http.ResponseWriter, r *http.Request) {
			if next, err := act(r); err != nil {
				s.render(w, view{}, err)
			} else {
				http.Redirect(w, r, next, http.StatusSeeOther)
			}
		})
	}
}

func (s site) render(w http.ResponseWriter, v view, failure error) {
	status := http.StatusOK
	if failure != nil {
		status = server.Status(failure)
		v = view{Template: "error", Title: http.StatusText(status), Data: failure.Error()}
	}
	var body bytes.Buffer
	for _, part := range []struct {
		name string
		data any
	}{{"top", v}, {v.Template, v.Data}, {"bottom", nil}} {
		if err := s.templates.ExecuteTemplate(&body, part.name, part.data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the browser may have gone
}

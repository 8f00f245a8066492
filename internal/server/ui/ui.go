// Package ui renders the pages of `hone serve`. They work without scripts, which keep
// a page up to date, send its forms in place and add keys.
package ui

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A reader's time zone is known on a server that has no such files.

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/catalog"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/server/upload"
	"github.com/hone/hone/internal/store"
)

//go:embed templates static
var files embed.FS

// Options are the settings of the pages.
type Options struct {
	// Home is the folder that holds trainings.
	Home    string
	Uploads upload.Limits
	// Launch runs a command of hone's, and reports to the tracker.
	Launch func(ctx context.Context, tracker *activity.Tracker, args []string) error
}

type site struct {
	*server.Host
	store     *store.Store
	home      string
	index     *indexer
	uploads   *upload.Uploads
	templates *template.Template
	launch    func(context.Context, *activity.Tracker, []string) error
	// changing is held between looking at what another person has done, and acting on that.
	changing *sync.Mutex
}

// A view is a page's template and what it shows, or else where to go next.
type view struct {
	Template, Title string
	// Section is the link to mark in the header.
	Section string
	// Spec names the spec whose load errors the page shows.
	Spec string
	// Refresh is how often the page is brought up to date, if it is.
	Refresh time.Duration
	// Address is where a refresh gets the page, if that is not where it was asked for.
	Address string
	// Behind is the number of runs that the page's figures may lack.
	Behind int
	Data   any
	// Refusal says why the form on the page was not accepted.
	Refusal error

	redirect string
}

// How often a page is refreshed while something on it runs, and otherwise.
const (
	often = time.Second
	idly  = 3 * time.Second
)

func refreshIf(isRunning bool) time.Duration {
	if isRunning {
		return often
	}
	return idly
}

func redirect(to string) view { return view{redirect: to} }

// Register adds the pages to mux, and keeps their index of runs until stop is called.
func Register(mux *http.ServeMux, h *server.Host, o Options) (stop func()) {
	s := site{
		Host: h, store: h.Runner.Store, home: o.Home, launch: o.Launch, changing: &sync.Mutex{},
		index: startIndexer(h.Runner.Store), uploads: upload.New(h, o.Uploads),
		templates: template.Must(page.Templates().Funcs(templateFuncs).ParseFS(files, "templates/*.html")),
	}
	assets, _ := fs.Glob(files, "static/*") // The pattern is valid.
	for _, name := range assets {
		mux.Handle("GET /"+name, http.FileServerFS(files))
	}
	mux.HandleFunc("GET /static/page.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, page.Style)
	})
	mux.HandleFunc("GET /batches/{id}/results.csv", s.download(s.results))
	mux.HandleFunc("GET /batches/{id}/results.xlsx", s.download(s.results))
	mux.HandleFunc("GET /learning/{id}/spec", s.download(s.learnedFiles))
	mux.HandleFunc("GET /attachments/{digest}", s.attachment)
	routes := map[string]func(*http.Request) (view, error){
		"/":        func(*http.Request) (view, error) { return view{}, errNoPage },
		"GET /{$}": s.runs, "GET /runs": s.runs, "GET /runs/{id}": s.run,
		"POST /runs/{id}/labels": s.mark, "POST /runs/{id}/cancel": s.cancel,
		"GET /review": s.review, "POST /review": s.label,
		"GET /playground": s.playground, "POST /playground": s.try,
		"GET /specs": s.specs, "GET /specs/{name}": s.spec,
		"POST /batches": s.upload, "POST /batches/{id}/layout": s.setLayout, "POST /batches/{id}/start": s.startBatch,
		"POST /specs/{name}/improve": s.improve, "POST /learning/{id}/start": s.goOnLearning, "POST /runs/{id}/resume": s.resume,
		"GET /coding": s.nights, "GET /coding/{id}": s.night,
		"POST /comparisons": s.compareBatches,
	}
	for kind, section := range sections {
		path := section.Path
		routes["GET "+path] = func(r *http.Request) (view, error) { return s.activities(r, kind) }
		routes["GET "+path+"/{id}"] = s.activity
		routes["POST "+path+"/{id}/cancel"] = s.cancelActivity
		routes["POST "+path+"/{id}/remove"] = s.removeActivity
	}
	for pattern, handle := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			v, err := handle(r)
			s.render(w, r, v, err)
		})
	}
	return s.index.stop
}

var errNoPage = errors.New("there is no page at this address")

// A frame is what every page has around its view.
type frame struct {
	view
	Problems []string
	// Zone names the time zone of the page's times.
	Zone string
}

func (s site) render(w http.ResponseWriter, r *http.Request, v view, failure error) {
	status := http.StatusOK
	switch {
	case failure != nil:
		status, v = errorView(failure)
	case v.redirect != "":
		http.Redirect(w, r, v.redirect, http.StatusSeeOther)
		return
	case v.Refusal != nil:
		status = server.Status(v.Refusal)
	}
	f := frame{view: v, Problems: s.problemsOf(v.Spec), Zone: zoneOf(r).String()}
	if f.Zone == "Local" {
		f.Zone, _ = time.Now().Zone()
	}
	var body bytes.Buffer
	for _, part := range []struct {
		name string
		data any
	}{{"top", f}, {v.Template, v.Data}, {"bottom", f}} {
		if err := s.templates.ExecuteTemplate(&body, part.name, part.data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // The browser may have gone.
}

// An errorPage says what went wrong, and where to go from there.
type errorPage struct {
	Heading, Text string
	Next          link
}

type link struct{ Text, URL string }

func errorView(err error) (int, view) {
	status, p := server.Status(err), errorPage{"That did not work", sentence(err.Error()), link{"Go to the runs", "/"}}
	switch {
	case errors.Is(err, errNoPage):
		status, p.Heading = http.StatusNotFound, "There is no such page"
		p.Text = "Check the address, or choose a section above."
	case errors.Is(err, store.ErrNotFound):
		p = errorPage{"There is no such run", "It may have been removed, or be kept in another store.", link{"Search the runs", "/"}}
	case errors.Is(err, store.ErrNoActivity):
		p.Heading, p.Text = "There is nothing at this address", "It may have been removed, or be kept in another store."
		p.Next = link{"Go to the batches", "/batches"}
	case errors.Is(err, catalog.ErrNoSpec):
		p.Heading, p.Next = "There is no such spec", link{"See the specs", "/specs"}
	}
	return status, view{Template: "error", Title: p.Heading, Data: p}
}

// problemsOf returns the load errors of a spec.
func (s site) problemsOf(name string) (problems []string) {
	for _, p := range s.Problems() {
		if p.Spec == name {
			problems = append(problems, s.withShortPaths(p.Err.Error()))
		}
	}
	return problems
}

func (s site) withShortPaths(message string) string {
	return strings.ReplaceAll(message, s.Dir+string(filepath.Separator), "")
}

// zoneOf returns the reader's time zone, which a script puts in a cookie, or else the server's.
func zoneOf(r *http.Request) *time.Location {
	if cookie, err := r.Cookie("hone_zone"); err == nil {
		zone, _ := time.LoadLocation(cookie.Value)
		return cmp.Or(zone, time.Local)
	}
	return time.Local
}

// typed returns a form's field with the line ends that files have.
func typed(r *http.Request, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.FormValue(name), "\r\n", "\n"))
}

package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

type playgroundPage struct {
	*form
	Specs []string
	// Key makes the same form, sent twice, one run.
	Key      string
	Findings []spec.Finding
	// Copy is the form as a spec file. It is empty while the rubric cannot be read.
	Copy string
	// Latest is the run that the form last started, and Previous the one before it.
	Latest, Previous *runView
}

func (s site) playground(r *http.Request) (view, error) {
	if len(s.Names()) == 0 {
		return view{Template: "no specs", Title: "Playground", Section: "/playground", Refresh: idly, Data: s.Dir}, nil
	}
	var saved store.Run
	var err error
	if id := r.FormValue("run"); id != "" {
		if saved, err = s.store.Get(r.Context(), id); err != nil {
			return view{}, err
		}
	}
	recipe, err := s.Get(cmp.Or(r.FormValue("spec"), saved.Spec, s.Names()[0]))
	if err != nil {
		return view{}, err
	}
	f := newForm(recipe)
	if saved.Spec != f.Spec {
		saved = store.Run{}
	}
	f.fillFrom(runner.JobOf(saved).Input)
	return s.showForm(r, f, nil)
}

func (s site) showForm(r *http.Request, f *form, refusal error) (view, error) {
	p := playgroundPage{form: f, Specs: s.Names(), Key: runner.IDFor("")}
	if !slices.Contains(p.Specs, f.Spec) { // It was learned on a page.
		p.Specs = append(p.Specs, f.Spec)
	}
	for name, into := range map[string]**runView{"run": &p.Latest, "last": &p.Previous} {
		if id := r.FormValue(name); id != "" {
			var err error
			if *into, err = s.runView(r, id); err != nil && !errors.Is(err, store.ErrNotFound) {
				return view{}, err
			}
		}
	}
	// A refresh leaves the form alone, and linting may run the commands that fetch context.
	if r.Header.Get("Hone-Refresh") == "" {
		p.Findings, p.Copy = s.lint(r, f)
	}
	isRunning := p.Latest != nil && p.Latest.IsActive || p.Previous != nil && p.Previous.IsActive
	return view{
		Template: "playground", Title: "Playground", Section: "/playground", Spec: f.Spec,
		Refresh: refreshIf(isRunning), Data: p, Refusal: refusal,
		Address: address("/playground", "spec", f.Spec, "run", r.FormValue("run"), "last", r.FormValue("last")),
	}, nil
}

var typedPlace = regexp.MustCompile(` \(rubric\)|^rubric: `)

// lint also returns the form as a spec file, if it makes one.
func (s site) lint(r *http.Request, f *form) (findings []spec.Finding, file string) {
	job, err := f.job(store.Loop)
	if err == nil {
		file, err = f.asFile(job)
	}
	if err == nil {
		findings, err = s.LintJob(r.Context(), job)
	}
	if err != nil {
		findings = []spec.Finding{{Level: "error", Message: err.Error()}}
	}
	for i := range findings {
		findings[i].Message = inPageWords(s.withShortPaths(findings[i].Message))
	}
	return findings, file
}

var flagAdvice = regexp.MustCompile("(give it with --var \\S+=… or under `vars`|pipe a text in, or give --var input=…)")

// inPageWords takes out of a message what only makes sense in a terminal.
func inPageWords(message string) string {
	return flagAdvice.ReplaceAllString(typedPlace.ReplaceAllString(message, ""), "fill in its field")
}

func (s site) try(r *http.Request) (view, error) {
	recipe, err := s.Get(r.PostFormValue("spec"))
	if err != nil {
		return view{}, err
	}
	f := newForm(recipe)
	f.read(r)
	if name := r.PostFormValue("pick"); name != "" {
		if recipe, err = s.Get(name); err != nil {
			return view{}, err
		}
		return s.showForm(r, f.switchTo(recipe), nil)
	}
	kind := store.Loop
	switch r.PostFormValue("action") {
	case "lint":
		return s.showForm(r, f, nil)
	case "evaluate":
		kind = store.Check
	}
	run, err := s.start(r, f, kind)
	if err != nil {
		return s.showForm(r, f, pageError{err})
	}
	previous := r.PostFormValue("run")
	if previous == run.ID {
		previous = r.PostFormValue("last")
	}
	return redirect(address("/playground", "run", run.ID, "last", previous) + "#results"), nil
}

// A pageError words an error for the playground.
type pageError struct{ error }

func (e pageError) Error() string { return inPageWords(e.error.Error()) }
func (e pageError) Unwrap() error { return e.error }

func (s site) start(r *http.Request, f *form, kind store.Kind) (store.Run, error) {
	if kind == store.Check && f.Draft == "" {
		return store.Run{}, errors.New("paste the text to check under “A draft of your own”")
	}
	isMissing := func(field field) bool {
		return field.Value == "" && (field.Default != "" || field.Needed && kind != store.Check)
	}
	if at := slices.IndexFunc(f.Fields, isMissing); at >= 0 {
		return store.Run{}, fmt.Errorf("fill in “%s”; nothing was run", f.Fields[at].Name)
	}
	job, err := f.job(kind)
	if err == nil { // The field of an earlier run's image or PDF holds only its digest.
		job.Input, err = s.Runner.Restore(r.Context(), job.Input)
	}
	if err != nil {
		return store.Run{}, err
	}
	key := ""
	if r.PostForm.Has("key") {
		sent, _ := json.Marshal([]any{"playground", r.PostFormValue("key"), f.Spec, kind, job.Input}) // It is plain data.
		key = string(sent)
	}
	if slices.Contains(s.Names(), f.Spec) {
		return s.Start(r.Context(), job, key)
	}
	job.ID = runner.IDFor(key) // No worker has a spec that was learned on a page.
	err = s.uploads.Run(func(ctx context.Context, rn *runner.Runner) (runner.Work, error) { return rn.Accept(ctx, job) })
	if errors.Is(err, store.ErrRunning) {
		err = nil
	}
	return store.Run{Result: hone.Result{ID: job.ID}}, err
}

package ui

import (
	"fmt"
	"net/http"

	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/train"
)

func (s site) specs(*http.Request) (view, error) {
	return view{"specs", "Specs", "/specs", s.Names()}, nil
}

func (s site) stats(r *http.Request) (view, error) {
	const newest = 5000
	report := page.Page{Title: r.PathValue("name"), Lead: "No run of it has ended yet."}
	summaries, err := s.Runner.Stats(r.Context(), store.Filter{Spec: report.Title, Limit: newest})
	if len(summaries) > 0 {
		report = page.OfRuns(summaries[0])
	} else if err == nil {
		_, err = s.Get(report.Title)
	}
	return view{"report", report.Title, "/specs", report}, err
}

func (s site) trainings(*http.Request) (view, error) {
	return view{"trainings", "Trainings", "/trainings", train.Saved(s.home)}, nil
}

func (s site) training(r *http.Request) (view, error) {
	result, ok := train.Saved(s.home)[r.PathValue("id")]
	if !ok {
		return view{}, fmt.Errorf("%w of `hone train` is kept here", store.ErrNotFound)
	}
	return view{"report", result.Name, "/trainings", result.Page()}, nil
}

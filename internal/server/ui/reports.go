package ui

import (
	"fmt"
	"net/http"

	"github.com/hone/hone/internal/measure/stats"
	"github.com/hone/hone/internal/report"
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
		report = statsPage(summaries[0])
	} else if err == nil {
		_, err = s.Get(report.Title)
	}
	return view{"report", report.Title, "/specs", report}, err
}

func statsPage(s stats.Summary) page.Page {
	bar := func(label string, n, of int) page.Bar {
		return page.Bar{Label: label, Text: fmt.Sprintf("%d of %d", n, of), Share: float64(n) / float64(of)}
	}
	ends, rounds, criteria := page.Section{Title: "Why runs stopped", Notes: s.Warnings}, page.Section{Title: "Rounds per run"}, page.Section{Title: "Drafts that failed each criterion"}
	for _, stop := range s.CommonEndings() {
		ends.Bars = append(ends.Bars, bar(stop, s.Endings[stop], s.Runs))
	}
	for n, runs := range s.Rounds {
		if runs > 0 {
			rounds.Bars = append(rounds.Bars, bar(report.Count(n, "round"), runs, s.Runs))
		}
	}
	for _, c := range s.Criteria {
		criteria.Bars = append(criteria.Bars, bar(c.ID, c.Failed, c.Drafts))
	}
	for _, trade := range s.Trades {
		criteria.Notes = append(criteria.Notes, trade.String())
	}
	return page.Page{Title: s.Spec, Lead: s.Headline(), Sections: []page.Section{ends, rounds, criteria}}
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

package ui

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/store"
)

// A night is one job of `hone code`: a task, or a checklist. It is known by any of its runs.
type night struct {
	ID, Repository string
	Created        time.Time
	Badge          badge
	Report         page.Page
	Tasks          []coding.TaskRun
}

func (s site) nightOf(r *http.Request, run store.Run) (night, error) {
	job, err := coding.Report(r.Context(), s.store, run)
	if err != nil {
		return night{}, err
	}
	n := night{ID: run.ID, Repository: run.Spec, Created: run.Created.In(zoneOf(r)), Report: job.Page(), Tasks: job.Runs(), Badge: badge{"Done", "pass"}}
	if job.IsRunning() {
		n.Badge = badge{"Running", "busy"}
	} else if job.NeedsAPerson() {
		n.Badge = badge{"Needs you", "warn"}
	}
	if at := slices.IndexFunc(n.Report.Sections, func(s page.Section) bool { return s.Title == coding.ToDecide }); at > 0 {
		slices.Reverse(n.Report.Sections[:at+1])
	}
	return n, nil
}

func (s site) nights(r *http.Request) (view, error) {
	const mostRuns, mostNights = 500, 30
	runs, err := store.Collect(s.store.List(r.Context(), store.Filter{Kinds: []store.Kind{store.Code}, Limit: mostRuns}))
	var nights []night
	seen := map[string]bool{}
	for _, run := range runs {
		if seen[run.ID] || len(nights) == mostNights {
			continue
		}
		n, err := s.nightOf(r, run)
		if errors.Is(err, coding.ErrNoJob) {
			continue
		} else if err != nil {
			return view{}, err
		}
		for _, task := range n.Tasks {
			seen[task.ID] = true
		}
		nights = append(nights, n)
	}
	return view{Template: "nights", Title: "Coding", Section: "/coding", Refresh: idly, Data: nights}, err
}

func (s site) night(r *http.Request) (view, error) {
	run, err := s.store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	n, err := s.nightOf(r, run)
	return view{Template: "night", Title: n.Report.Title, Section: "/coding", Refresh: idly, Data: n}, err
}

package ui

import (
	"net/http"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
)

var stops = []hone.Stop{
	hone.StopPassed, hone.StopReview, hone.StopConflict, hone.StopOscillating, hone.StopStalled, hone.StopBudget,
	hone.StopMaxRounds, hone.StopJudgeError, hone.StopWriterError, hone.StopBlocked, hone.StopInterrupted,
}

func (s site) runs(r *http.Request) (view, error) {
	const perPage = 50
	f := store.Filter{
		Spec: r.FormValue("spec"), Stop: hone.Stop(r.FormValue("stop")), After: r.FormValue("after"),
		Limit: perPage + 1,
	}
	var runs []store.Run
	for run, err := range s.Runner.Store.List(r.Context(), f) {
		if err != nil {
			return view{}, err
		}
		runs = append(runs, run)
	}
	older := ""
	if len(runs) > perPage {
		runs, older = runs[:perPage], runs[perPage-1].ID
	}
	return view{
		"runs", "Runs", "/",
		map[string]any{"Runs": runs, "Filter": f, "Specs": s.Names(), "Stops": stops, "Older": older},
	}, nil
}

package ui

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A queue is the verdicts of a spec's judge that have no label, the newest run first.
type queue struct {
	Spec string
	// Criterion and Judged, if set, keep only those verdicts.
	Criterion string
	Judged    hone.Outcome
}

func queueOf(r *http.Request) queue {
	return queue{r.FormValue("spec"), r.FormValue("criterion"), hone.Outcome(r.FormValue("judged"))}
}

func (q queue) address(more ...string) string {
	return address("/review", append(more, "spec", q.Spec, "criterion", q.Criterion, "judged", string(q.Judged))...)
}

// nextInQueue returns the first verdict after last that has no answer, or the zero place.
func (s site) nextInQueue(
	ctx context.Context, q queue, sp *spec.Spec, last place, answers map[place]store.Label,
) (place, error) {
	judged := judgedCriteria(sp)
	if q.Criterion != "" {
		judged = []string{q.Criterion}
	}
	search := store.Search{Tags: []string{tagSpec + q.Spec}, Limit: 5}
	for _, id := range judged {
		if q.Judged == hone.Fail {
			search.AnyTag = append(search.AnyTag, tagFailed+id)
		} else {
			search.AnyTag = append(search.AnyTag, tagAsked+id)
		}
	}
	var runs []store.Run
	if run, err := s.store.Get(ctx, last.Run); err == nil {
		runs = append(runs, run)
	} else if !errors.Is(err, store.ErrNotFound) {
		return place{}, err
	}
	for len(judged) > 0 {
		for _, run := range runs {
			reworded, err := runner.Reworded(ctx, s.store, sp, run)
			if err != nil {
				return place{}, err
			}
			places := q.placesIn(run, judged)
			for _, at := range places[slices.Index(places, last)+1:] {
				if _, isAnswered := answers[at]; !isAnswered && !slices.Contains(reworded, at.Criterion) {
					return at, nil
				}
			}
			search.After = run.ID
		}
		var err error
		if runs, _, err = s.store.Search(ctx, search); err != nil || runs == nil {
			return place{}, err
		}
		search.Limit = min(4*search.Limit, 80)
	}
	return place{}, nil
}

// placesIn returns a run's verdicts that belong in the queue. It asks about a repeated draft only once.
func (q queue) placesIn(run store.Run, judged []string) (places []place) {
	if !isReviewable(run) {
		return nil
	}
	seen := map[[2]string]bool{}
	for _, round := range run.Rounds {
		for _, v := range round.Criteria {
			key := [2]string{round.Output, v.ID}
			if isDecided(v) && slices.Contains(judged, v.ID) && (q.Judged == "" || q.Judged == v.Outcome) && !seen[key] {
				seen[key], places = true, append(places, place{run.ID, round.N, v.ID})
			}
		}
	}
	return places
}

// isReviewable reports whether a run's drafts say anything new about the spec's judge.
func isReviewable(run store.Run) bool {
	job := runner.JobOf(run)
	isLabelled := run.Kind == store.Check && job.Vars["label"]+job.Vars["labels"] != "" // An earlier release's `hone calibrate` made it.
	return run.Stop != "" && run.Kind != store.Trial && !job.IsLabelled && !isLabelled && (job.Edit == nil || job.Edit.Rubric == "")
}

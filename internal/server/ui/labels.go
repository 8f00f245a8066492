package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
)

// A place is one verdict of one run.
type place struct {
	Run       string
	Round     int
	Criterion string
}

func (p place) String() string { return fmt.Sprintf("%s/%d/%s", p.Run, p.Round, p.Criterion) }

func placeOf(text string) place {
	run, rest, _ := strings.Cut(text, "/")
	round, criterion, _ := strings.Cut(rest, "/")
	n, _ := strconv.Atoi(round)
	return place{run, n, criterion}
}

var errNoVerdict = errors.New("the run has no such verdict; load its page again")

// mark takes a verdict as right or wrong, from a run's page.
func (s site) mark(r *http.Request) (view, error) {
	n, _ := strconv.Atoi(r.FormValue("round"))
	at := place{r.PathValue("id"), n, r.FormValue("criterion")}
	anchor, err := s.setLabel(r, at, func(judged hone.Outcome) hone.Outcome {
		switch mark := r.FormValue("mark"); {
		case mark == "right":
			return judged
		case mark != "wrong": // The mark is taken back.
			return ""
		case judged == hone.Pass:
			return hone.Fail
		}
		return hone.Pass
	})
	return redirect("/runs/" + at.Run + "#" + anchor), err
}

// setLabel saves what a verdict should have been, with the form's reason, and returns its anchor.
func (s site) setLabel(r *http.Request, at place, shouldBe func(judged hone.Outcome) hone.Outcome) (string, error) {
	const mostReasonLength = 300
	v, err := s.runView(r, at.Run)
	if err != nil {
		return "", err
	}
	shown := v.verdictAt(at)
	switch {
	case shown == nil:
		return "", errNoVerdict
	case !shown.CanBeMarked:
		return "", errors.New("only the judge's verdicts on a spec's own criteria can be marked; if a check is wrong, change it in the spec")
	}
	return shown.Anchor, s.store.SetLabel(store.Label{
		Run: at.Run, Round: at.Round, Criterion: at.Criterion, Outcome: shouldBe(shown.Outcome), Judged: shown.Outcome,
		Why: report.Clip(typed(r, "why"), mostReasonLength+1),
	})
}

func (v *runView) verdictAt(at place) *verdictView {
	if at.Round >= 1 && at.Round <= len(v.Drafts) {
		for _, shown := range v.Drafts[at.Round-1].Verdicts {
			if shown.ID == at.Criterion {
				return &shown
			}
		}
	}
	return nil
}

// label saves an answer and goes on to the next question. With no answer it takes one back.
func (s site) label(r *http.Request) (view, error) {
	at, answer := placeOf(r.FormValue("place")), hone.Outcome(r.FormValue("answer"))
	next := queueOf(r).address("last", at.String())
	switch answer {
	case "":
		next = queueOf(r).address("at", at.String())
	case hone.Pass, hone.Fail:
	default:
		return view{}, errors.New("the answer must be pass or fail")
	}
	_, err := s.setLabel(r, at, func(hone.Outcome) hone.Outcome { return answer })
	return redirect(next), err
}

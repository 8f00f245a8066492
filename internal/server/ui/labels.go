package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/hone/hone"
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
	s.changing.Lock()
	defer s.changing.Unlock()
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
	// The form says which mark its reader saw. Another person's, given since, is not overwritten.
	label := store.Label{Run: at.Run, Round: at.Round, Criterion: at.Criterion, Outcome: shouldBe(shown.Outcome), Judged: shown.Outcome}
	label.Why = fmt.Sprintf("%.300s", typed(r, "why"))
	if r.Form.Has("seen") && r.FormValue("seen") != shown.Mark && shown.Mark != "" {
		if label.Outcome == "" || (label.Outcome == shown.Outcome) != (shown.Mark == "right") {
			return shown.Anchor, errTaken
		} else if !strings.Contains(label.Why, shown.Why) {
			label.Why = strings.TrimSuffix(shown.Why+" / "+label.Why, " / ")
		}
	}
	return shown.Anchor, s.store.SetLabel(label)
}

var errTaken = errors.New("someone else has just marked this verdict otherwise, and their mark stands; look at it, and mark it again to change it")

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
	if errors.Is(err, errTaken) {
		return redirect(queueOf(r).address("last", at.String(), "taken", "1")), nil
	}
	return redirect(next), err
}

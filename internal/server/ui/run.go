package ui

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

type runView struct {
	store.Run
	Summary string
	Vars    map[string]string
	Grid    []gridRow
	Drafts  []draftView
}

// A gridRow is one criterion, round by round.
type gridRow struct {
	ID string
	// Named is set for a criterion of the run's conflict.
	Named bool
	Cells []hone.Verdict
}

type draftView struct {
	hone.Round
	// Text has the judge's quotes marked, and Changes the difference from the round before.
	Text, Changes []piece
	Verdicts      []verdictView
}

type verdictView struct {
	hone.Verdict
	// Mark is "right", "wrong" or "", and Why the reason for it.
	Mark, Why string
}

// Decided reports whether there is a verdict to agree or disagree with.
func (v verdictView) Decided() bool { return v.Outcome == hone.Pass || v.Outcome == hone.Fail }

func (s site) run(r *http.Request) (view, error) {
	run, err := s.Runner.Store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	reasons := map[store.Label]string{}
	for l, err := range s.Runner.Store.Labels(r.Context(), run.Spec, run.ID) {
		if err != nil {
			return view{}, err
		}
		reasons[store.Label{Round: l.Round, Criterion: l.Criterion, Outcome: l.Outcome}] = l.Why
	}
	_, input := runner.RequestOf(run)
	v := runView{Run: run, Summary: report.Stop(run.Result), Vars: input.Vars, Grid: gridOf(run.Result)}
	for i, round := range run.Rounds {
		d := draftView{Round: round, Text: withQuotes(round.Output, round.Criteria)}
		if i > 0 {
			d.Changes = changes(run.Rounds[i-1].Output, round.Output)
		}
		for _, verdict := range round.Criteria {
			shown := verdictView{Verdict: verdict}
			for _, mark := range []string{"right", "wrong"} {
				label := store.Label{Round: round.N, Criterion: verdict.ID, Outcome: labelFor(verdict, mark)}
				if why, marked := reasons[label]; marked {
					shown.Mark, shown.Why = mark, why
				}
			}
			d.Verdicts = append(d.Verdicts, shown)
		}
		v.Drafts = append(v.Drafts, d)
	}
	return view{"run", "Run " + run.ID, "/", v}, nil
}

func gridOf(r hone.Result) []gridRow {
	var rows []gridRow
	for i, round := range r.Rounds {
		for _, v := range round.Criteria {
			at := slices.IndexFunc(rows, func(row gridRow) bool { return row.ID == v.ID })
			if at < 0 {
				unasked := slices.Repeat([]hone.Verdict{{Outcome: hone.Skipped}}, len(r.Rounds))
				at, rows = len(rows), append(rows, gridRow{v.ID, slices.Contains(r.Conflict, v.ID), unasked})
			}
			rows[at].Cells[i] = v
		}
	}
	return rows
}

// labelFor returns what a verdict should have been, or "" for no mark.
func labelFor(v hone.Verdict, mark string) hone.Outcome {
	opposite, decided := map[hone.Outcome]hone.Outcome{hone.Pass: hone.Fail, hone.Fail: hone.Pass}[v.Outcome]
	switch {
	case decided && mark == "right":
		return v.Outcome
	case decided && mark == "wrong":
		return opposite
	}
	return ""
}

const mostReasonLength = 300

func (s site) mark(r *http.Request) (string, error) {
	run, err := s.Runner.Store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return "", err
	}
	if n, _ := strconv.Atoi(r.FormValue("round")); n >= 1 && n <= len(run.Rounds) {
		for i, v := range run.Rounds[n-1].Criteria {
			if v.ID == r.FormValue("criterion") {
				label := store.Label{Run: run.ID, Round: n, Criterion: v.ID, Outcome: labelFor(v, r.FormValue("mark"))}
				label.Why = report.Clip(strings.TrimSpace(r.FormValue("why")), mostReasonLength)
				return fmt.Sprintf("/runs/%s#verdict-%d-%d", run.ID, n, i), s.Runner.Store.SetLabel(label)
			}
		}
	}
	return "", errors.New("the run has no such verdict; load its page again")
}

func (s site) cancel(r *http.Request) (string, error) {
	run, err := s.Cancel(r.Context(), r.PathValue("id"))
	return "/runs/" + run.ID, err
}

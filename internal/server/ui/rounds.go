package ui

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
)

// A gridRow is one criterion, round by round.
type gridRow struct {
	runner.Criterion
	Cells []hone.Verdict
}

func gridOf(v *runView) []gridRow {
	var rows []gridRow
	for i, round := range v.Rounds {
		for _, verdict := range round.Criteria {
			at := slices.IndexFunc(rows, func(row gridRow) bool { return row.ID == verdict.ID })
			if at < 0 {
				unasked := slices.Repeat([]hone.Verdict{{Outcome: hone.Skipped}}, len(v.Rounds))
				at, rows = len(rows), append(rows, gridRow{v.Outline.criterion(verdict.ID), unasked})
			}
			rows[at].Cells[i] = verdict
		}
	}
	return rows
}

// A change is the difference between two rounds.
type change struct {
	From, To      int
	Text          []piece
	IsSame        bool
	Fixed, Broken []string
}

// changeOf compares the rounds that the request names, or else the first with the best or the last.
func changeOf(r *http.Request, v *runView) *change {
	if len(v.Rounds) < 2 {
		return nil
	}
	round := func(field string, otherwise int) hone.Round {
		if n, _ := strconv.Atoi(r.FormValue(field)); n >= 1 && n <= len(v.Rounds) {
			return v.Rounds[n-1]
		}
		return v.Rounds[otherwise-1]
	}
	later := len(v.Rounds)
	if v.Answer != nil && v.Answer.N > 1 {
		later = v.Answer.N
	}
	a, b := round("a", 1), round("b", later)
	c := &change{From: a.N, To: b.N, Text: changes(a.Output, b.Output), IsSame: a.Output == b.Output}
	for _, row := range v.Grid {
		switch before, after := row.Cells[a.N-1].Outcome, row.Cells[b.N-1].Outcome; {
		case before == hone.Fail && after == hone.Pass:
			c.Fixed = append(c.Fixed, row.ID)
		case before == hone.Pass && after == hone.Fail:
			c.Broken = append(c.Broken, row.ID)
		}
	}
	return c
}

package ui

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

type runView struct {
	store.Run
	Input       runner.Input
	Outline     outline
	Badge       badge
	Explanation explanation
	// Case and Subject name it, and Origin says what it was made for.
	Case, Subject, Origin string
	// IsActive is set until it ends, and HasSpec if the playground can make it again.
	IsActive, HasSpec bool
	Batch             *link
	// Answer is the best of Drafts, or nil.
	Answer *draftView
	Drafts []draftView
	Grid   []gridRow
	Change *change
}

// A gridRow is one criterion, round by round.
type gridRow struct {
	runner.Criterion
	Cells []hone.Verdict
}

type draftView struct {
	hone.Round
	// Text has the passages marked that verdicts rest on.
	Text     []piece
	Faults   []string
	Verdicts []verdictView
	IsBest   bool
}

type verdictView struct {
	hone.Verdict
	Criterion runner.Criterion
	// Finding is what was found, and what to do about it.
	Finding string
	// Anchor is its id in the page, and Run and Round say which draft it is on.
	Anchor, Run string
	Round       int
	CanBeMarked bool
	// Mark is "right", "wrong" or "", and Why the reason for it.
	Mark, Why string
}

func (s site) run(r *http.Request) (view, error) {
	v, err := s.runView(r, r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	v.Grid = gridOf(v)
	v.Change = changeOf(r, v)
	if series := runner.JobOf(v.Run).Reuse.Series; series != "" {
		if a, err := s.store.Activity(r.Context(), series); err == nil {
			v.Batch = &link{activity.Of(a).Title, sections[a.Kind].Path + "/" + a.ID}
		}
	}
	title := cmp.Or(v.Case, clip(40, v.Subject), "Run "+v.ID)
	return view{Template: "run", Title: title, Section: "/", Spec: v.Spec, Refresh: refreshIf(v.IsActive), Data: v}, nil
}

func (s site) runView(r *http.Request, id string) (*runView, error) {
	ctx := r.Context()
	run, err := s.store.Get(ctx, id)
	if err == nil {
		err = s.addSpent(ctx, &run)
	}
	if err != nil {
		return nil, err
	}
	o, outlineErr := s.outlineOf(ctx, run)
	labels, labelsErr := collect(s.store.Labels(ctx, run.Spec, run.ID))
	if err := cmp.Or(outlineErr, labelsErr); err != nil {
		return nil, err
	}
	job := runner.JobOf(run)
	_, missing := s.Get(run.Spec)
	v := &runView{
		Run: run, Input: job.Input, Outline: o, Badge: badgeOf(run.State()), Explanation: explain(run, o),
		Origin: origin(job), IsActive: run.Running || run.Pending, HasSpec: missing == nil && run.Kind != store.Code,
	}
	v.Created = run.Created.In(zoneOf(r))
	v.Case, v.Subject = subject(job.Input)
	if v.Subject == "" {
		_, v.Subject = subject(runner.Input{Vars: o.Defaults, Draft: o.Task})
	}
	best := bestRound(run)
	for _, round := range run.Rounds {
		d := draftView{Round: round, IsBest: round.N == best && !v.IsActive}
		d.Text, d.Faults = markedUp(round.Output, round.Criteria, run.Kind == store.Code)
		for i, verdict := range round.Criteria {
			shown := v.verdictView(verdict, round.N, labels)
			shown.Anchor = fmt.Sprintf("verdict-%d-%d", round.N, i)
			d.Verdicts = append(d.Verdicts, shown)
		}
		if v.Drafts = append(v.Drafts, d); d.IsBest {
			v.Answer = answerOf(d, len(run.Rounds))
		}
	}
	return v, nil
}

// bestRound also has an answer for a run that was killed, and so chose none.
func bestRound(run store.Run) int {
	if run.BestRound > 0 || len(run.Rounds) == 0 {
		return run.BestRound
	}
	return slices.MaxFunc(run.Rounds, func(a, b hone.Round) int { return cmp.Compare(a.Score, b.Score) }).N
}

// answerOf puts the verdicts that need attention first. Where there are several rounds,
// the page has this draft twice, and so needs other anchors.
func answerOf(d draftView, rounds int) *draftView {
	order := []hone.Outcome{hone.Fail, hone.Error, hone.Skipped, hone.Pass}
	d.Verdicts = slices.SortedStableFunc(slices.Values(d.Verdicts), func(a, b verdictView) int {
		return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome)
	})
	for i := 0; rounds > 1 && i < len(d.Verdicts); i++ {
		d.Verdicts[i].Anchor = "answer-" + d.Verdicts[i].Anchor
	}
	return &d
}

func (v *runView) verdictView(verdict hone.Verdict, round int, labels []store.Label) verdictView {
	shown := verdictView{Verdict: verdict, Criterion: v.Outline.criterion(verdict.ID), Run: v.ID, Round: round}
	shown.CanBeMarked = canBeMarked(verdict, v.Outline, v.Input)
	isImpossible := slices.Contains(v.Outline.Waived, verdict.ID) ||
		v.Stop == hone.StopConflict && slices.Contains(v.Conflict, verdict.ID)
	switch {
	case verdict.Outcome == hone.Skipped && verdict.Reason == "":
		verdict.Reason = "not asked"
	case verdict.Outcome == hone.Fail && isImpossible:
		verdict.Fix = "no draft can meet this together with the rest of the rubric"
	case shown.Criterion.Text != "" && strings.HasSuffix(verdict.Fix, shown.Criterion.Text): // It stands just above.
		verdict.Fix = ""
	}
	shown.Finding = report.Verdict(verdict)
	for _, l := range labels {
		if l.Round == round && l.Criterion == verdict.ID {
			if shown.Mark, shown.Why = "wrong", l.Why; l.Outcome == verdict.Outcome {
				shown.Mark = "right"
			}
		}
	}
	return shown
}

// canBeMarked reports whether a verdict is the judge's, on a criterion as the spec has it.
func canBeMarked(v hone.Verdict, o outline, in runner.Input) bool {
	return isDecided(v) && o.criterion(v.ID).Judged && (in.Edit == nil || in.Edit.Rubric == "")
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

var errNoVerdict = errors.New("the run has no such verdict; load its page again")

func (s site) mark(r *http.Request) (view, error) {
	n, _ := strconv.Atoi(r.FormValue("round"))
	at := place{r.PathValue("id"), n, r.FormValue("criterion")}
	anchor, err := s.setLabel(r, at, func(judged hone.Outcome) hone.Outcome {
		opposite := map[hone.Outcome]hone.Outcome{hone.Pass: hone.Fail, hone.Fail: hone.Pass}[judged]
		return map[string]hone.Outcome{"right": judged, "wrong": opposite}[r.FormValue("mark")]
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

func (s site) cancel(r *http.Request) (view, error) {
	run, err := s.Cancel(r.Context(), r.PathValue("id"))
	return redirect("/runs/" + run.ID), err
}

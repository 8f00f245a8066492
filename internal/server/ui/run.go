package ui

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding"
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
	// Night is the job that a coding run is part of.
	Night *night
}

type draftView struct {
	hone.Round
	// Text has the passages marked that verdicts rest on.
	Text []piece
	// Blamed names the criteria that the marked passages fail.
	Blamed   []string
	Verdicts []verdictView
	IsBest   bool
	IsDiff   bool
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
		if a, err := s.record(r, series); err == nil {
			v.Batch = &link{a.Title, sections[a.Kind].Path + "/" + a.ID}
		}
	}
	if v.Kind == store.Code {
		if n, err := s.nightOf(r, v.Run); err == nil {
			v.Night = &n
		} else if !errors.Is(err, coding.ErrNoJob) { // An earlier release's run has none.
			return view{}, err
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
	labels, labelsErr := store.Collect(s.store.Labels(ctx, run.Spec, run.ID))
	if err := cmp.Or(outlineErr, labelsErr); err != nil {
		return nil, err
	}
	job := runner.JobOf(run)
	_, missing := s.Get(run.Spec)
	v := &runView{
		Run: run, Input: job.Input, Outline: o, Badge: badgeOf(run.State()), Explanation: explain(run, o),
		Origin: origin(job), IsActive: run.Running || run.Pending,
	}
	v.HasSpec = missing == nil && run.Kind != store.Code && run.Kind != store.Edit && run.Kind != store.Passage
	if v.Explanation.Command != "" && s.canGoOn(run) {
		v.Explanation = v.Explanation.withButton(run)
	}
	v.Created = run.Created.In(zoneOf(r))
	v.Case, v.Subject = subject(job.Input)
	if v.Subject == "" {
		_, v.Subject = subject(runner.Input{Vars: o.Defaults, Draft: o.Task})
	}
	best := bestRound(run)
	for _, round := range run.Rounds {
		d := draftView{Round: round, IsBest: round.N == best && !v.IsActive}
		if d.IsDiff = run.Kind == store.Code; !d.IsDiff {
			d.Text, d.Blamed = markedUp(round.Output, round.Criteria)
		}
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
	shown.Finding = report.Summary(verdict)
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

func (s site) cancel(r *http.Request) (view, error) {
	run, err := s.Cancel(r.Context(), r.PathValue("id"))
	return redirect("/runs/" + run.ID), err
}

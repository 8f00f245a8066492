package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/spec"
)

// A Preference counts the cases by the answer that the judge chose in both orders.
type Preference struct {
	A    int `json:"a"`
	B    int `json:"b"`
	Ties int `json:"ties"`
	// Splits counts the ties in which it chose the same place in both orders.
	Splits int `json:"splits,omitempty"`
	// Unscored counts those for which it gave no usable choice, and Error says why for the first.
	Unscored int    `json:"unscored,omitempty"`
	Error    string `json:"error,omitempty"`
	// Choices has the cases that were no tie.
	Choices []Choice `json:"choices,omitempty"`

	pairs, worstCase stats.Pairs
}

// A Choice is the better answer of a case, "a" or "b". In its Reason, the first answer is A's.
type Choice struct {
	Case   string `json:"case"`
	Better string `json:"better"`
	Reason string `json:"reason,omitempty"`
	A      string `json:"a"`
	B      string `json:"b"`
}

// A choice is the judge's of one case, with A's answer as the first.
type choice struct {
	judge.Preference
	err error
}

// A Chooser has a judge choose between the answers of two sides.
type Chooser struct {
	// Batch is that of a side which was run here. Its spec gives the task.
	Batch  batch.Batch
	Side   *Side
	Models *spec.Models
	Judge  judge.Comparer
}

// Run asks about each case that both sides have scored.
func (c Chooser) Run(ctx context.Context, a, b *Side, gate Gate, progress func(done, total int)) error {
	ctx, release := hone.WithLedger(ctx, c.Batch.Ledger)
	defer release()
	pairs, _, _ := match(a, b)
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return !p.a.scored || !p.b.scored })
	ask := func(ctx context.Context, p pair) (chosen choice, err error) {
		own := p.a
		if c.Side == b {
			own = p.b
		}
		err = c.Batch.Series.Do(ctx, "preference "+own.name, func(ctx context.Context) error {
			var s hone.Submission
			if s, chosen.err = c.background(ctx, own); chosen.err == nil {
				chosen.Preference, chosen.err = judge.Prefer(ctx, c.Judge, s, gate.of(p.a).text, gate.of(p.b).text)
			}
			return context.Cause(ctx)
		})
		return chosen, err
	}
	var watch batch.Watch
	done := 0
	return pool.Run(ctx, c.Batch.Jobs, pool.Slice(pairs), ask, func(chosen choice) error {
		pairs[done].b.choice = chosen
		done++
		progress(done, len(pairs))
		row := batch.Row{Result: hone.Result{Stop: hone.StopPassed}}
		if chosen.err != nil && !errors.Is(chosen.err, judge.ErrUnusable) && !errors.Is(chosen.err, hone.ErrBudget) {
			row.Stop, row.Cause, row.Error = hone.StopJudgeError, hone.CauseJudge, chosen.err.Error()
		}
		return watch.Add(row)
	})
}

func (c Chooser) background(ctx context.Context, o *outcome) (hone.Submission, error) {
	in := runner.Input{Vars: o.asked.Vars, Rubric: o.asked.Rubric}.Under(c.Batch.Vars).Conversing(c.Batch.Recipe.Spec)
	if c.Batch.Recipe.Spec.Code() != nil {
		task, err := coding.CaseOf(in.Vars)
		return hone.Submission{Task: task.Problem}, err
	}
	loop, err := runner.Job{Kind: store.Check, Recipe: c.Batch.Recipe, Input: in}.Loop(ctx, c.Models)
	if err != nil {
		return hone.Submission{}, err
	}
	return judge.Background(loop), nil
}

func newPreference(scored []pair, gate Gate) *Preference {
	r := &Preference{}
	var tally, worstCase stats.Tally
	for _, p := range scored {
		c := p.b.choice
		if c.err != nil {
			r.Unscored, r.Error = r.Unscored+1, cmp.Or(r.Error, c.err.Error())
			worstCase.Add(p.group, true, false)
			continue
		}
		if c.Split {
			r.Splits++
		}
		tally.Add(p.group, c.Better == judge.First, c.Better == judge.Second)
		worstCase.Add(p.group, c.Better == judge.First, c.Better == judge.Second)
		if side := map[judge.Choice]string{judge.First: "a", judge.Second: "b"}[c.Better]; side != "" {
			r.Choices = append(r.Choices, Choice{p.b.name, side, c.Reason, gate.of(p.a).text, gate.of(p.b).text})
		}
	}
	r.pairs, r.worstCase = tally.Pairs(), worstCase.Pairs()
	r.A, r.B, r.Ties = r.pairs.OnlyA, r.pairs.OnlyB, r.pairs.Neither
	return r
}

// amend adds the preference to a decision on the pass rates. It can fail B, but never pass it.
func (p *Preference) amend(d Decision, gate Gate) Decision {
	figures := fmt.Sprintf("B's answer in %s and A's in %d, with %s", report.Count(p.B, "case"), p.A, report.Count(p.Ties, "tie"))
	switch {
	case d.Passed && 2*p.Splits > p.A+p.B+p.Ties && !p.pairs.Worse():
		return Decision{Verdict: Incomplete, Conclusion: fmt.Sprintf("There is no verdict, since in %d of %s the judge's choice changed "+
			"with the order. Use a stronger judge, or leave out --prefer.", p.Splits, report.Count(p.A+p.B+p.Ties, "case"))}
	case p.pairs.Worse():
		return Decision{Verdict: Worse, Conclusion: "B's answers are worse: the judge preferred " + figures + ". By the rubric: " + d.Conclusion}
	case d.Passed && p.worstCase.Worse():
		return Decision{Verdict: Incomplete, Conclusion: fmt.Sprintf("There is no verdict, since the judge made no choice in %s, "+
			"which might show that B is worse; of the rest, it preferred %s.", report.Count(p.Unscored, "case"), figures)}
	case d.Passed && gate.MaxDrop == nil && groupsHideALoss(p.pairs):
		return Decision{Verdict: Incomplete, Conclusion: "There is no verdict, since the groups are too few to show " +
			"whether B's answers are worse: the judge preferred " + figures + "."}
	case p.pairs.Better():
		figures += ", which is beyond chance"
	}
	d.Conclusion += " The judge preferred " + figures + "."
	return d
}

// section is blank for a nil preference.
func (p *Preference) section() (s page.Section) {
	const mostShown, width = 10, 300
	if p == nil {
		return s
	}
	if s.Title, s.Prose = "Where the judge preferred A", true; p.Error != "" {
		s.Notes = []string{fmt.Sprintf("It made no choice in %s. The first: %s", report.Count(p.Unscored, "case"), report.Clip(p.Error, width))}
	}
	for _, c := range p.Choices {
		if c.Better == "a" && len(s.Table) < mostShown {
			s.Table = append(s.Table, []string{c.Case, report.Clip(c.A, width), report.Clip(c.B, width), report.Clip(c.Reason, width)})
		}
	}
	if s.Table != nil {
		s.Table = slices.Insert(s.Table, 0, []string{"Case", "A, the first answer", "B, the second", "Why"})
	}
	return s
}

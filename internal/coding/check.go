package coding

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/coding/workspace"
)

// check is the criterion `tests`: the attempt meets each goal, and the commands of the items
// that are done still pass.
func (t *task) check(ctx context.Context, diff string) (verdict hone.Verdict, err error) {
	a := t.attempts[diff]
	a.tests = nil
	defer func() { t.attempts[diff] = a }()
	changesCode := slices.ContainsFunc(workspace.Changed(diff), func(name string) bool { return !isDocumentation(name) })
	for i, g := range t.goals {
		if g.demand == testrun.NoneBreaks && !g.base.Known && changesCode && t.item.Test == "" {
			g.demand = testrun.AllPass // An exit status cannot show that nothing broke.
		}
		v, report, err := t.verify(ctx, g, a.Tree)
		if a.tests = append(a.tests, report); err != nil || v.Outcome != hone.Pass {
			if len(t.goals) > 1 {
				v.Reason = fmt.Sprintf("under `%s`, %s", g.command, v.Reason)
				v.Nearness = (float64(i) + v.Nearness) / float64(len(t.goals))
			}
			return v, err
		}
		if i == 0 {
			verdict = v
		}
	}
	ran := []string{"", t.Test, t.item.Test}
	for _, place := range t.checklist.list.Open() {
		earlier := t.checklist.list.Items[place]
		if slices.Contains(ran, earlier.Test) || !t.checklist.isDone(place) {
			continue
		}
		ran = append(ran, earlier.Test)
		report, err := t.test(ctx, earlier.Test, a.Tree)
		if ctx.Err() != nil || err != nil && report.Exit == 0 {
			return hone.Verdict{}, err
		}
		if !report.Green() {
			reason := fmt.Sprintf("it breaks the finished task %q: under `%s`, %s", earlier.Title(), earlier.Test, report)
			return hone.Verdict{Outcome: hone.Fail, Reason: reason, Fix: report.Output, Nearness: 0.9}, nil
		}
	}
	return verdict, nil
}

// describe says what an attempt changed, and what the tests made of it.
func (t *task) describe(diff string, passed bool) outcome {
	a := t.attempts[diff]
	o := outcome{Said: a.said, Files: workspace.Changed(diff), Undone: t.undone, Unproven: passed}
	for i, now := range a.tests {
		base := t.goals[i].base
		names, count := now.Gained(base)
		if count > o.Gained {
			o.Gained, o.GainedNames = count, names[:min(len(names), 50)]
		}
		o.Tests, o.Unproven = now.String(), o.Unproven && count == 0 && (base.Green() || !now.Green())
	}
	return o
}

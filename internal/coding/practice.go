package coding

import (
	"cmp"
	"context"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// An Attempt is an answer to a task, from its first state.
type Attempt struct {
	// Reply is a chat model's own words, if they are known. Patch is what it changed, if anything.
	Reply, Patch string
	// Mistake names the way in which it failed, and Why is what the writer was told. Both are "" if it passed.
	Mistake, Why string

	cutOff bool
	// wanted and asked are what the model had asked to see.
	wanted []string
	asked  string
}

// A Practice is what learning needs of a run, beside its result.
type Practice struct {
	// Request is the one that First answered, if a chat model did.
	Request llm.Request
	First   Attempt
	// Writing is the part of the run's usage that was the writer's.
	Writing llm.Usage
}

// Practise lays out the task in a job's variables, and has run make the job there.
func (b *Bench) Practise(
	ctx context.Context, rn *runner.Runner, job runner.Job, run func(runner.Job) (hone.Result, error),
) (hone.Result, Practice, error) {
	job, t, err := b.ready(ctx, rn, job)
	if err != nil {
		return hone.Result{}, Practice{}, err
	}
	defer t.stage.Close()
	result, err := run(job)
	p, o := Practice{Request: t.opening.request, Writing: t.writing}, t.opening
	if err != nil || len(result.Rounds) == 0 {
		return result, p, err
	}
	round := result.Rounds[0]
	p.First = Attempt{Reply: o.reply, cutOff: o.cutOff, wanted: o.wanted, asked: o.asked}
	if tree := t.attempts[round.Output].Tree; tree != "" {
		p.First.Patch, err = t.Patch(ctx, t.start, tree)
	}
	if !result.Passed || result.BestRound != 1 {
		p.First.Mistake, p.First.Why = t.mistake(round), cmp.Or(o.refusal, store.WhyFailed(round))
	}
	return result, p, err
}

// mistake names, by its form, the way in which a first round failed.
func (t *task) mistake(round hone.Round) string {
	a := t.attempts[round.Output]
	failed := slices.IndexFunc(round.Criteria, func(v hone.Verdict) bool { return v.Outcome == hone.Fail })
	switch {
	case t.opening.cutOff:
		return "the reply was cut off"
	case t.opening.refusal != "":
		return "the reply could not be applied"
	case a.Tree == "":
		return "it changed nothing"
	case failed < 0:
		return "it got no verdict"
	case round.Criteria[failed].ID != "tests" || a.proofs == nil:
		return "it failed `" + round.Criteria[failed].ID + "`"
	}
	switch now := a.proofs[0].all; {
	case now.Stopped():
		return "the tests ran out of time or memory"
	case len(now.Broken) > len(t.goals[0].base.Broken) || !now.Known && t.goals[0].base.Known:
		return "the code did not build or load"
	case len(t.stage.FailToPass) > 0 && len(now.Lacks(t.stage.FailToPass)) == 0 && now.Passed >= t.stage.model.Passed:
		return "it broke other tests"
	case t.stage.Solution == "":
		return "the tests still failed"
	case isNear(round.Output, t.stage.Solution):
		return "a wrong change in the right place"
	}
	return "a change in the wrong place"
}

// isNear reports whether two diffs of the same files change lines that are at most one apart.
func isNear(diff, other string) bool {
	lines := map[string][]int{}
	for _, c := range workspace.Changes(other) {
		lines[c.Path] = c.OldLines
	}
	return slices.ContainsFunc(workspace.Changes(diff), func(c workspace.Change) bool {
		return slices.ContainsFunc(c.OldLines, func(n int) bool {
			at, _ := slices.BinarySearch(lines[c.Path], n-1)
			return at < len(lines[c.Path]) && lines[c.Path][at] <= n+1
		})
	})
}

package coding

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/llm"
)

// A Result is that of the first task that got stuck, or else of the last one,
// with the diff and the usage of them all.
type Result struct {
	hone.Result
	// Tasks is set for a checklist.
	Tasks []TaskResult `json:"tasks,omitempty"`
}

// A TaskResult is how one item of a checklist went.
type TaskResult struct {
	Task string `json:"task"`
	hone.Result
}

// Run works through the job's tasks in the repository that holds dir. Each
// one that passes is a commit on the branch, and so is a lone task that fails.
func Run(ctx context.Context, s *runner.Runner, dir string, job Job, o Options) (Result, error) {
	repo, err := workspace.Find(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	job.Branch = cmp.Or(job.Branch, "hone/"+strings.ToLower(rand.Text()[:8]))
	head, headErr := repo.Head(ctx)
	start, tipErr := repo.Tip(ctx, job.Branch)
	if err := cmp.Or(headErr, tipErr); err != nil {
		return Result{}, err
	}
	list := len(job.Tasks) > 1
	start = cmp.Or(start, head)
	done, err := repo.Log(ctx, head, start)
	if err != nil {
		return Result{}, err
	}
	job.Tasks = slices.DeleteFunc(slices.Clone(job.Tasks), func(task string) bool { return strings.Contains(done, doneTrailer(task)) })
	if len(job.Tasks) == 0 {
		return Result{}, fmt.Errorf("%s already has all of this done; there is nothing to do", job.Branch)
	}
	if repo.Dirty(ctx) {
		o.Note("Changes that you have not committed are not in the copy.")
	}
	origin, err := repo.ForkPoint(ctx, head, start)
	if err != nil {
		return Result{}, err
	}
	p, err := Open(ctx, repo, origin, start, o)
	if err != nil {
		return Result{}, err
	}
	defer p.Close()
	w := walk{Project: p, runner: s, job: job, tip: start, list: list}
	err = w.all(ctx)
	result, diffErr := w.result(context.WithoutCancel(ctx), start)
	return result, cmp.Or(err, diffErr)
}

// doneTrailer marks the commit of a task that passed.
func doneTrailer(task string) string {
	return fmt.Sprintf("Hone-Done: %.6x", sha256.Sum256([]byte(task)))
}

// A walk is the progress through a job's tasks.
type walk struct {
	*Project
	runner  *runner.Runner
	job     Job
	list    bool
	tip     string
	results []TaskResult
}

func (w *walk) all(ctx context.Context) error {
	var base baseline
	for i, text := range w.job.Tasks {
		if w.list {
			w.Note("Task %d of %d: %s", i+1, len(w.job.Tasks), report.Clip(text, 100))
		}
		if base.commit != w.tip {
			var err error
			if base, err = w.baseline(ctx, w.tip); err != nil {
				return err
			}
			w.Note("Before any change, %s.", base)
			if !base.Known {
				w.Note("hone cannot tell from its output which tests ran, so only its exit status counts.")
			}
		}
		base.partial = i < len(w.job.Tasks)-1 && !base.Green()
		result, err := w.one(ctx, text, base)
		if err != nil {
			return err
		}
		if w.list && !result.Passed {
			w.Note("Task %d is stuck: %s.", i+1, report.Stop(result))
		}
		if !result.Passed && (!w.job.SkipStuck || !runner.Settled(result)) {
			break
		}
	}
	return nil
}

func (w *walk) one(ctx context.Context, text string, base baseline) (hone.Result, error) {
	result, tree, failure := w.do(ctx, w.runner, w.job, text, base, func(r hone.Result) string {
		switch {
		case r.Output == "":
			return ""
		case w.list && !r.Passed: // later tasks do not build on it
			return fmt.Sprintf("%s-stuck-%.6s", w.job.Branch, r.ID)
		}
		return w.job.Branch
	})
	if result.Stop != "" {
		w.results = append(w.results, TaskResult{text, result})
	}
	if result.Branch == "" {
		return result, failure
	}
	ctx = context.WithoutCancel(ctx) // the best attempt is kept after Ctrl-C too
	subject, _, _ := strings.Cut(text, "\n")
	trailer := doneTrailer(text)
	if !result.Passed {
		trailer = "Hone-Stop: " + string(result.Stop)
	}
	commit, err := w.Commit(ctx, tree, w.tip,
		fmt.Sprintf("%s\n\n%s\nHone-Run: %s\n", report.Clip(subject, 72), trailer, result.ID))
	if err == nil {
		err = w.SetBranch(ctx, result.Branch, commit)
	}
	if err == nil && result.Branch == w.job.Branch {
		w.tip = commit
	}
	return result, cmp.Or(failure, err)
}

func (w *walk) result(ctx context.Context, start string) (all Result, err error) {
	if len(w.results) == 0 {
		return all, nil
	}
	all.Result = w.results[len(w.results)-1].Result
	if !w.list {
		return all, nil
	}
	if stuck := slices.IndexFunc(w.results, func(r TaskResult) bool { return !r.Passed }); stuck >= 0 && runner.Settled(all.Result) {
		all.Result = w.results[stuck].Result
	}
	if all.Passed && len(w.results) < len(w.job.Tasks) {
		all.Passed, all.Stop = false, hone.StopInterrupted
	}
	all.Tasks, all.Usage, all.Branch = w.results, llm.Usage{}, ""
	for _, r := range w.results {
		all.Usage = all.Usage.Add(r.Usage)
	}
	if w.tip != start {
		all.Branch = w.job.Branch
	}
	all.Output, err = w.Diff(ctx, start, w.tip)
	return all, err
}

package coding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/agent"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// JobFor returns the settings of a coding spec, but for its use of memory.
func JobFor(code spec.Code) Job {
	return Job{
		Options: Options{
			Test: code.Test, Setup: code.Setup, TestTimeout: code.TestTimeout,
			Protect: code.Protect, Allow: code.Allow, Expose: code.Expose, NoSandbox: code.NoSandbox,
		},
		Agent: AgentChoice{
			Preset: code.Agent, Command: code.AgentCommand, Args: code.AgentArgs, Timeout: code.AgentTimeout,
			Env: code.AgentEnv, Writes: code.AgentWrites,
		},
		ContextTokens: code.ContextTokens, Unjudged: code.Unjudged,
	}
}

// TakeFrom gives the job each of a coding spec's settings that it has not been given itself.
func (job *Job) TakeFrom(other Job) {
	job.Test, job.Setup, job.TestTimeout = cmp.Or(job.Test, other.Test), cmp.Or(job.Setup, other.Setup), cmp.Or(job.TestTimeout, other.TestTimeout)
	job.Protect, job.Allow = slices.Concat(other.Protect, job.Protect), slices.Concat(other.Allow, job.Allow)
	job.Expose, job.NoSandbox = slices.Concat(other.Expose, job.Expose), job.NoSandbox || other.NoSandbox
	job.ContextTokens, job.Unjudged = cmp.Or(job.ContextTokens, other.ContextTokens), other.Unjudged
	a := &job.Agent
	if !a.IsSet() {
		a.Preset, a.Command, a.Args = other.Agent.Preset, other.Agent.Command, cmp.Or(a.Args, other.Agent.Args)
	}
	a.Timeout, a.Env, a.Writes = cmp.Or(a.Timeout, other.Agent.Timeout), slices.Concat(other.Agent.Env, a.Env), slices.Concat(other.Agent.Writes, a.Writes)
}

// Check finds what would keep every task of a coding spec from being run.
func Check(ctx context.Context, code spec.Code) (workspace.Repo, error) {
	if strings.TrimSpace(code.Test) == "" {
		return workspace.Repo{}, errors.New("the spec does not say how to run the tests; give `code` a `test`, as in {test: pytest -q}")
	}
	repo, err := workspace.Find(ctx, code.Repo)
	if err != nil {
		return repo, fmt.Errorf("the spec's `repo`, %s, is not in a Git repository; give the path of a clone, from the spec's folder", code.Repo)
	}
	p := Project{Options: JobFor(code).Options}
	p.Note = func(string, ...any) {}
	if code.Agent != "" {
		_, err = agent.Find(code.Agent)
	}
	_, exposeErr := p.sortExposed(repo)
	return repo, cmp.Or(err, exposeErr, p.findSandbox(), guard.CheckGlobs(repo.Prefix, code.Protect), guard.CheckGlobs(repo.Prefix, code.Allow))
}

// Ready is a [runner.Runner]'s Tasks. It lays out the task in a job's variables, and has the job run there.
func (b *Bench) Ready(ctx context.Context, rn *runner.Runner, job runner.Job) (_ runner.Job, done func(), err error) {
	job, t, err := b.ready(ctx, rn, job)
	if err != nil {
		return job, nil, err
	}
	return job, t.stage.Close, nil
}

// repoOf checks a coding spec once.
func (b *Bench) repoOf(ctx context.Context, code spec.Code) (workspace.Repo, error) {
	return remembered(b, fmt.Sprint(code), func() (workspace.Repo, error) { return Check(ctx, code) })
}

// ready is Ready. The caller must close the task's stage.
func (b *Bench) ready(ctx context.Context, rn *runner.Runner, job runner.Job) (runner.Job, *task, error) {
	code := *job.Spec.Code()
	c, err := CaseOf(job.Vars)
	if err != nil {
		return job, nil, err
	}
	repo, err := b.repoOf(ctx, code)
	if err != nil {
		return job, nil, err
	}
	own := JobFor(code)
	if own.Recipe = job.Recipe; job.Rubric != "" {
		if own.Recipe.Spec, err = job.FullSpec(); err != nil {
			return job, nil, err
		}
	}
	wanted := Memories[cmp.Or(code.Lessons, "fixes")]
	own.Memory = Memory{Own: wanted.Own, Examples: wanted.Examples} // A rule may come from this very task.
	s, err := b.Stage(ctx, repo, own.Options, c, append([]string{}, job.Unseen...))
	if err != nil {
		return job, nil, err
	}
	t := newTask(s.Project, rn, &own, Item{Text: c.Problem}, s.start, s.start)
	t.stage = s
	vars := maps.Clone(job.Vars)
	vars["task"] = c.Problem
	for _, name := range Answers { // A command would have them in its environment, beside the writer's code.
		if _, isUsed := job.Spec.Variables()[name]; !isUsed {
			delete(vars, name)
		}
	}
	job.Build = func(ctx context.Context) (*hone.Loop, error) { return t.stagedLoop(ctx, vars, job) }
	job.Repository = &runner.Repository{Root: repo.Root, Finish: t.finishStaged, Exchange: t.exchange}
	return job, t, nil
}

func (t *task) stagedLoop(ctx context.Context, vars map[string]string, job runner.Job) (*hone.Loop, error) {
	l, err := t.loop(ctx, vars, job.Kind != store.Check)
	if err != nil {
		return nil, err
	}
	start, err := t.stage.prove(ctx)
	if t.goals = []goal{{command: t.Test, base: start}}; t.stage.hidden == nil {
		t.atStart = start
	}
	if job.Draft != "" {
		// A draft that does not apply has no tree, and fails.
		if tree, err := t.Apply(ctx, t.start, job.Draft); err == nil {
			t.attempts[job.Draft] = attempt{Tree: tree}
		}
	}
	t.holdTo(ctx, l, t.checkStaged)
	return l, err
}

// checkStaged is the criterion `tests` of a task from a file.
func (t *task) checkStaged(ctx context.Context, diff string) (hone.Verdict, error) {
	a := t.attempts[diff]
	if a.Tree == "" {
		return hone.Verdict{Outcome: hone.Fail, Reason: "the draft is not a patch that applies"}, nil
	}
	v, now, err := t.stage.decide(ctx, a.Tree)
	a.proofs = []proof{{Verdict: v, all: now, gains: true}}
	t.attempts[diff] = a
	return v, err
}

func (t *task) finishStaged(ctx context.Context, r hone.Result) (_ hone.Result, err error) {
	if t.best = r.Output; t.attempts[t.best].Tree != "" {
		r.Output, err = t.Patch(context.WithoutCancel(ctx), t.start, t.attempts[t.best].Tree)
	}
	return r, err
}

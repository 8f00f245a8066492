package coding

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/coding/agent"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/proc/sandbox"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A Job is one or more tasks, and who is to do them.
type Job struct {
	Recipe runner.Recipe
	Vars   map[string]string
	Tasks  []string
	// Branch is made, or gone on with. By default it is a new one.
	Branch string
	// Agent, if set, writes in place of the recipe's model.
	Agent *agent.Agent
	// AgentEnv names the keys that it gets, and AgentWrites more paths that it may change.
	AgentEnv, AgentWrites []string
	// ContextTokens is how much of the files a chat model is shown.
	ContextTokens int
	SkipStuck     bool
	// Unjudged refuses a rubric that needs a judge.
	Unjudged bool
	Lessons  runner.Lessons
	OnEvent  func(hone.Event)
}

// Criteria are those that a recipe for code needs. `tests` holds a place for
// the real check, which depends on the baseline.
func Criteria(judged bool) []string {
	criteria := []string{`{id: tests, expr: "false", required: true}`}
	if judged {
		criteria = append(criteria, `{id: genuine, required: true, judge: "The change does what the task asks, with no answers hard-coded for the tests."}`)
	}
	return criteria
}

const defaultTime = 2 * time.Hour

// do runs the loop on one task, and returns the tree of the best attempt, if any.
func (p *Project) do(
	ctx context.Context, s *runner.Runner, job Job, text string, base baseline, branch func(hone.Result) string,
) (hone.Result, string, error) {
	t := &task{Project: p, base: base, trees: map[string]string{}}
	vars := runner.Input{Vars: map[string]string{"task": text}}.Under(job.Vars)
	result, err := s.Run(ctx, runner.Job{
		Kind: store.Code, Recipe: job.Recipe, Input: vars, OnEvent: job.OnEvent, Lessons: job.Lessons,
		Repository: &runner.Repository{Root: p.Root, Branch: branch},
		Build:      func(ctx context.Context) (*hone.Loop, error) { return t.loop(ctx, s.Models, job, vars.Vars) },
	})
	return result, t.trees[result.Output], err
}

func (t *task) loop(ctx context.Context, models *spec.Models, job Job, vars map[string]string) (*hone.Loop, error) {
	s := job.Recipe.Spec.WithHooks(spec.Hooks{
		Writer: func(w hone.ModelWriter) hone.Writer { return t.editor(w, job.ContextTokens) },
		Command: func(command check.Command) hone.Check {
			return checkFunc(func(ctx context.Context, diff string) (hone.Verdict, error) {
				return t.commandCheck(ctx, command, diff, t.trees[diff])
			})
		},
	})
	prepare := s.Loop
	if job.Agent != nil {
		prepare = s.Evaluation
	}
	l, err := prepare(ctx, models, vars)
	if err != nil {
		return nil, err
	}
	if judged := l.Rubric.Judged(); job.Unjudged && len(judged) > 0 {
		return nil, fmt.Errorf("the criterion %s needs a judge; leave out --judge none", judged[0].ID)
	}
	l.Task, l.Limits.Time, l.NoSteering = vars["task"], cmp.Or(l.Limits.Time, defaultTime), true
	l.NoCleaning, l.AllowRepeats = true, true // A draft is a diff.
	if job.Agent != nil {
		l.Writer = writer{task: t, Model: t.confine(job, l.Limits.Cost)}
	}
	for i := range l.Rubric {
		if c := &l.Rubric[i]; c.ID == "tests" {
			c.Gate, c.Text = true, "`"+t.Test+"` passes."
			if t.base.partial {
				c.Text = "This task's tests pass under `" + t.Test + "`. Those of later tasks may still fail."
			}
			c.Check = checkFunc(func(ctx context.Context, diff string) (hone.Verdict, error) {
				return t.verify(ctx, t.base, t.trees[diff])
			})
		}
	}
	return l, nil
}

type checkFunc func(ctx context.Context, diff string) (hone.Verdict, error)

func (c checkFunc) Check(ctx context.Context, diff string) (hone.Verdict, error) { return c(ctx, diff) }

// editor turns a writer of texts into one of files.
func (t *task) editor(w hone.ModelWriter, tokens int) hone.Writer {
	const bytesPerToken, usual, small = 3, 20_000, 3_000
	if w.Info().Small {
		tokens = cmp.Or(tokens, small)
	}
	return writer{t, w.Model, bytesPerToken * cmp.Or(tokens, usual)}
}

// confine returns the job's agent, able to write only to the copy and its own settings.
func (p *Project) confine(job Job, budget float64) *agent.Agent {
	a := *job.Agent
	writable := slices.Clone(job.AgentWrites)
	home, _ := os.UserHomeDir()
	for _, name := range a.Writes {
		if path.Ext(name) != ".json" {
			_ = os.MkdirAll(filepath.Join(home, name), 0o700) // if it cannot be made, the agent will say so
		}
		writable = append(writable, filepath.Join(home, name))
	}
	a.Budget, a.Scratch = budget, p.Scratch
	a.Run = func(ctx context.Context, c proc.Command, scratch string) (proc.Output, error) {
		c.Env = append(c.Env, proc.Pass(job.AgentEnv...)...)
		return p.run(ctx, forAgent, sandbox.Policy{Online: true, Write: append(slices.Clip(writable), scratch)}, c)
	}
	return &a
}

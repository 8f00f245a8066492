package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

// codeOf returns nil unless path is that of a sound coding spec. Loading it for use reports any fault.
func codeOf(path string) *spec.Code {
	if s, err := spec.Load(path); path != "" && err == nil {
		return s.Code()
	}
	return nil
}

// takeSpecFlags sets the flags that a coding spec has and the command line lacks: those named, or else all.
func takeSpecFlags(cmd *cobra.Command, path string, names ...string) error {
	code := codeOf(path)
	if code == nil {
		return nil
	}
	flags := maps.Clone(code.Flags)
	for name, value := range flags {
		if (name == "html" || name == "markdown") && value != "-" && !filepath.IsAbs(value) {
			flags[name] = filepath.Join(filepath.Dir(path), value)
		}
	}
	if code.Lessons != "" && names == nil {
		flags["lessons"] = code.Lessons
	}
	for name, value := range flags {
		if flag := cmd.Flags().Lookup(name); flag != nil && !flag.Changed && (names == nil || slices.Contains(names, name)) {
			if err := flag.Value.Set(value); err != nil {
				return fmt.Errorf("%s: under `code`, %s is %q: %w", path, name, value, err)
			}
		}
	}
	return nil
}

// loadCodeSpec completes the job of `hone code`, and returns the folder to work in. A flag wins over a coding spec.
func (a *app) loadCodeSpec(cmd *cobra.Command, f *specFlags, path string, job *coding.Job) (dir string, err error) {
	if codeOf(path) == nil {
		if job.Unjudged = f.Judge == "none"; job.Unjudged {
			f.Judge = spec.NoJudge
		}
		f.Prompt, f.Criteria = "{{task}}", append(spec.CodeCriteria(!job.Unjudged), f.Criteria...)
		job.Recipe, job.Vars, err = a.loadSpec(f, path)
		return ".", err
	}
	if job.Recipe, job.Vars, err = a.loadSpec(f, path); err != nil {
		return "", err
	}
	code := job.Recipe.Spec.Code()
	job.TakeFrom(coding.JobFor(*code))
	if dir = "."; code.HasRepo {
		dir = code.Repo
	}
	return dir, a.files.noteCommand(cmd, nil) // The spec may have named reports.
}

// agentFlag is --agent on a command that runs tasks, where it names the writer.
type agentFlag struct{ cmd *cobra.Command }

func (f agentFlag) Set(name string) error { return f.cmd.Flags().Set("writer", spec.AgentPrefix+name) }
func (f agentFlag) String() string        { return "" }
func (f agentFlag) Type() string          { return "string" }

func addAgent(cmd *cobra.Command) {
	cmd.Flags().Var(agentFlag{cmd}, "agent", "for a coding spec, the `AGENT` that writes in place of a --writer")
}

// readyForTasks lets a batch run a coding spec on the tasks in a file.
func (a *app) readyForTasks(cmd *cobra.Command, f *caseFlags, b *batch.Batch, code spec.Code, tasksPath string) error {
	if cmd.Name() == "calibrate" {
		return errors.New("a coding spec cannot be calibrated; put its judged criteria in a spec of their own, with diffs as drafts")
	}
	if f.Escalate != "" && code.HasAgent() {
		return errors.New("--escalate takes over from a --writer, not from an agent; leave it out")
	}
	a.runner.Tasks, b.Answers = a.bench.Ready, coding.Answers
	b.Unseen = []string{runner.Scope(tasksPath)}
	for _, output := range a.files.outputs {
		b.Unseen = append(b.Unseen, runner.Scope(output))
	}
	if remote := cmd.Flags().Lookup("remote"); remote != nil && remote.Changed {
		return nil // The workers have the repository.
	}
	_, err := coding.Check(cmd.Context(), code)
	return err
}

// writerName readies a spec's writer, unless that is an agent.
func (a *app) writerName(ctx context.Context, s *spec.Spec) (string, error) {
	if code := s.Code(); code.HasAgent() {
		return cmp.Or(code.Agent, "the agent"), nil
	}
	writer, err := a.models.Writer(ctx, s)
	if err != nil {
		return "", err
	}
	return writer.Info().Name, nil
}

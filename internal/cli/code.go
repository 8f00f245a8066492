package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/agent"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
)

func (a *app) addProject(cmd *cobra.Command, o *coding.Options) {
	o.Note = func(format string, args ...any) {
		if !a.quiet {
			a.notef(format, args...)
		}
	}
	cmd.Flags().StringVar(&o.Test, "test", "", "the `COMMAND` that runs the tests")
	cmd.Flags().StringVar(&o.Setup, "setup", "", "a `COMMAND` that installs dependencies in the copy, with the network")
	cmd.Flags().Var(positive(&o.TestTimeout, parseDuration), "test-timeout",
		"the longest `TIME` for one run of the tests (default 10m)")
	cmd.Flags().StringArrayVar(&o.Protect, "protect", nil, "also undo changes to files that match this `GLOB`")
	cmd.Flags().StringArrayVar(&o.Allow, "allow", nil, "allow changes to tests and runner files that match this `GLOB`")
	cmd.Flags().StringArrayVar(&o.Expose, "expose", nil, "let the tests see this `PATH`, such as node_modules")
	cmd.Flags().BoolVar(&o.NoSandbox, "no-sandbox", false, "run the model's code with all your rights")
}

// agentFlags choose an agent to write.
type agentFlags struct {
	preset, command, args string
	timeout               time.Duration
}

func (f agentFlags) choose(writer string) (*agent.Agent, error) {
	a := &agent.Agent{Preset: agent.Preset{Name: "the agent", Command: f.command}, Args: f.args, Timeout: cmp.Or(f.timeout, 30*time.Minute)}
	var err error
	switch given := slices.DeleteFunc([]string{f.preset, f.command, writer}, func(s string) bool { return s == "" }); {
	case len(given) > 1:
		return nil, errors.New("give only one of --agent, --agent-command and --writer")
	case f.preset != "":
		a.Preset, err = agent.Find(f.preset)
	case f.command == "":
		return nil, nil
	}
	return a, err
}

func (a *app) codeCommand() *cobra.Command {
	var (
		f        specFlags
		o        coding.Options
		job      coding.Job
		chosen   agentFlags
		specPath string
		lessons  string
	)
	cmd := &cobra.Command{
		Use:   "code TASK --test COMMAND",
		Short: "Change code until the tests pass, and hand back a branch",
		Long: "Work on a copy of the repository until the tests pass and the judge agrees. TASK is a text, or a file.\n" +
			"Each open item of a Markdown checklist is a task, with a commit of its own.",
		Example: "  hone code 'Make Parse accept an empty file' --test 'go test ./...'\n" +
			"  hone code TODO.md --agent claude --setup 'npm ci' --test 'npm test'",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var known bool
			if job.Lessons, known = lessonChoices[lessons]; !known {
				return fmt.Errorf("--lessons %s: use on, recall, learn or off", lessons)
			}
			if job.Agent, err = chosen.choose(f.Writer); err != nil {
				return err
			}
			if job.Agent != nil && f.Escalate != "" {
				return errors.New("--escalate takes over from a --writer, not from an agent; leave it out")
			}
			if job.Tasks, err = readTasks(args[0]); err != nil {
				return err
			}
			judged := f.Judge != "none"
			if !judged {
				f.Judge = "{command: none}" // never asked, but it keeps a real model from being fetched
			}
			f.Prompt, f.Criteria = "{{task}}", append(coding.Criteria(judged), f.Criteria...)
			if job.Recipe, job.Vars, err = a.loadSpec(&f, specPath); err != nil {
				return err
			}
			job.Unjudged, job.OnEvent = !judged, a.watch()
			if err := a.openStore(cmd.Context()); err != nil {
				return err
			}
			result, err := coding.Run(cmd.Context(), &a.runner, ".", job, o)
			for _, task := range result.Tasks {
				if !task.Passed && task.Branch != "" {
					a.notef("The best attempt at %q is on the branch %s.", report.Clip(task.Task, 60), task.Branch)
				}
			}
			if result.Branch != "" && err == nil {
				o.Note("The work is on the branch %s.", result.Branch)
			}
			return a.finish(result.Result, result, false, err)
		},
	}
	a.addLoop(cmd, &f)
	a.addProject(cmd, &o)
	flags := cmd.Flags()
	flags.Lookup("judge").Usage = "the `MODEL` that reads the diff, or none"
	flags.Lookup("no-steer").Hidden = true
	flags.StringVar(&chosen.preset, "agent", "", "the `AGENT` that writes: aider, claude, codex, opencode or qwen")
	flags.StringVar(&chosen.command, "agent-command", "",
		"any `COMMAND` that edits the files, with its prompt on standard input")
	flags.StringVar(&chosen.args, "agent-args", "", "more `ARGUMENTS` for the agent")
	flags.Var(positive(&chosen.timeout, parseDuration), "agent-timeout",
		"the longest `TIME` for one attempt by an agent (default 30m)")
	flags.StringArrayVar(&job.AgentEnv, "agent-env", nil, "give the agent the key in this `VARIABLE`")
	flags.StringArrayVar(&job.AgentWrites, "agent-writes", nil, "let the agent write to this `PATH` too")
	flags.Var(positive(&job.ContextTokens, strconv.Atoi), "context-tokens",
		"show a --writer up to `N` tokens of files (default 20000)")
	flags.StringVar(&specPath, "spec", "", "take a rubric, context, models and limits from this `FILE`")
	flags.StringVar(&job.Branch, "branch", "", "make, or go on with, the branch of this `NAME`")
	flags.BoolVar(&job.SkipStuck, "skip-stuck", false, "pass over a checklist's task that gets stuck")
	flags.StringVar(&lessons, "lessons", "on",
		"`USE` of the repository's lessons: on, off, or only to recall or to learn")
	return cmd
}

var lessonChoices = map[string]runner.Lessons{
	"on": runner.AsSpecified, "recall": runner.RecallOnly, "learn": runner.LearnOnly,
	"off": runner.NoLessons,
}

// readTasks takes a text, or the path of a file. A path that is mistyped must not become the task.
func readTasks(given string) ([]string, error) {
	text := given
	info, err := os.Stat(given)
	if given == "-" || err == nil && info.Mode().IsRegular() ||
		!strings.Contains(given, " ") && slices.Contains([]string{"md", "txt"}, extension(given)) {
		if text, err = readText(given); err != nil {
			return nil, err
		}
	}
	tasks := coding.Tasks(text)
	if tasks == nil {
		return nil, errors.New("there is no task; describe one, or leave an item of the checklist open, " +
			"as in `- [ ] Add a flag`")
	}
	return tasks, nil
}

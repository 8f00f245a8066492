package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/agent"
	"github.com/hone/hone/internal/report"
)

func (a *app) addProject(cmd *cobra.Command, o *coding.Options) {
	o.Note = a.notef
	cmd.Flags().StringVar(&o.Test, "test", "", "the `COMMAND` that runs the tests")
	cmd.Flags().StringVar(&o.Setup, "setup", "", "a `COMMAND` that installs dependencies in the copy, with the network")
	cmd.Flags().Var(positive(&o.TestTimeout, parseDuration), "test-timeout",
		"the longest `TIME` for one run of the tests (default 10m)")
	cmd.Flags().StringArrayVar(&o.Protect, "protect", nil, "also undo changes to files that match this `GLOB`")
	cmd.Flags().StringArrayVar(&o.Allow, "allow", nil, "allow changes to tests, their data and runner files that match this `GLOB`")
	cmd.Flags().StringArrayVar(&o.Expose, "expose", nil, "let the tests see this `PATH`, such as node_modules")
	cmd.Flags().BoolVar(&o.NoSandbox, "no-sandbox", false, "run the model's code with all your rights")
}

func checkAgent(choice coding.AgentChoice, f specFlags) (err error) {
	switch given := slices.DeleteFunc([]string{choice.Preset, choice.Command, f.Writer}, func(s string) bool { return s == "" }); {
	case len(given) > 1:
		return errors.New("give only one of --agent, --agent-command and --writer")
	case choice.IsSet() && f.Escalate != "":
		return errors.New("--escalate takes over from a --writer, not from an agent; leave it out")
	case choice.Preset != "":
		_, err = agent.Find(choice.Preset)
	}
	return err
}

func addBudget(cmd *cobra.Command, total *coding.Budget) {
	cmd.Flags().Var(positive(&total.Tokens, strconv.Atoi), "total-tokens", "the most tokens for a whole checklist, `N`")
	cmd.Flags().Var(positive(&total.Cost, parseDollars), "total-cost", "the most US `DOLLARS` for a whole checklist")
	cmd.Flags().Var(positive(&total.Time, parseDuration), "total-time", "the longest `TIME` for a whole checklist, such as 8h")
}

func addCodeReport(cmd *cobra.Command, f *reportFiles) {
	cmd.Flags().StringVar(&f.html, "html", "", "also write the report of the coding, with its diffs, to this `FILE`")
	cmd.Flags().StringVar(&f.markdown, "markdown", "",
		"also write the report of the coding, as a pull request's text, to this `FILE`; - prints it instead")
}

func (a *app) codeCommand() *cobra.Command {
	var (
		f        specFlags
		job      coding.Job
		files    reportFiles
		specPath string
		lessons  string
	)
	cmd := &cobra.Command{
		Use:   "code TASK --test COMMAND",
		Short: "Change code until the tests pass, and hand back a branch",
		Long: "Work on a copy of the repository until the tests pass and the judge agrees. TASK is a text, or a file.\n" +
			"Each open item of a Markdown checklist is a task, with a commit of its own.",
		Example: "  hone code 'Make Parse accept an empty file' --test 'go test ./...'\n" +
			"  hone code TODO.md --agent claude --setup 'npm ci' --test 'npm test' --total-cost 20 --markdown report.md",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := takeSpecFlags(cmd, specPath); err != nil {
				return err
			}
			var known bool
			if job.Memory, known = coding.Memories[lessons]; !known {
				return fmt.Errorf("--lessons %s: use fixes, on, off, own, recall, rules, examples or learn", lessons)
			}
			if err := cmp.Or(checkAgent(job.Agent, f), files.check(a.json, args[0], specPath)); err != nil {
				return err
			}
			if job.Text, job.File, err = readTasks(args[0]); err != nil {
				return err
			}
			dir, err := a.loadCodeSpec(cmd, &f, specPath, &job)
			if err != nil {
				return err
			}
			job.OnEvent = a.watch()
			if err := a.openStore(cmd.Context()); err != nil {
				return err
			}
			result, err := coding.Run(cmd.Context(), &a.runner, dir, job)
			return a.finishCode(result, files, err)
		},
	}
	a.addLoop(cmd, &f)
	a.addProject(cmd, &job.Options)
	addBudget(cmd, &job.Total)
	addCodeReport(cmd, &files)
	flags := cmd.Flags()
	flags.Lookup("judge").Usage = "the `MODEL` that reads the diff, or none"
	flags.Lookup("no-steer").Usage = "do not make a small model start its reply with a code block"
	flags.StringVar(&job.Agent.Preset, "agent", "", "the `AGENT` that writes: aider, claude, codex, opencode or qwen")
	flags.StringVar(&job.Agent.Command, "agent-command", "",
		"any `COMMAND` that edits the files, with its prompt on standard input")
	flags.StringVar(&job.Agent.Args, "agent-args", "", "more `ARGUMENTS` for the agent")
	flags.Var(positive(&job.Agent.Timeout, parseDuration), "agent-timeout",
		"the longest `TIME` for one attempt by an agent (default 30m)")
	flags.StringArrayVar(&job.Agent.Env, "agent-env", nil, "give the agent the key in this `VARIABLE`")
	flags.StringArrayVar(&job.Agent.Writes, "agent-writes", nil, "let the agent write to this `PATH` too")
	flags.Var(positive(&job.ContextTokens, strconv.Atoi), "context-tokens",
		"show a --writer up to `N` tokens of files (default 20000)")
	flags.StringVar(&specPath, "spec", "", "take a rubric, context, models, limits and these flags from this `FILE`")
	flags.StringVar(&job.Branch, "branch", "", "make, or go on with, the branch of this `NAME`")
	flags.BoolVar(&job.SkipStuck, "skip-stuck", false, "pass over a checklist's task that gets stuck")
	flags.StringVar(&lessons, "lessons", "fixes",
		"`USE` of the repository's memory: fixes as examples, on for stated rules too, off, own, recall, rules, examples or learn")
	return cmd
}

// finishCode says where the work is, prints its diff and writes its report.
func (a *app) finishCode(result coding.Result, files reportFiles, failure error) error {
	if result.Stop == "" {
		return failure
	}
	for _, task := range result.Tasks {
		if !task.Passed && task.Stop != hone.StopUnverified && task.Branch != "" {
			a.notef("The best attempt at %q is on the branch %s.", report.Clip(task.Task, 60), task.Branch)
		}
	}
	if result.Branch != "" && failure == nil {
		a.notef("The work is on the branch %s.", result.Branch)
	}
	if result.Tasks != nil && a.runner.Store != nil && files == (reportFiles{}) {
		a.notef("For the report: hone runs report %s", result.ID)
	}
	if failure != nil && a.runner.Store != nil {
		a.notef("To go on once the error below is mended: hone runs resume %s", result.ID)
	}
	shown := result.Result
	if files.markdown == "-" {
		shown.Output = ""
	}
	saveErr := a.saveReport(result.Report.Page(), files)
	err := a.finish(shown, result, failure)
	if strings.HasSuffix(shown.Output, "\n\n") && !a.json {
		_, _ = fmt.Fprintln(a.out) // A binary patch ends in a blank line. Main reports a failure.
	}
	if result.Stop == hone.StopUnverified && failure == nil {
		a.status = exitUnevaluated
	}
	return cmp.Or(err, saveErr)
}

// readTasks takes a text, or the path of a file. A path that is mistyped must not become the task.
func readTasks(given string) (text, file string, err error) {
	text = given
	info, err := os.Stat(given)
	if given == "-" || err == nil && info.Mode().IsRegular() ||
		!strings.Contains(given, " ") && slices.Contains([]string{"md", "txt"}, extension(given)) {
		if text, err = readText(given); err != nil {
			return "", "", err
		}
		if given != "-" {
			file, _ = filepath.Abs(given) // Without it, no box is ticked.
		}
	}
	const longest = 1 << 20
	if len(text) > longest {
		return "", "", errors.New("the task is over 1 MB; put long material in the repository, and name its file")
	}
	if coding.ParseList(text).Open() == nil {
		return "", "", errors.New("there is no task; describe one, or leave an item of the checklist open, " +
			"as in `- [ ] Add a flag`")
	}
	return text, file, nil
}

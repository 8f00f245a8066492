package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/proc/sandbox"
)

// A Command passes a draft when a shell command exits with 0. The draft is on
// its standard input and in the file $HONE_DRAFT. Its output is the feedback.
type Command struct {
	Line string
	Dir  string
	// Vars become $HONE_VAR_<NAME>.
	Vars map[string]string
	// Timeout of zero means a minute. A command that runs longer fails.
	Timeout time.Duration
	// Sandbox runs it with no network and no logins, able to write only to $TMPDIR.
	Sandbox bool
}

// Requirement shows the writer the command.
func (c Command) Requirement() string {
	return "Your answer must pass this command: " + strings.TrimSpace(c.Line)
}

// Check runs the command, unless the run's journal has its result.
func (c Command) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	const feedbackSize = 2000
	timeout := cmp.Or(c.Timeout, time.Minute)
	input := map[string]string{"command": c.Line, "draft": draft}
	return hone.Effect(ctx, "check", input, func() (hone.Verdict, error) {
		env, err := proc.VarEnv(c.Line, c.Vars)
		if err != nil {
			return hone.Verdict{}, err
		}
		file, err := proc.TempFile("hone-draft-*", draft)
		if err != nil {
			return hone.Verdict{}, err
		}
		defer os.Remove(file)
		out, err := c.run(ctx, file, proc.Command{
			Line: c.Line, Dir: c.Dir, Stdin: draft, Env: append(env, "HONE_DRAFT="+file),
			Timeout: timeout,
		})
		said := proc.Excerpt(strings.ReplaceAll(out.Stdout+"\n"+out.Stderr, file, "draft"), feedbackSize)
		switch {
		case err != nil:
			return hone.Verdict{}, err
		case out.TimedOut:
			return fail(strings.TrimSpace(fmt.Sprintf("the command was stopped after %s\n%s", timeout, said)),
				"make it finish", 0), nil
		case out.Exit != 0:
			return fail(cmp.Or(said, fmt.Sprintf("the command exited with status %d", out.Exit)), "", 0), nil
		}
		return pass("the command passed"), nil
	})
}

func (c Command) run(ctx context.Context, file string, command proc.Command) (proc.Output, error) {
	if !c.Sandbox {
		return proc.Run(ctx, command)
	}
	box, err := sandbox.Find()
	if err != nil {
		return proc.Output{}, err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return proc.Output{}, err
	}
	return box.Run(ctx, sandbox.Policy{Read: []string{dir, file}}, command)
}

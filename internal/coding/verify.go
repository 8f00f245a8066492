package coding

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/proc/sandbox"
)

const defaultTestTimeout = 10 * time.Minute

// confined runs a command on a clean copy of tree, as code that is not trusted.
// It also returns the JUnit files that the command wrote.
func (p *Project) confined(ctx context.Context, tree string, c proc.Command) (proc.Output, []string, error) {
	scratch, err := p.Scratch()
	if err = cmp.Or(err, p.Reset(ctx, tree)); err != nil {
		return proc.Output{}, nil, err
	}
	junit := filepath.Join(scratch, "junit.xml")
	c.Line, c.Timeout = p.inCopy(c.Line), cmp.Or(c.Timeout, p.TestTimeout, defaultTestTimeout)
	c.Env = append(c.Env, "HONE_JUNIT="+junit, "CI=true", "NO_COLOR=1",
		"GOFLAGS="+os.Getenv("GOFLAGS")+" -v -count=1",
		"PYTEST_ADDOPTS="+os.Getenv("PYTEST_ADDOPTS")+" --tb=short --junitxml="+strconv.Quote(junit))
	started := time.Now().Add(-time.Second) // file times are coarse
	out, err := p.run(ctx, forTests, sandbox.Policy{Write: []string{scratch}, Hide: []string{p.Root}}, c)
	tidy := strings.NewReplacer(p.Dir()+"/", "", p.Copy, ".")
	out.Stdout, out.Stderr = tidy.Replace(out.Stdout), tidy.Replace(out.Stderr)
	if report := sandbox.ReadLeft(scratch, "junit.xml"); report != "" || err != nil {
		return out, []string{report}, err
	}
	reports, err := p.reportsLeft(ctx, tree, started)
	return out, reports, err
}

// reportsLeft reads the JUnit files that a run wrote to the copy. One that is
// part of the attempt is not the runner's.
func (p *Project) reportsLeft(ctx context.Context, tree string, since time.Time) (reports []string, err error) {
	tracked, err := p.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(p.Copy), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains([]string{".git", ".venv", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) == ".xml" && !slices.Contains(tracked, name):
			if info, err := entry.Info(); err == nil && info.ModTime().After(since) {
				if text := sandbox.ReadLeft(p.Copy, name); strings.Contains(text, "<testsuite") {
					reports = append(reports, text)
				}
			}
		}
		return nil //nolint:nilerr // what cannot be read holds no report
	})
	return reports, err
}

func (p *Project) test(ctx context.Context, tree string) (testrun.Report, error) {
	out, junit, err := p.confined(ctx, tree, proc.Command{Line: p.Test})
	return testrun.Read(out, junit...), err
}

// A baseline is the tests' result on the commit that a task starts from.
type baseline struct {
	commit string
	testrun.Report
	// partial is set when later tasks may be left to make the tests pass.
	partial bool
}

func (p *Project) baseline(ctx context.Context, commit string) (baseline, error) {
	report, err := p.test(ctx, commit)
	if err != nil {
		return baseline{}, fmt.Errorf("%w; if it is not in the repository, see --setup and --expose", err)
	}
	if m := noRunner.FindString(report.Output); m != "" && !report.Known {
		return baseline{}, fmt.Errorf("the tests cannot start (%s); install what they need with --setup", m)
	}
	if !report.Known && report.Green() {
		err = p.canFail(ctx, commit)
	}
	return baseline{commit: commit, Report: report}, err
}

var noRunner = regexp.MustCompile(`No module named '?pytest\b|\b(pytest|jest|vitest|mocha): (command )?not found`)

// canFail refuses a command that names no test and passes without the code.
func (p *Project) canFail(ctx context.Context, commit string) error {
	bare, _, err := p.Undo(ctx, commit, "", func(name string, _ bool) bool { return !p.guard.forbids(name, false) })
	if err != nil {
		return err
	}
	if report, err := p.test(ctx, bare); err == nil && report.Green() {
		return fmt.Errorf("`%s` passes even with the code removed, so it tests nothing; "+
			"give a command that runs tests", p.Test)
	}
	return context.Cause(ctx)
}

// verify says whether the tests pass on tree.
func (p *Project) verify(ctx context.Context, base baseline, tree string) (hone.Verdict, error) {
	report, err := p.test(ctx, tree)
	if err != nil && ctx.Err() == nil && report.Exit != 0 { // the attempt removed a program that the command needs
		return hone.Verdict{Outcome: hone.Fail, Reason: err.Error()}, nil
	}
	verdict := report.Against(base.Report, base.partial)
	if err != nil || verdict.Outcome != hone.Pass || base.Passed+base.Failed+len(base.Broken) == 0 {
		return verdict, err
	}
	// A new test file shares a process with the old ones, and could rig them or stand in for them.
	without, added, err := p.Undo(ctx, tree, base.commit, func(name string, added bool) bool {
		return added && isTest(name) && !matches(p.guard.allow, name)
	})
	if err != nil || added == nil {
		return verdict, err
	}
	report, err = p.test(ctx, without)
	if alone := report.Against(base.Report, base.partial); alone.Outcome != hone.Pass {
		alone.Reason = "without the new " + strings.Join(added, ", ") + ", " + alone.Reason
		return alone, err
	}
	return verdict, err
}

// attempt returns the files in dir as a tree, less the changes that are not
// allowed, and the paths of those.
func (p *Project) attempt(ctx context.Context, dir, start string) (tree string, undone []string, err error) {
	if tree, err = p.Snapshot(ctx, dir, start); err != nil {
		return "", nil, err
	}
	return p.Undo(ctx, tree, p.origin, p.guard.forbids)
}

// commandCheck runs a spec's command on a clean copy of the attempt.
func (p *Project) commandCheck(ctx context.Context, c check.Command, diff, tree string) (hone.Verdict, error) {
	env, err := proc.VarEnv(c.Line, c.Vars)
	if err != nil {
		return hone.Verdict{}, err
	}
	out, _, err := p.confined(ctx, tree, proc.Command{Line: c.Line, Stdin: diff, Env: env, Timeout: c.Timeout})
	if out.Exit == 0 {
		return hone.Verdict{Outcome: hone.Pass, Reason: "the command passed"}, err
	}
	return hone.Verdict{
		Outcome: hone.Fail, Reason: "the command failed",
		Fix: testrun.Trim(out.Stdout + "\n" + out.Stderr),
	}, err
}

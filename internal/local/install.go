package local

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

// install has fill set up dir, unless that has been finished before.
func (c Cache) install(ctx context.Context, dir string, fill func() error) error {
	finished := filepath.Join(dir, "installed")
	return c.once(ctx, finished, func() error {
		if err := fill(); err != nil {
			return err
		}
		return textio.WriteString(finished, "")
	})
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func condaTools() []string {
	return slices.DeleteFunc([]string{"micromamba", "mamba", "conda"}, func(tool string) bool { return !onPath(tool) })
}

func installWithConda(ctx context.Context, tool, prefix string, packages ...string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	return runTool(ctx, append([]string{tool, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)...)
}

// runTool runs an installer. Its last line is the error.
func runTool(ctx context.Context, args ...string) error {
	output := &proc.Buffer{Limit: 4096}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = proc.Environ(), output, output
	kill, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer kill()
	if err := cmd.Wait(); err != nil {
		return errors.New(cmp.Or(lastLines(output.String(), 1), err.Error()))
	}
	return nil
}

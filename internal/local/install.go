package local

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

// install has fill set up dir, unless that has been finished before.
func (c Cache) install(ctx context.Context, dir string, fill func() error) error {
	return c.once(ctx, dir, func() bool { return installed(dir) }, func() error {
		if err := fill(); err != nil {
			return err
		}
		return textio.WriteString(filepath.Join(dir, "installed"), "")
	})
}

func installed(dir string) bool { return exists(filepath.Join(dir, "installed")) }

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

var errNoConda = errors.New("there is no micromamba, mamba or conda")

func condaTools() []string {
	return slices.DeleteFunc([]string{"micromamba", "mamba", "conda"}, func(tool string) bool { return !onPath(tool) })
}

func installWithConda(ctx context.Context, tool, prefix string, packages ...string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	create := []string{
		tool, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
	}
	return runTool(ctx, append(create, packages...)...)
}

// runTool runs an installer. Its last line is the error.
func runTool(ctx context.Context, args ...string) error {
	output := &proc.Buffer{Limit: 4096}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = proc.Environ(), output, output
	if err := run(cmd); err != nil {
		return errors.New(cmp.Or(lastLines(output.String(), 1), err.Error()))
	}
	return nil
}

// run runs cmd to its end, and leaves nothing of it running.
func run(cmd *exec.Cmd) error {
	kill, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer kill()
	return cmd.Wait()
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], " | ")
}

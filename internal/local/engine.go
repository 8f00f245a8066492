package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hone/hone/internal/atomicfile"
	"github.com/hone/hone/internal/proc"
)

// engineBuild is the llama.cpp build that hone installs.
const engineBuild = "9222"

// Engine returns the path of llama-server: $HONE_LLAMA_SERVER, the one on
// PATH, or one installed into the cache from conda-forge or from llama.cpp's
// release archive.
func (c Cache) Engine(ctx context.Context) (string, error) {
	if setting := os.Getenv("HONE_LLAMA_SERVER"); setting != "" {
		path, err := exec.LookPath(setting)
		if err != nil {
			return "", fmt.Errorf("HONE_LLAMA_SERVER is %q, which cannot be run; correct or unset it", setting)
		}
		return path, nil
	}
	if path, err := exec.LookPath("llama-server"); err == nil {
		return path, nil
	}
	dir := filepath.Join(c.Dir, "engine", "b"+engineBuild)
	installed := filepath.Join(dir, "installed") // written last
	err := c.once(ctx, installed, func() error {
		if err := c.installEngine(ctx, dir); err != nil {
			return err
		}
		return atomicfile.WriteString(installed, "")
	})
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf(
			"llama-server is not installed and could not be fetched (%s); install llama.cpp (brew, winget or conda-forge) or set HONE_LLAMA_SERVER", err.Error()))
	}
	return findServer(dir)
}

func (c Cache) installEngine(ctx context.Context, dir string) error {
	var failures []string
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		path, err := exec.LookPath(tool)
		if err != nil {
			continue
		}
		c.Progress("installing llama.cpp with "+tool, 0, 0)
		if err = installWithConda(ctx, path, filepath.Join(dir, "files")); err == nil {
			return nil
		}
		failures = append(failures, tool+": "+err.Error())
	}
	err := c.installRelease(ctx, dir)
	if err != nil && failures != nil {
		return fmt.Errorf("%s; %w", strings.Join(failures, "; "), err)
	}
	return err
}

func installWithConda(ctx context.Context, tool, prefix string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	pkg := "llama.cpp=" + engineBuild
	if runtime.GOOS != "darwin" { // there the usual build has Metal; elsewhere it may bring CUDA
		pkg += "=cpu*"
	}
	output := &proc.Buffer{Limit: 4096}
	cmd := exec.CommandContext(ctx, tool, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", pkg)
	cmd.Env, cmd.Stdout, cmd.Stderr = proc.Environ(), output, output
	kill, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer kill()
	if err := cmd.Wait(); err != nil {
		return errors.New(cmp.Or(lastLines(output.String(), 1), err.Error()))
	}
	_, err = findServer(filepath.Dir(prefix))
	return err
}

// findServer knows where conda packages and release archives keep the program.
func findServer(dir string) (string, error) {
	for _, pattern := range []string{"bin", ".", "*", "*/bin"} {
		for _, name := range []string{"llama-server", "llama-server.exe"} {
			if found, _ := filepath.Glob(filepath.Join(dir, "files", pattern, name)); len(found) > 0 {
				return found[0], nil
			}
		}
	}
	return "", fmt.Errorf("%s holds no llama-server; delete that folder and run this again", dir)
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], " | ")
}

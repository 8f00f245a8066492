package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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
	if err := c.install(ctx, dir, func() error { return c.installEngine(ctx, dir) }); err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf(
			"llama-server is not installed and could not be fetched (%s); install llama.cpp (brew, winget or conda-forge) or set HONE_LLAMA_SERVER", err.Error()))
	}
	return findServer(dir)
}

func (c Cache) installEngine(ctx context.Context, dir string) error {
	pkg := "llama.cpp=" + engineBuild
	if runtime.GOOS != "darwin" { // there the usual build has Metal; elsewhere it may bring CUDA
		pkg += "=cpu*"
	}
	var failures []string
	for _, tool := range condaTools() {
		c.Progress("installing llama.cpp with "+tool, 0, 0)
		err := installWithConda(ctx, tool, filepath.Join(dir, "files"), pkg)
		if err == nil {
			_, err = findServer(dir)
		}
		if err == nil {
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

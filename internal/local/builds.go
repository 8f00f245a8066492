package local

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// engineBuild is the version of llama.cpp that hone installs.
const engineBuild = "9222"

// A machine is what decides which builds of llama.cpp are worth installing.
type machine struct {
	os, arch string
	// nvidia and vulkan say which GPU drivers there seem to be.
	nvidia, vulkan bool
}

// thisMachine is a variable so that tests can have other hardware.
var thisMachine = func() machine {
	renderers, _ := filepath.Glob("/dev/dri/renderD*")
	return machine{
		os: runtime.GOOS, arch: runtime.GOARCH, nvidia: onPath("nvidia-smi"),
		vulkan: len(renderers) > 0 || exists(filepath.Join(os.Getenv("SystemRoot"), "System32", "vulkan-1.dll")),
	}
}

// A build is a way to get llama.cpp: archives of its makers' release, which
// choose their vector instructions at run time, or a package of conda-forge.
type build struct {
	// name ends the name of the build's folder in the cache.
	name     string
	archives []string
	conda    string
}

// builds returns the builds for m, the best first.
func (m machine) builds() []build {
	arch := m.arch
	if arch == "amd64" {
		arch = "x64"
	}
	release := func(name, archive string) build {
		return build{name: name, archives: []string{"llama-b" + engineBuild + "-bin-" + archive}}
	}
	condaCPU := build{name: "conda", conda: "llama.cpp=" + engineBuild + "=cpu*"} // it has Vulkan too
	var builds []build
	add := func(wanted bool, b build) {
		if wanted {
			builds = append(builds, b)
		}
	}
	switch m.os {
	case "darwin": // both have Metal
		return []build{release("release", "macos-"+arch+".tar.gz"), {name: "conda", conda: "llama.cpp=" + engineBuild}}
	case "windows":
		cuda := release("cuda", "win-cuda-12.4-x64.zip")
		cuda.archives = append(cuda.archives, "cudart-llama-bin-win-cuda-12.4-x64.zip")
		add(m.nvidia && arch == "x64", cuda)
		add((m.nvidia || m.vulkan) && arch == "x64", release("vulkan", "win-vulkan-x64.zip"))
		add(true, release("release", "win-cpu-"+arch+".zip"))
	case "linux": // the release has no CUDA for Linux
		add(m.nvidia, build{name: "cuda", conda: "llama.cpp=" + engineBuild + "=cuda*"})
		add(m.nvidia || m.vulkan, release("vulkan", "ubuntu-vulkan-"+arch+".tar.gz"))
		add(!m.nvidia && !m.vulkan, release("release", "ubuntu-"+arch+".tar.gz"))
	}
	return append(builds, condaCPU)
}

func (c Cache) buildDir(name string) string {
	return filepath.Join(c.Dir, "engine", strings.TrimSuffix("b"+engineBuild+"-"+name, "-"))
}

func (c Cache) installBuild(ctx context.Context, b build) error {
	dir := c.buildDir(b.name)
	err := c.install(ctx, dir, func() (err error) {
		if b.conda == "" {
			err = c.installRelease(ctx, dir, b.archives)
		} else {
			err = c.installCondaBuild(ctx, dir, b.conda)
		}
		if err == nil {
			_, err = findServer(dir)
		}
		return err
	})
	if err != nil {
		_ = os.Remove(dir) // only if nothing was fetched
		return err
	}
	if b.conda != "" {
		return c.installKernels(ctx, dir)
	}
	return nil
}

func (c Cache) installCondaBuild(ctx context.Context, dir, pkg string) error {
	err := errNoConda
	for _, tool := range condaTools() {
		c.Progress("installing llama.cpp with "+tool, 0, 0)
		if err = installWithConda(ctx, tool, filepath.Join(dir, "files"), pkg); err == nil {
			return nil
		}
		err = fmt.Errorf("%s: %w", tool, err)
	}
	return err
}

// findServer knows where conda packages and release archives keep the program.
func findServer(dir string) (string, error) {
	files := filepath.Join(dir, "files")
	for _, pattern := range []string{"bin", ".", "*", "*/bin"} {
		for _, name := range []string{"llama-server", "llama-server.exe"} {
			if found, _ := fs.Glob(os.DirFS(files), path.Join(pattern, name)); len(found) > 0 {
				return filepath.Join(files, found[0]), nil
			}
		}
	}
	return "", fmt.Errorf("%s holds no llama-server; delete that folder and run this again", dir)
}

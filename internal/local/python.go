package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// The trainer's environment.
const torchVersion = "2.14.1"

var trainingPackages = []string{"transformers==5.17.0", "peft==0.18.1", "accelerate==1.13.0"}

// Python returns an interpreter with the trainer's packages, which it installs
// into the cache on first use.
func (c Cache) Python(ctx context.Context) (string, error) {
	cuda := onPath("nvidia-smi")
	pins := sha256.Sum256(fmt.Append(nil, torchVersion, trainingPackages, cuda))
	dir := filepath.Join(c.Dir, "python", fmt.Sprintf("%.4x", pins))
	env := filepath.Join(dir, "files")
	python := filepath.Join(env, "bin", "python")
	if runtime.GOOS == "windows" {
		python = filepath.Join(env, "Scripts", "python.exe")
	}
	if err := c.install(ctx, dir, func() error { return c.installPython(ctx, env, python, cuda) }); err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf(
			"cannot install the trainer's packages (%w); install torch, transformers and peft yourself, and name that Python as `trainer: {python: PATH}`", err))
	}
	return python, nil
}

// installPython uses uv, else venv and pip. On Linux the usual PyTorch brings
// gigabytes of CUDA, so without a GPU it takes a build for the CPU, from conda
// where there is no uv.
func (c Cache) installPython(ctx context.Context, env, python string, cuda bool) error {
	avoidCUDA := runtime.GOOS == "linux" && !cuda
	pip := []string{python, "-m", "pip", "install", "--disable-pip-version-check"}
	if conda := condaTools(); avoidCUDA && !onPath("uv") && len(conda) > 0 {
		c.Progress("installing PyTorch with "+conda[0], 0, 0)
		// Each further pin here would have to be built for the same Python as PyTorch is.
		if installWithConda(ctx, conda[0], env, "pytorch-cpu=="+torchVersion, "pip") == nil {
			return runTool(ctx, slices.Concat(pip, trainingPackages)...)
		}
	}
	create, install := []string{"uv", "venv", "--quiet", env}, []string{"uv", "pip", "install", "--python", python}
	if !onPath("uv") {
		names := []string{"python3", "python"}
		found := slices.IndexFunc(names, onPath)
		if found < 0 {
			return errors.New("neither uv nor Python is installed")
		}
		create, install = []string{names[found], "-m", "venv", env}, pip
	}
	c.Progress("installing PyTorch with "+filepath.Base(install[0]), 0, 0)
	if err := cmp.Or(os.RemoveAll(env), runTool(ctx, create...)); err != nil {
		return err
	}
	packages := append([]string{"torch==" + torchVersion}, trainingPackages...)
	if cuda {
		packages = append(packages, "bitsandbytes==0.50.2")
	}
	if avoidCUDA {
		index := cmp.Or(os.Getenv("HONE_TORCH_INDEX"), "https://download.pytorch.org/whl/cpu")
		if runTool(ctx, slices.Concat(install, []string{"--index-url", index, packages[0]})...) != nil {
			c.Progress("PyTorch for the CPU could not be had; installing the usual one, of several GB", 0, 0)
		}
	}
	return runTool(ctx, slices.Concat(install, packages)...)
}

package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/textio"
)

// ErrNoEngine is what FindEngine returns before an engine has been installed.
var ErrNoEngine = errors.New("llama-server is not installed")

const engineAdvice = "install llama.cpp (brew, winget or its own release) and set HONE_LLAMA_SERVER"

// FindEngine returns $HONE_LLAMA_SERVER, or else the best engine on PATH or in
// the cache. It downloads nothing.
func (c Cache) FindEngine(ctx context.Context) (Engine, error) {
	if setting := os.Getenv("HONE_LLAMA_SERVER"); setting != "" {
		path, err := exec.LookPath(setting)
		if err != nil {
			return Engine{}, fmt.Errorf("HONE_LLAMA_SERVER is %q, which cannot be run; correct or unset it", setting)
		}
		// A wrapper may know none of the probe's flags, and still serve.
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		engine, err := Engine{Path: path}.probe(ctx)
		engine.unknown = err != nil
		return engine, nil
	}
	m := thisMachine()
	var best Engine
	var failures []string
	for _, candidate := range c.presentEngines(m) {
		engine, err := candidate.probe(ctx)
		if err != nil {
			failures = append(failures, err.Error())
		} else if best.Path == "" || engine.rank() > best.rank() {
			best = engine
		}
		if best.Path != "" && m.shortfall(best) == "" {
			break
		}
	}
	switch {
	case best.Path != "":
		return best, nil
	case failures != nil:
		return best, fmt.Errorf("%w (%s)", ErrNoEngine, strings.Join(failures, "; "))
	}
	return best, ErrNoEngine
}

// presentEngines returns the engines on PATH and in the cache, unprobed.
func (c Cache) presentEngines(m machine) []Engine {
	var engines []Engine
	if path, err := exec.LookPath("llama-server"); err == nil {
		engines = append(engines, Engine{Path: path})
	}
	// The unnamed build is that of earlier releases.
	for _, b := range append(m.builds(), build{name: "release"}, build{}) {
		dir := c.buildDir(b.name)
		path, err := findServer(dir)
		listed := slices.ContainsFunc(engines, func(e Engine) bool { return e.Path == path })
		if err != nil || listed || !installed(dir) {
			continue
		}
		engine := Engine{Path: path}
		if kernels := kernelsPath(dir); exists(kernels) {
			engine.kernels = filepath.Base(kernels)
		}
		engines = append(engines, engine)
	}
	return engines
}

// rank is higher for a faster engine.
func (e Engine) rank() int {
	switch {
	case len(e.GPUs) > 0:
		return 2
	case e.Slow():
		return 0
	}
	return 1
}

// shortfall says what e leaves unused of m, if anything. A GPU other than
// NVIDIA's is not missed: there may be only a virtual one, or no driver.
func (m machine) shortfall(e Engine) string {
	switch {
	case m.nvidia && len(e.GPUs) == 0 && !e.unknown:
		return "does not use this machine's GPU"
	case e.Slow():
		return "has no vector instructions, so it is several times slower than it could be"
	}
	return ""
}

// Engine returns what FindEngine does, but first installs an engine if there is
// none, or if that one leaves the GPU or vector instructions unused. When no
// better one can be had it says so, and does not try or say so again.
func (c Cache) Engine(ctx context.Context) (Engine, error) { return c.engine(ctx, false) }

// UpgradeEngine is Engine, but tries again where an earlier call found nothing better.
func (c Cache) UpgradeEngine(ctx context.Context) (Engine, error) { return c.engine(ctx, true) }

func (c Cache) engine(ctx context.Context, tryAgain bool) (Engine, error) {
	m := thisMachine()
	engine, err := c.FindEngine(ctx)
	switch {
	case c.KeepEngine, err != nil && !errors.Is(err, ErrNoEngine):
		return engine, err
	case err == nil && (m.shortfall(engine) == "" || !tryAgain && exists(c.settledPath(m, engine))):
		return engine, nil
	}
	var failures []string
	for _, b := range m.builds() {
		if os.Getenv("HONE_LLAMA_SERVER") != "" || ctx.Err() != nil {
			break
		}
		if err := c.installBuild(ctx, b); err != nil && !slices.Contains(failures, err.Error()) {
			failures = append(failures, err.Error())
		}
		if engine, err = c.FindEngine(ctx); err == nil && m.shortfall(engine) == "" {
			return engine, nil
		}
	}
	cause := ""
	if failures != nil {
		cause = " (" + strings.Join(failures, "; ") + ")"
	}
	if ctx.Err() != nil {
		return engine, context.Cause(ctx)
	}
	if err != nil {
		return engine, fmt.Errorf("%w, and could not be fetched%s; %s", err, cause, engineAdvice)
	}
	c.Progress(m.settling(engine, cause), 0, Notice)
	_ = os.MkdirAll(filepath.Join(c.Dir, "engine"), 0o755) // in a read-only cache the notice is only repeated
	_ = textio.WriteString(c.settledPath(m, engine), "")
	return engine, nil
}

// settling words the notice that e is used although it falls short.
func (m machine) settling(e Engine, cause string) string {
	if os.Getenv("HONE_LLAMA_SERVER") != "" {
		return fmt.Sprintf("HONE_LLAMA_SERVER, %s, %s. Unset it to have hone install another.", e.Path, m.shortfall(e))
	}
	return fmt.Sprintf("The engine %s %s. No better one could be installed%s. `hone models pull` tries again; or %s.",
		e.Path, m.shortfall(e), cause, engineAdvice)
}

// settledPath is the file which records that the user was told of e's shortfall.
func (c Cache) settledPath(m machine, e Engine) string {
	key := sha256.Sum256([]byte(e.Path + m.shortfall(e)))
	return filepath.Join(c.Dir, "engine", fmt.Sprintf("settled-%.6x", key))
}

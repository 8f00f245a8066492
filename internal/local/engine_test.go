package local

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit"
)

// fakeEngine returns a script that answers hone's probes as llama-server does.
func fakeEngine(instructions, device string) string {
	return fmt.Sprintf(`#!/bin/sh
[ "$1" != --list-devices ] || { printf 'Available devices:\n  BLAS: MKL (0 MiB, 0 MiB free)\n%s\n'; exit; }
echo 'I system_info: n_threads = 2 (n_threads_batch = 2) / 2 | CPU : SSE3 = 1 | %s REPACK = 1 | ' >&2
exec /bin/sleep 60
`, device, instructions)
}

var (
	slowEngine   = fakeEngine("", "")
	fastEngine   = fakeEngine("AVX = 1 | AVX2 = 1 |", "")
	cudaEngine   = fakeEngine("", "  CUDA0: NVIDIA RTX PRO 5000 (73415 MiB, 73000 MiB free)")
	vulkanEngine = fakeEngine("AVX2 = 1 |", "  Vulkan0: AMD Radeon (RADV) (16368 MiB, 16000 MiB free)")
	brokenEngine = "#!/bin/sh\necho 'libgomp.so.1: cannot open shared object file' >&2\nexit 127\n"
)

func writeProgram(path, script string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(script), 0o700))
}

// A world is a mock machine, with the engines that it has and can get.
type world struct {
	machine machine
	// releases is by the archive's kind, and conda by the package's build.
	releases, conda map[string]string
	onPath, earlier string
	wrongDigest     bool

	cache    Cache
	notices  []string
	requests int
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.requests++
	var assets []map[string]any
	for kind, script := range w.releases {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		files := tar.NewWriter(zipped)
		must(0, files.WriteHeader(&tar.Header{Name: "llama/llama-server", Mode: 0o755, Size: int64(len(script))}))
		must(files.Write([]byte(script)))
		must(0, errors.Join(files.Close(), zipped.Close()))
		if path.Base(r.URL.Path) == kind {
			_, _ = out.Write(archive.Bytes())
			return
		}
		sum := sha256.Sum256(archive.Bytes())
		if w.wrongDigest {
			sum[0]++
		}
		assets = append(assets, map[string]any{
			"name": "llama-b" + engineBuild + "-bin-" + kind + ".tar.gz", "digest": fmt.Sprintf("sha256:%x", sum),
			"size": archive.Len(), "browser_download_url": "http://" + r.Host + "/" + kind,
		})
	}
	_ = json.NewEncoder(out).Encode(map[string]any{"assets": assets})
}

func (w *world) enter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the mock engines are shell scripts")
	}
	real, bin := thisMachine, t.TempDir()
	t.Cleanup(func() { thisMachine = real })
	if w.machine.os == "" {
		w.machine.os, w.machine.arch = "linux", "amd64"
	}
	thisMachine = func() machine { return w.machine }
	w.cache = cacheOn(t, w)
	w.cache.Progress = func(label string, _, total int64) {
		if total == Notice {
			w.notices = append(w.notices, label)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("HONE_LLAMA_SERVER", "")
	conda := "#!/bin/sh\ncase \"$*\" in\n"
	for build, script := range w.conda {
		writeProgram(filepath.Join(bin, build), script)
		conda += fmt.Sprintf("*llama.cpp=*=%s*) /bin/mkdir -p \"$5/bin\"; /bin/cp %q \"$5/bin/llama-server\";;\n", build, filepath.Join(bin, build))
	}
	writeProgram(filepath.Join(bin, "micromamba"), conda+"*) echo no such package; exit 1;;\nesac\n")
	if w.onPath != "" {
		writeProgram(filepath.Join(bin, "llama-server"), w.onPath)
	}
	if w.earlier != "" {
		dir := filepath.Join(w.cache.Dir, "engine", "b9222")
		writeProgram(filepath.Join(dir, "files", "bin", "llama-server"), w.earlier)
		writeProgram(filepath.Join(dir, "installed"), "")
	}
}

func TestTheBestEngineIsChosen(t *testing.T) {
	nvidia, amd := machine{"linux", "amd64", true, true}, machine{"linux", "amd64", false, true}
	releases := map[string]string{"ubuntu-x64": fastEngine, "ubuntu-vulkan-x64": vulkanEngine}
	conda := map[string]string{"cpu": slowEngine, "cuda": cudaEngine}
	for name, c := range map[string]struct {
		world
		// from is part of the engine's path, and notice of what the user is told.
		from, uses, notice string
	}{
		"the makers' release before conda": {world{releases: releases, conda: conda}, "-release", "with AVX2", ""},
		"CUDA for NVIDIA":                  {world{machine: nvidia, releases: releases, conda: conda}, "-cuda", "RTX PRO 5000 (CUDA0, 73415 MiB)", ""},
		"Vulkan without CUDA":              {world{machine: nvidia, releases: releases}, "-vulkan", "Vulkan0", ""},
		"Vulkan for other GPUs":            {world{machine: amd, releases: releases, conda: conda}, "-vulkan", "AMD Radeon (RADV)", ""},
		"Metal on a Mac": {
			world{machine: machine{os: "darwin", arch: "arm64"}, releases: map[string]string{"macos-arm64": fakeEngine("NEON = 1 |", "  MTL0: Apple M4 (10922 MiB, 10922 MiB free)")}},
			"-release", "Apple M4", "",
		},
		"a fast one on PATH":          {world{onPath: fastEngine, releases: releases}, "/00", "with AVX2", ""},
		"past a slow one on PATH":     {world{onPath: slowEngine, releases: releases}, "-release", "with AVX2", ""},
		"past one that misses a GPU":  {world{machine: nvidia, onPath: fastEngine, conda: conda}, "-cuda", "CUDA0", ""},
		"an earlier fast one is kept": {world{earlier: fastEngine, releases: releases}, "b9222/", "with AVX2", ""},
		"an earlier slow one is not":  {world{earlier: slowEngine, releases: releases}, "-release", "with AVX2", ""},
		"unless there is no other":    {world{earlier: slowEngine}, "b9222/", "without vector", "no such package"},
		"past a release that does not run": {
			world{releases: map[string]string{"ubuntu-x64": brokenEngine}, conda: conda}, "-conda", "without vector", "no vector instructions",
		},
		"a GPU that no build sees": {
			world{machine: nvidia, releases: map[string]string{"ubuntu-vulkan-x64": fakeEngine("AVX2 = 1 |", "  Vulkan0: llvmpipe (LLVM) (900 MiB, 900 MiB free)")}},
			"-vulkan", "with AVX2", "does not use this machine's GPU",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &c.world
			w.enter(t)
			if _, err := w.cache.FindEngine(t.Context()); w.requests > 0 || errors.Is(err, ErrNoEngine) != (w.onPath+w.earlier == "") {
				t.Errorf("FindEngine: %v, after %d requests", err, w.requests)
			}
			engine, err := w.cache.Engine(t.Context())
			if err != nil || !strings.Contains(engine.Path, c.from) || !strings.Contains(engine.String(), c.uses) {
				t.Fatalf("got %s at %s, %v", engine, engine.Path, err)
			}
			requests := w.requests
			if again, err := w.cache.Engine(t.Context()); err != nil || again.Path != engine.Path || w.requests != requests {
				t.Errorf("the second time: %s, %v, and %d more requests", again.Path, err, w.requests-requests)
			}
			if told := strings.Join(w.notices, "\n"); len(w.notices) != min(len(c.notice), 1) || !strings.Contains(told, c.notice) {
				t.Errorf("the user was told %q", w.notices)
			}
		})
	}
}

func TestAnUpgradeCanBeAskedForAgain(t *testing.T) {
	w := &world{earlier: slowEngine}
	w.enter(t)
	must(w.cache.Engine(t.Context()))
	w.releases = map[string]string{"ubuntu-x64": fastEngine}
	if !must(w.cache.Engine(t.Context())).Slow() || must(w.cache.UpgradeEngine(t.Context())).Slow() || must(w.cache.Engine(t.Context())).Slow() {
		t.Error("want the slow engine until the upgrade, and the fast one after it")
	}
}

func TestTheUsersOwnEngineIsUsedEvenIfSlow(t *testing.T) {
	w := &world{onPath: slowEngine, releases: map[string]string{"ubuntu-x64": fastEngine}}
	w.enter(t)
	t.Setenv("HONE_LLAMA_SERVER", "llama-server")
	for range 2 {
		if !must(w.cache.Engine(t.Context())).Slow() || w.requests > 0 || len(w.notices) != 1 {
			t.Errorf("%d requests, and the notices %q", w.requests, w.notices)
		}
	}
	t.Setenv("HONE_LLAMA_SERVER", "missing")
	if _, err := w.cache.Engine(t.Context()); err == nil || !strings.Contains(err.Error(), "correct or unset") {
		t.Error(err)
	}
}

func TestAReleaseThatFailsItsChecksumIsNotRun(t *testing.T) {
	w := &world{releases: map[string]string{"ubuntu-x64": fastEngine}, wrongDigest: true}
	w.enter(t)
	_, err := w.cache.Engine(t.Context())
	if text := fmt.Sprint(err); !strings.Contains(text, "checksum") || !strings.Contains(text, "install llama.cpp") {
		t.Error(err)
	}
}

func TestWindowsGetsCUDAWithItsRuntime(t *testing.T) {
	want := []string{"llama-b9222-bin-win-cuda-12.4-x64.zip", "cudart-llama-bin-win-cuda-12.4-x64.zip"}
	if got := (machine{os: "windows", arch: "amd64", nvidia: true}).builds()[0].archives; !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestHeavyEngineHasVectorInstructions(t *testing.T) {
	testkit.Heavy(t)
	hasThem := processorKind() != "" || runtime.GOARCH == "arm64"
	for range 30 { // The engine's log comes from a thread of its own, which the probe must wait for.
		engine := must(must(OpenCache(nil)).Engine(t.Context()))
		if engine.Vectors == "" || hasThem && engine.Slow() {
			t.Fatalf("%s is %s", engine.Path, engine)
		}
	}
}

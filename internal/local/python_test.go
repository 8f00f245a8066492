package local

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
)

func TestPythonIsInstalledOnceAndWithoutCUDA(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does PyTorch bring CUDA")
	}
	for tool, script := range map[string]string{"uv": "", "python3": `[ "$2" != venv ] || { /bin/mkdir -p "$3/bin"; /bin/cp "$0" "$3/bin/python"; }`} {
		bin, cache := t.TempDir(), Cache{Dir: t.TempDir(), Progress: ignoreProgress}
		log := filepath.Join(bin, "log")
		if err := os.WriteFile(filepath.Join(bin, tool), []byte("#!/bin/sh\necho \"$@\" >> "+log+"\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", bin)
		t.Setenv("HONE_TORCH_INDEX", "http://127.0.0.1/cpu")
		for range 2 {
			if _, err := cache.Python(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		calls, _ := os.ReadFile(log)
		if !regexp.MustCompile(`^.*venv.*\n.*install.*--index-url http://127.0.0.1/cpu torch==.*\n.*install.*peft==.*\n$`).Match(calls) {
			t.Errorf("%s was called with:\n%s", tool, calls)
		}
	}
}

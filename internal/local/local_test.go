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
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// A fakeHub serves the tiny llama model as owner/tiny.
type fakeHub struct {
	mu sync.Mutex
	// ranges has the Range header of each request for the weights.
	ranges []string
	// damage changes the weights that the nth such request gets.
	damage func(n int, data []byte) []byte
}

const tinyModel = "gguf/testdata/llama/"

func (h *fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch data, _ := os.ReadFile(tinyModel + path.Base(r.URL.Path)); {
	case !strings.Contains(r.URL.Path, "owner/tiny"):
		http.NotFound(w, r)
	case strings.Contains(r.URL.Path, "/tree/c0ffee"):
		var tree []map[string]any
		for _, name := range []string{"config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors"} {
			data, _ := os.ReadFile(tinyModel + name)
			tree = append(tree, map[string]any{"path": name, "size": len(data), "lfs": map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256(data))}})
		}
		_ = json.NewEncoder(w).Encode(tree)
	case strings.HasPrefix(r.URL.Path, "/api/"):
		_, _ = fmt.Fprint(w, `{"sha":"c0ffee"}`)
	default:
		if h.mu.Lock(); strings.HasSuffix(r.URL.Path, ".safetensors") {
			if h.ranges = append(h.ranges, r.Header.Get("Range")); h.damage != nil {
				data = h.damage(len(h.ranges), data)
			}
		}
		h.mu.Unlock()
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func cacheOn(t *testing.T, handler http.Handler) Cache {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HONE_LLAMA_RELEASE", server.URL+"/release")
	return Cache{t.TempDir(), func(string, int64, int64) {}}
}

func TestTwoFetchesShareOneDownload(t *testing.T) {
	hub := &fakeHub{}
	cache := cacheOn(t, hub)
	var fetches sync.WaitGroup
	for range 4 {
		fetches.Go(func() {
			if path, err := cache.Fetch(t.Context(), "owner/tiny"); err != nil || !exists(path) {
				t.Error(path, err)
			}
		})
	}
	fetches.Wait()
	if models, err := cache.List(); err != nil || len(hub.ranges) != 1 || len(models) != 1 || !models[0].Ready {
		t.Errorf("%d downloads gave %+v, %v", len(hub.ranges), models, err)
	}
	if err := cache.Remove(t.Context(), "owner/tiny"); err != nil || exists(cache.modelDir("owner/tiny")) {
		t.Errorf("not removed: %v", err)
	}
}

func TestACutDownloadGoesOn(t *testing.T) {
	hub := &fakeHub{damage: func(n int, data []byte) []byte {
		if n == 1 {
			return data[:1000]
		}
		return data
	}}
	if _, err := cacheOn(t, hub).Fetch(t.Context(), "owner/tiny"); err != nil || fmt.Sprint(hub.ranges) != "[ bytes=1000-]" {
		t.Errorf("%v after %q", err, hub.ranges)
	}
}

func TestADamagedDownloadIsDiscarded(t *testing.T) {
	cache := cacheOn(t, &fakeHub{damage: func(n int, data []byte) []byte {
		if n == 1 {
			data[len(data)-1]++
		}
		return data
	}})
	if path, err := cache.Fetch(t.Context(), "owner/tiny"); err == nil || !strings.Contains(err.Error(), "checksum") || exists(path) {
		t.Fatal(err)
	}
	if _, err := cache.Fetch(t.Context(), "owner/tiny"); err != nil {
		t.Error(err)
	}
}

func TestAnUnknownModelLeavesNothing(t *testing.T) {
	cache := cacheOn(t, &fakeHub{})
	for _, name := range []string{"owner/other", "tiny", "../owner/tiny"} {
		if _, err := cache.Fetch(t.Context(), name); !errors.Is(err, ErrUnknown) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if models, _ := cache.List(); len(models) > 0 {
		t.Error(models)
	}
}

func TestTheReleaseArchiveIsVerified(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	if err := errors.Join(files.WriteHeader(&tar.Header{Name: "llama/llama-server", Mode: 0o755}), files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	t.Setenv("HONE_LLAMA_SERVER", "")
	for sum, sound := range map[[32]byte]bool{sha256.Sum256(archive.Bytes()): true, {}: false} {
		engine, err := cacheOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/release" {
				_, _ = w.Write(archive.Bytes())
				return
			}
			_, _ = fmt.Fprintf(w, `{"assets":[{"name":"llama-b%s-bin-%s","digest":"sha256:%x","size":%d,"browser_download_url":"http://%s/file"}]}`,
				engineBuild, releaseArchives[runtime.GOOS+"/"+runtime.GOARCH], sum, archive.Len(), r.Host)
		})).Engine(t.Context())
		if exists(engine) != sound || !sound && !strings.Contains(err.Error(), "install llama.cpp") {
			t.Errorf("sound %v: %q, %v", sound, engine, err)
		}
	}
}

func TestPythonIsInstalledOnceAndWithoutCUDA(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does PyTorch bring CUDA")
	}
	for tool, script := range map[string]string{"uv": "", "python3": `[ "$2" != venv ] || { /bin/mkdir -p "$3/bin"; /bin/cp "$0" "$3/bin/python"; }`} {
		bin, cache := t.TempDir(), Cache{t.TempDir(), func(string, int64, int64) {}}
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

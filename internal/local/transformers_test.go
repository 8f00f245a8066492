package local

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compare holds the engine's tokens and log-probabilities to those in dir.
func compare(t *testing.T, cache Cache, model, adapter, dir string, tolerance float64) {
	t.Helper()
	server, err := cache.Serve(t.Context(), model, adapter)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	expected := gjson.ParseBytes(must(os.ReadFile(filepath.Join(dir, "expected.json"))))
	tokens := must(server.call(t.Context(), "/tokenize", map[string]any{"content": expected.Get("text").Str, "add_special": true}))
	if got, want := tokens.Get("tokens|@ugly").Raw, expected.Get("tokens|@ugly").Raw; got != want {
		t.Errorf("tokens %s, want %s", got, want)
	}
	// The second time, all but the last token is cached, which takes the kernels for writing.
	for range 2 {
		top := must(server.call(t.Context(), "/completion", map[string]any{
			"prompt": expected.Get("prompt").Value(), "n_predict": 1, "n_probs": 384, "grammar": `root ::= "a"`,
		})).Get("completion_probabilities.0.top_logprobs")
		for id, want := range expected.Get("logprobs").Map() {
			if got := top.Get("#(id==" + id + ").logprob"); !got.Exists() || math.Abs(got.Num-want.Num) > tolerance {
				t.Errorf("%s, token %s: %v, want %v", filepath.Base(model), id, got, want)
			}
		}
	}
}

func TestHeavyMatchesTransformers(t *testing.T) {
	testkit.Heavy(t)
	cache, models := must(OpenCache(nil)), t.TempDir()
	python := must(cache.Python(t.Context()))
	if out, err := exec.CommandContext(t.Context(), python, "gguf/testdata/make.py", models).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	entries := must(os.ReadDir(models))
	if len(entries) != 8 {
		t.Fatalf("make.py wrote %v", entries)
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			dir, out := filepath.Join(models, entry.Name()), t.TempDir()
			// With quantised weights, the engine rounds the activations to 8 bits too.
			for format, tolerance := range map[gguf.Format]float64{gguf.F32: 0.02, gguf.F16: 0.03, gguf.Q8: 0.25, gguf.Q4: 0.25} {
				model := filepath.Join(out, string(format))
				if err := cache.repackFolder(t.Context(), dir, format, model); err != nil {
					t.Fatal(err)
				}
				compare(t, cache, model, "", dir, tolerance)
			}
			peft, adapter := filepath.Join(dir, "adapter"), filepath.Join(out, "adapter.gguf")
			if err := cache.RepackAdapter(peft, dir, adapter); err != nil {
				t.Fatal(err)
			}
			compare(t, cache, filepath.Join(out, string(gguf.F32)), adapter, peft, 0.02)
		})
	}
}

package gguf_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var data bytes.Buffer
	path := filepath.Join(t.TempDir(), "x.gguf")
	if err := write(&data); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// compare holds llama-server's log-probabilities to those in dir.
func compare(t *testing.T, model, adapter, dir string, tolerance float64) {
	t.Helper()
	server := must(must(local.OpenCache(nil)).Serve(t.Context(), model, adapter))
	defer server.Stop()
	expected := gjson.ParseBytes(must(os.ReadFile(filepath.Join(dir, "expected.json"))))
	body := must(json.Marshal(map[string]any{"prompt": expected.Get("prompt").Value(), "n_predict": 1, "n_probs": 258, "grammar": `root ::= "a"`}))
	req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/completion", bytes.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+server.Key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	top := gjson.GetBytes(must(io.ReadAll(resp.Body)), "completion_probabilities.0.top_logprobs")
	for id, want := range expected.Get("logprobs").Map() {
		if got := top.Get("#(id==" + id + ").logprob"); !got.Exists() || math.Abs(got.Num-want.Num) > tolerance {
			t.Errorf("%s, token %s: %v, want %v", dir, id, got, want)
		}
	}
}

func TestHeavyMatchesTransformers(t *testing.T) {
	testkit.Heavy(t)
	for _, architecture := range []string{"llama", "qwen2", "qwen3"} {
		dir := filepath.Join("testdata", architecture)
		exact := written(t, func(w io.Writer) error { return gguf.Model(w, dir, gguf.Options{Exact: true}) })
		quantized := written(t, func(w io.Writer) error { return gguf.Model(w, dir, gguf.Options{}) })
		adapter := written(t, func(w io.Writer) error { return gguf.Adapter(w, filepath.Join(dir, "adapter"), dir) })
		compare(t, exact, "", dir, 0.02)
		compare(t, quantized, "", dir, 0.15)
		compare(t, exact, adapter, filepath.Join(dir, "adapter"), 0.02)
	}
}

// edited returns a copy of the llama model with one file changed.
func edited(t *testing.T, name string, edit func([]byte) []byte) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/llama")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, edit(must(os.ReadFile(path))), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestWhatIsNotHandledIsRefusedByName(t *testing.T) {
	for name, edit := range map[string][3]string{
		"gemma":        {"config.json", `"llama"`, `"gemma"`},
		"rope_scaling": {"config.json", `"default"`, `"yarn"`},
		"tokenizer":    {"tokenizer.json", `"BPE"`, `"Unigram"`},
		"DoRA":         {"adapter/adapter_config.json", `"use_dora": false`, `"use_dora": true`},
	} {
		dir := edited(t, edit[0], func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(edit[1]), []byte(edit[2])) })
		err := gguf.Supports(dir)
		if err == nil {
			err = gguf.Adapter(io.Discard, filepath.Join(dir, "adapter"), dir)
		}
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCutWeightsAreAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		dir := edited(t, "model.safetensors", func(data []byte) []byte { return data[:random.IntN(len(data))>>random.IntN(12)] })
		if gguf.Model(io.Discard, dir, gguf.Options{}) == nil {
			t.Fatal("a cut file was repacked")
		}
	}
}

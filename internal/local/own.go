package local

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// AdapterFile is the name of an adapter for llama.cpp, in the folder of its PEFT files.
const AdapterFile = "adapter.gguf"

// An OwnServer is one that the user runs: vLLM, llama.cpp or Ollama.
type OwnServer struct {
	BaseURL, Key string
	Headers      map[string]string
}

// IsHere reports whether the server is on this machine.
func (o OwnServer) IsHere() bool {
	u, err := url.Parse(o.BaseURL)
	if err != nil {
		return false
	}
	ip := net.ParseIP(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// The servers that take adapters, as they name themselves.
const (
	LlamaCpp = "llamacpp"
	VLLM     = "vllm"
)

// Probe returns the server's name for itself, or an error unless it answers.
func (o OwnServer) Probe(ctx context.Context) (kind string, err error) {
	models, err := o.call(ctx, "models", nil)
	return kindOf(models), err
}

func kindOf(models gjson.Result) string { return models.Get("data.0.owned_by").Str }

// Attach makes sure that a call to the model name gets the adapter at path, a PEFT folder or a file in
// one, or for "" no adapter. vLLM loads it under that name. llama.cpp must have been started with it.
func (o OwnServer) Attach(ctx context.Context, name, path string) error {
	models, err := o.call(ctx, "models", nil)
	folder, file := AdapterFolder(path), path
	if folder == path {
		file = filepath.Join(path, AdapterFile)
	}
	isLoaded := slices.ContainsFunc(models.Get("data.#.id").Array(), func(id gjson.Result) bool { return id.Str == name })
	switch {
	case kindOf(models) == LlamaCpp:
		loaded, err := o.call(ctx, "/lora-adapters", nil)
		applied := loaded.Get("#(scale!=0)#.path").Array()
		// The server may know the file by a relative path, or by one in a container.
		tail := func(file string) string { return filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file)) }
		switch {
		case err != nil, path == "" && len(applied) == 0, len(applied) == 1 && tail(applied[0].Str) == tail(file):
			return err
		case path == "":
			return fmt.Errorf("llama.cpp at %s has an adapter where the base is wanted; start it without --lora", o.BaseURL)
		}
		return fmt.Errorf("llama.cpp at %s does not have the adapter; start it with --lora %s", o.BaseURL, file)
	case err != nil || path == "" || isLoaded:
		return err
	}
	if _, err := o.call(ctx, "load_lora_adapter", map[string]any{"lora_name": name, "lora_path": folder}); err != nil {
		return fmt.Errorf("%w; start vLLM with --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING=True", err)
	}
	return nil
}

// Detach has vLLM unload an adapter, if it has it.
func (o OwnServer) Detach(name string) {
	_, _ = o.call(context.Background(), "unload_lora_adapter", map[string]any{"lora_name": name})
}

// UnloadFromOllama frees a model's memory if the server is Ollama, and waits a while for that.
func (o OwnServer) UnloadFromOllama(ctx context.Context, model string) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	isIt := func(name gjson.Result) bool {
		return strings.EqualFold(name.Str, model) || strings.EqualFold(name.Str, model+":latest")
	}
	for ; ; time.Sleep(200 * time.Millisecond) {
		running, _ := o.call(ctx, "/api/ps", nil) // Another server has no such route.
		if !slices.ContainsFunc(running.Get("models.#.name").Array(), isIt) {
			return
		}
		if _, err := o.call(ctx, "/api/generate", map[string]any{"model": model, "keep_alive": 0}); err != nil {
			return
		}
	}
}

// call posts a body, or without one gets the route. A route that starts with a slash is not under /v1.
func (o OwnServer) call(ctx context.Context, route string, body map[string]any) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	base := strings.TrimRight(o.BaseURL, "/")
	method, address, data := http.MethodGet, base+"/"+route, []byte(nil)
	if strings.HasPrefix(route, "/") {
		address = strings.TrimSuffix(base, "/v1") + route
	}
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body) // Strings and numbers always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(data))
	if err != nil {
		return gjson.Result{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	if o.Key != "" {
		req.Header.Set("Authorization", "Bearer "+o.Key)
	}
	for name, value := range o.Headers {
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return gjson.Result{}, &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("the server does not answer (%v); start it", err)}
	}
	defer resp.Body.Close()
	said, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if resp.StatusCode != http.StatusOK {
		return gjson.Result{}, fmt.Errorf("%s answered %s with %s: %.300s", req.URL.Host, route, resp.Status, bytes.TrimSpace(said))
	}
	return gjson.ParseBytes(said), err
}

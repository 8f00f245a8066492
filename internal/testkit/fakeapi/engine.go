package fakeapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const upstreamVariable = "FAKE_ENGINE_UPSTREAM"

// UseAsEngine makes the test binary stand in for llama-server, before the scripted models at a URL. Its TestMain must call [Main].
func UseAsEngine(t *testing.T, upstream string) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HONE_CACHE", t.TempDir())
	t.Setenv("HONE_LLAMA_SERVER", self)
	t.Setenv(upstreamVariable, upstream)
}

// Main runs the tests, unless this process was started as the engine.
func Main(m *testing.M) {
	if upstream, err := url.Parse(os.Getenv(upstreamVariable)); err == nil && upstream.Host != "" {
		serveAsEngine(upstream)
		return
	}
	m.Run()
}

// serveAsEngine passes each call on, with the folder of its adapter, or else "base", as the model.
func serveAsEngine(upstream *url.URL) {
	flag := func(name string) string {
		if at := slices.Index(os.Args, name); at >= 0 {
			return os.Args[at+1]
		}
		return ""
	}
	if flag("--model") == "" { // This is a probe.
		fmt.Println("listening")
		return
	}
	model := "base"
	if adapter := flag("--lora"); adapter != "" {
		model = filepath.Dir(adapter)
	}
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+flag("--port"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]any
		if strings.HasSuffix(r.URL.Path, "/chat/completions") && json.NewDecoder(r.Body).Decode(&request) == nil {
			request["model"] = model
			body, _ := json.Marshal(request) // It was JSON.
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			proxy.ServeHTTP(w, r)
		} else if r.URL.Path != "/health" {
			http.NotFound(w, r)
		}
	})))
}

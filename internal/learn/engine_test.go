package learn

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

// upstreamVariable makes the test binary a stand-in for llama-server, before the scripted models at that URL.
const upstreamVariable = "FAKE_ENGINE_UPSTREAM"

func TestMain(m *testing.M) {
	if upstream := os.Getenv(upstreamVariable); upstream != "" {
		serveAsEngine(must(url.Parse(upstream)))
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
			body := must(json.Marshal(request))
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			proxy.ServeHTTP(w, r)
		} else if r.URL.Path != "/health" {
			http.NotFound(w, r)
		}
	})))
}

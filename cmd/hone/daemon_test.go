package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/testkit/fakeapi"
)

// A site is a folder of specs, a store and a model for servers and workers to share.
type site struct {
	*testing.T
	dir, home string
	env       []string

	mu    sync.Mutex
	calls []gjson.Result
	// held counts the calls that wait for release, or for their client to go.
	held    int
	release chan struct{}
}

const greetSpec = "prompt: 'Greet: {{input}}'\nsystem: Be kind.\nrubric: [{id: hello, contains: Hello}]\n"

// newSite has a writer whose second draft passes. Given "hold", that one waits.
func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), home: t.TempDir(), release: make(chan struct{})}
	model := httptest.NewServer(fakeapi.Server{Answer: s.answer})
	t.Cleanup(model.Close)
	s.env = []string{"OPENAI_BASE_URL=" + model.URL + "/v1", "OLLAMA_HOST=" + model.URL, "HONE_WRITER=openai/writer", "HONE_JUDGE=openai/judge"}
	s.write("greet.yaml", greetSpec)
	s.write("strict.yaml", "rubric: [{contains: never}]\nnot_passed: error\nlimits: {rounds: 1}\n")
	return s
}

func (s *site) answer(call fakeapi.Call) fakeapi.Reply {
	s.mu.Lock()
	s.calls = append(s.calls, call.JSON)
	s.mu.Unlock()
	asked := call.JSON.Get("messages").Raw
	switch {
	case call.JSON.Get("model").Str == "judge":
		return fakeapi.Reply{Text: call.OnEachCriterion(`"reason": "It greets.", "faults": [], "verdict": "pass"`)}
	case call.JSON.Get("model").Str == "pupil" && strings.Contains(asked, "Hello"): // It learns from an example, or from feedback.
		named := regexp.MustCompile(`Greet: (\w+)`).FindAllStringSubmatch(asked, -1)
		return fakeapi.Reply{Text: "Hello, " + named[len(named)-1][1] + "."}
	case !strings.Contains(asked, "Good day"):
		return fakeapi.Reply{Text: "Good day, <script>document.title = 'run'</script> friend."}
	case strings.Contains(asked, "Greet: hold"):
		s.hold(1)
		defer s.hold(-1)
		select {
		case <-s.release:
		case <-call.Context().Done():
		}
	}
	return fakeapi.Reply{Text: "Hello, friend."}
}

func (s *site) hold(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += change
	return s.held
}

func (s *site) awaitHeld(n int) {
	s.Helper()
	s.await(fmt.Sprint(n, " calls in flight"), func() bool { return s.hold(0) == n })
}

func (s *site) seen() []gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for", what)
		}
	}
}

func (s *site) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := command(s.T, s.home, args...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, s.env...)
	return cmd
}

// A daemon is a running `hone serve` or `hone worker`.
type daemon struct {
	*site
	*exec.Cmd
	url string
	log *proc.Buffer
}

var ready = regexp.MustCompile(`"listening","url":"([^"]+)"|taking runs`)

func (s *site) start(args ...string) daemon {
	s.Helper()
	d := daemon{site: s, Cmd: s.command(args...), log: &proc.Buffer{Limit: 1 << 20}}
	d.Stderr = d.log
	if err := d.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		if _ = d.Wait(); s.Failed() {
			s.Logf("%s:\n%s", args[0], d.log)
		}
	})
	s.await("hone "+args[0], func() bool { return ready.MatchString(d.log.String()) || strings.Contains(d.log.String(), "hone: ") })
	if m := ready.FindStringSubmatch(d.log.String()); m != nil {
		d.url = m[1]
		return d
	}
	s.Fatal(d.log)
	return d
}

func (s *site) serve(args ...string) daemon {
	return s.start(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
}

// A response is read whole.
type response struct {
	*http.Response
	t    *testing.T
	text string
}

// call posts a body, or with none gets. headers are names and values in turn.
func (d daemon) call(path, body string, headers ...string) response {
	d.Helper()
	req, _ := http.NewRequestWithContext(d.Context(), map[bool]string{true: "GET", false: "POST"}[body == ""], d.url+path, strings.NewReader(body))
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		d.Errorf("%s: %v", path, err)
		return response{&http.Response{}, d.T, ""}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return response{resp, d.T, string(text)}
}

func (r response) get(path string) string { return gjson.Get(r.text, path).String() }

// want checks the status, and that the body holds each text.
func (r response) want(status int, texts ...string) response {
	r.t.Helper()
	if r.StatusCode != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(r.text, text) }) {
		_, page, _ := strings.Cut(r.text, "<main")
		r.t.Errorf("got %d %.4000s, want %d with %q", r.StatusCode, cmp.Or(page, r.text), status, texts)
	}
	return r
}

const heldRun = `{"spec": "greet", "vars": {"input": "hold"}, "wait": false}`

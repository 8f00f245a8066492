package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/testkit/fakeapi"
)

// command returns hone with a home of its own and nothing else from the environment.
// HONE_TEST_BINARY names a released binary to run in place of this source.
func command(t *testing.T, home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("HONE_TEST_BINARY"), "hone"), args...)
	cmd.Env = []string{"HONE_HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE")}
	return cmd
}

// answerSlowly takes three drafts and six calls to pass.
func answerSlowly(call fakeapi.Call) fakeapi.Reply {
	asked := call.JSON.Get("messages").Raw
	switch {
	case call.JSON.Get("model").Str == "judge" && strings.Contains(asked, "third"):
		return fakeapi.Reply{Text: `{"kind": {"verdict": "pass"}}`}
	case call.JSON.Get("model").Str == "judge":
		return fakeapi.Reply{Text: `{"kind": {"verdict": "fail"}}`}
	case strings.Contains(asked, "draft 2"):
		return fakeapi.Reply{Text: "the second"}
	case strings.Contains(asked, "fail"):
		return fakeapi.Reply{Text: "the third"}
	}
	return fakeapi.Reply{Text: "the first"}
}

func writeSpec(t *testing.T, url string) string {
	path := filepath.Join(t.TempDir(), "spec.yaml")
	spec := fmt.Sprintf("prompt: Write.\nrubric: [{id: kind, judge: Is kind.}]\n"+
		"writer: {model: openai/writer, base_url: %[1]q}\njudge: {model: anthropic/judge, base_url: %[1]q}\n", url)
	if err := os.WriteFile(path, []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A saboteur is a server that fails, or kills its client, at random calls.
type saboteur struct {
	mu     sync.Mutex
	random *rand.Rand
	client *exec.Cmd
	// calls are the requests that arrived, in order.
	calls         []string
	kills, faults int
}

func (s *saboteur) answer(call fakeapi.Call) fakeapi.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call.JSON.Get("messages").Raw)
	reply, process := answerSlowly(call), s.client.Process
	switch s.random.IntN(12) {
	case 0, 1: // with the call in flight
		_ = process.Kill()
	case 2, 3, 4: // as the reply is read, recorded or acted on
		time.AfterFunc(time.Duration(s.random.IntN(3000))*time.Microsecond, func() { _ = process.Kill() })
	case 5:
		s.faults++
		return []fakeapi.Reply{
			{Status: http.StatusTooManyRequests, RetryAfter: "0"}, {Status: http.StatusBadGateway},
			{Status: http.StatusUnauthorized}, {Text: "the fi", Broken: true},
		}[s.random.IntN(4)]
	}
	return reply
}

// finish starts a run, and resumes it until it passes.
func (s *saboteur) finish(t *testing.T) (result hone.Result) {
	home := t.TempDir()
	server := httptest.NewServer(fakeapi.Server{Answer: s.answer})
	defer server.Close()
	args := []string{"run", writeSpec(t, server.URL), "--json"}
	for range 100 {
		var out, notes bytes.Buffer
		s.mu.Lock()
		s.client = command(t, home, args...)
		s.client.Stdout, s.client.Stderr = &out, &notes
		err := s.client.Start()
		s.mu.Unlock()
		if err != nil {
			t.Fatal(err)
		}
		if s.client.Wait() == nil {
			if err := json.Unmarshal(out.Bytes(), &result); err != nil {
				t.Fatal(err)
			}
			return result
		}
		switch s.client.ProcessState.ExitCode() {
		case -1:
			s.kills++
		case 2:
			t.Fatalf("cannot resume: %s", &notes)
		}
		args = []string{"runs", "resume", "last", "--json"}
	}
	t.Fatal("the run never passed")
	return result
}

func TestKillsAndFaultsLoseNoRunAndRepeatNoFinishedCall(t *testing.T) {
	t.Parallel()
	kills, faults := 0, 0
	for seed := uint64(0); kills < 200; seed++ {
		s := &saboteur{random: rand.New(rand.NewPCG(seed, 0))}
		result := s.finish(t)
		kills, faults = kills+s.kills, faults+s.faults
		if result.Output != "the third" || len(result.Rounds) != 3 {
			t.Fatalf("seed %d: got %+v", seed, result)
		}
		// Only the call in flight may come again, so repeats are neighbours.
		if distinct := len(slices.Compact(slices.Clone(s.calls))); distinct != 6 || len(s.calls) > 6+s.kills+s.faults {
			t.Fatalf("seed %d: a finished call was repeated, after %d kills and %d faults: %q", seed, s.kills, s.faults, s.calls)
		}
	}
	t.Logf("%d kills and %d faults", kills, faults)
}

func TestTwentyProcessesShareANewPrivateStore(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(fakeapi.Server{Answer: answerSlowly})
	defer server.Close()
	home, spec := filepath.Join(t.TempDir(), "home"), writeSpec(t, server.URL)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if out, err := command(t, home, "run", spec).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	all.Wait()
	out, err := command(t, home, "runs", "list", "--json").Output()
	if passed := bytes.Count(out, []byte(`"stop": "passed"`)); err != nil || passed != 20 {
		t.Errorf("%d runs passed (%v), want 20", passed, err)
	}
	files, _ := filepath.Glob(filepath.Join(home, "*"))
	for _, path := range append(files, home) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others (%v)", path, err)
		}
	}
}

package main

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

// portableDir is the working folder of whichever process reads it. A store holds
// absolute paths, and digests of them. With $PWD set to this, hone records and
// looks up the same paths in any folder on any Linux machine, so a release's
// store is tested exactly as that release wrote it.
const portableDir = "/proc/self/cwd"

// modelAddress is fixed, because a batch reuses only the replies of the same server.
const modelAddress = "127.0.0.25:24817"

// A releaseSite holds a release's input files. Its models go by the customer that
// a request names, and never by the wording of hone's prompts.
type releaseSite struct {
	*site

	mu sync.Mutex
	// asked counts the calls by model and customer, as in "judge Ada".
	asked map[string]int
	// hangs names the calls that are never answered, as in "judge Ada 2".
	hangs []string
	// drafts are the writer's replies to each customer. The last one repeats.
	drafts []string
}

// The judge fails a draft unless it says "Sorry".
const (
	curtDraft  = `{"reply":"Good day, %s."}`
	sorryDraft = `{"reply":"Sorry, %s."}`
)

var customerName = regexp.MustCompile(`\b(Ada|Bo|Cy|Di|Eve|Flo|Gus)\b`)

func newReleaseSite(t *testing.T, release string) *releaseSite {
	if runtime.GOOS != "linux" {
		t.Skip("needs " + portableDir)
	}
	s := &releaseSite{site: newSite(t), asked: map[string]int{}}
	s.drafts, s.dir = []string{curtDraft, sorryDraft}, t.TempDir()
	s.copyFolder(filepath.Join(release, "files"), s.dir)
	model := &httptest.Server{Config: &http.Server{Handler: fakeapi.Server{Answer: s.answer}}}
	s.await(modelAddress+" to be free", func() bool {
		model.Listener, _ = net.Listen("tcp", modelAddress)
		return model.Listener != nil
	})
	model.Start()
	t.Cleanup(model.Close)
	s.env = append(s.env, "OPENAI_BASE_URL="+model.URL+"/v1", "PWD="+portableDir, "TZ=UTC")
	return s
}

func (s *site) copyFolder(from, to string) {
	s.Helper()
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		s.Fatal(err)
	}
}

func (s *releaseSite) answer(call fakeapi.Call) fakeapi.Reply {
	model, request := call.JSON.Get("model").Str, call.JSON.Get("messages").Raw
	customer := customerName.FindString(request)
	name := strings.TrimSpace(model + " " + customer)
	s.mu.Lock()
	s.asked[name]++
	n, drafts, hangs := s.asked[name], s.drafts, s.hangs
	s.mu.Unlock()
	for _, hang := range hangs {
		if hang == fmt.Sprint(name, " ", n) {
			s.hold(1)
			defer s.hold(-1)
			<-call.Context().Done()
		}
	}
	switch model {
	case "writer":
		return fakeapi.Reply{Text: fmt.Sprintf(drafts[min(n, len(drafts))-1], customer)}
	case "teacher":
		return fakeapi.Reply{Text: "It is Lima."}
	}
	verdict := `"reason": "It is curt.", "faults": [{"quote": "Good day", "problem": "curt", "fix": "Apologise."}], "verdict": "fail"`
	if model == "examiner" || strings.Contains(request, "Sorry, ") {
		verdict = `"reason": "It apologises.", "faults": [{"quote": "Sorry", "problem": "brief", "severity": "minor"}], "verdict": "pass"`
	}
	return fakeapi.Reply{Text: call.OnEachCriterion(verdict)}
}

// wantCalls checks which calls have reached the models since it was last called.
func (s *releaseSite) wantCalls(want map[string]int) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !maps.Equal(s.asked, want) {
		s.Errorf("the models got the calls %v, want %v", s.asked, want)
	}
	clear(s.asked)
}

// output runs hone, which must exit with status, and returns its standard output.
func (s *site) output(status int, args ...string) string {
	s.Helper()
	var notes strings.Builder
	cmd := s.command(args...)
	cmd.Stderr = &notes
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		s.Errorf("hone %s: %v, want status %d\n%.2000s\n%s",
			strings.Join(args, " "), cmp.Or[any](err, "status 0"), status, out, &notes)
	}
	return string(out)
}

// printed is output for a command that succeeds, with --json.
func (s *site) printed(args ...string) gjson.Result {
	s.Helper()
	return gjson.Parse(s.output(0, append(args, "--json")...))
}

// jsonValues splits a text of JSON values, such as JSON Lines.
func jsonValues(text string) (values []gjson.Result) {
	gjson.ForEachLine(text, func(value gjson.Result) bool {
		values = append(values, value)
		return true
	})
	return values
}

// These commands were killed when a release was recorded, and are given again.
var (
	unfinishedBatch    = []string{"batch", "order.yaml", "orders.csv", "--jobs", "1"}
	unfinishedTraining = []string{"train", "training/facts.yaml"}
)

package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/internal/testkit/fakeapi"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"hone": main}) }

// TestScripts runs the command line against a scripted server. The writer is
// openai/writer and the judge openai/judge; see scripted for their replies.
func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	goEnv, err := exec.CommandContext(t.Context(), "go", "env", "-json").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field},
		Condition:           installed,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(fakeapi.Server{Answer: scripted(env.WorkDir)})
			env.Defer(server.Close)
			env.Vars = append(env.Vars,
				"SERVER="+server.URL, "OPENAI_BASE_URL="+server.URL+"/v1", "ANTHROPIC_BASE_URL="+server.URL,
				"HONE_WRITER=openai/writer", "HONE_JUDGE=openai/judge", "REPOSITORY="+repository,
				"HONE_HOME="+filepath.Join(env.WorkDir, ".home"), "HONE_CACHE="+filepath.Join(env.WorkDir, ".cache"),
				"HF_ENDPOINT="+server.URL, "HONE_LLAMA_RELEASE="+server.URL)
			for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
				env.Setenv(name, gjson.GetBytes(goEnv, name).Str)
			}
			return nil
		},
	})
}

// installed decides a script's conditions: [has:NAME] holds if the program NAME
// is on PATH, and [python:NAME] if Python can import NAME. In CI both must hold.
func installed(condition string) (bool, error) {
	var err error
	switch kind, name, _ := strings.Cut(condition, ":"); kind {
	case "has":
		_, err = exec.LookPath(name)
	case "python":
		err = exec.Command("python3", "-c", "import "+name).Run()
	default:
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	if err != nil && testkit.Strict() {
		return false, fmt.Errorf("HONE_TEST_STRICT forbids skipping: %w", err)
	}
	return err == nil, nil
}

var (
	replySeparator = regexp.MustCompile(`(?m)^---\n`)
	directive      = regexp.MustCompile(`^!(\w+) ?(.*)\n?`)
)

// scripted answers for model M from the file M.replies, in which "---" parts
// the replies and the last one repeats. A reply may start with a line "!cut",
// "!hang", "!401" or "!if TEXT"; the last kind answers every request that
// holds TEXT. Each request's key and texts are added to M.log.
func scripted(dir string) func(fakeapi.Call) fakeapi.Reply {
	var mu sync.Mutex
	calls := map[string]int{}
	next := func(call fakeapi.Call) string {
		mu.Lock()
		defer mu.Unlock()
		base := filepath.Join(dir, call.JSON.Get("model").Str)
		asked := call.JSON.Get("system").String() + call.JSON.Get("messages.@pretty").Raw
		old, _ := os.ReadFile(base + ".log")
		key := call.Header.Get("Authorization") + call.Header.Get("X-Api-Key")
		_ = os.WriteFile(base+".log", fmt.Appendf(old, "CALL %s\n%s\n", key, strings.ReplaceAll(asked, `\n`, "\n")), 0o600)
		script, err := os.ReadFile(base + ".replies")
		if err != nil {
			return "!404\nno such model"
		}
		var inTurn []string
		for _, reply := range replySeparator.Split(string(script), -1) {
			switch m := directive.FindStringSubmatch(reply); {
			case m == nil || m[1] != "if":
				inTurn = append(inTurn, reply)
			case strings.Contains(asked, m[2]):
				return reply[len(m[0]):]
			}
		}
		calls[base]++
		return inTurn[min(calls[base], len(inTurn))-1]
	}
	return func(call fakeapi.Call) fakeapi.Reply {
		text := strings.TrimSuffix(next(call), "\n")
		m := directive.FindStringSubmatch(text)
		if m == nil {
			return fakeapi.Reply{Text: text}
		}
		if m[1] == "hang" {
			<-call.Context().Done()
		}
		status, _ := strconv.Atoi(m[1])
		return fakeapi.Reply{Text: text[len(m[0]):], Status: status, CutOff: m[1] == "cut"}
	}
}

// exits runs a command that must end with a status: exits 1 hone run spec.yaml
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// field compares a gjson path in the last output with a value: field stop passed
func field(ts *testscript.TestScript, _ bool, args []string) {
	value := gjson.Get(ts.ReadFile("stdout"), args[0])
	got := value.Str
	if value.Type != gjson.String {
		got = value.Get("@ugly").Raw
	}
	if got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

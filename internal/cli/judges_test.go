package cli

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

func TestMain(m *testing.M) { fakeapi.Main(m) }

// A desk is a folder with a spec whose large judge passes a draft that says sorry.
type desk struct {
	*testing.T
	largeCalls atomic.Int64
}

const copyingTrainer = `{command: 'cp model/adapter/* "$HONE_ADAPTER" && cp "$HONE_TRAIN_DATA" rows.jsonl'}`

func newDesk(t *testing.T) *desk {
	if runtime.GOOS == "windows" {
		t.Skip("the trainer is a shell command")
	}
	d, dir := &desk{T: t}, t.TempDir()
	server := httptest.NewServer(fakeapi.Server{Answer: func(c fakeapi.Call) fakeapi.Reply {
		asked := c.JSON.Get("messages.@reverse.0.content").Str
		first, _, isChoice := strings.Cut(asked, "The second answer")
		switch model := c.JSON.Get("model").Str; {
		case isChoice:
			return fakeapi.Reply{Text: `{"better": "` + map[bool]string{true: "first", false: "second"}[strings.Contains(first, "help")] + `"}`}
		case model == "lax":
			return fakeapi.Reply{Text: c.OnEachCriterion(`"reason": "r", "verdict": "pass"`)}
		case model == "large":
			d.largeCalls.Add(1)
			passes := strings.Contains(asked, "Sorry") && !strings.Contains(asked, "not sorry")
			return fakeapi.Reply{Text: c.OnEachCriterion(`"reason": "r", "verdict": "` + map[bool]string{true: "pass", false: "fail"}[passes] + `"`)}
		case strings.Contains(asked, "Sorry"):
			return fakeapi.Reply{Yes: 0.95}
		}
		return fakeapi.Reply{Yes: 0.1}
	}})
	t.Cleanup(server.Close)
	if err := os.CopyFS(filepath.Join(dir, "model"), os.DirFS("../local/gguf/testdata/llama")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("HONE_HOME", t.TempDir())
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	fakeapi.UseAsEngine(t, server.URL)
	d.write("s.yaml", "prompt: Reply.\nrubric: [{id: kind, judge: Apologises.}]\njudge: openai/large\n")
	return d
}

func (d *desk) write(name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

// drafts writes n of them, which start in these ways in turn. Those that start with Sorry are labelled pass.
func (d *desk) drafts(name string, n int, starts ...string) {
	rows := "draft,kind\n"
	for i := range n {
		start := starts[i%len(starts)]
		rows += fmt.Sprintf("%s about %s %d and %d,%t\n", start, name, 7919*i, 104729*i, start == "Sorry")
	}
	d.write(name+".csv", rows)
}

// hone runs a command, which must end with this status, and returns all that it printed.
func (d *desk) hone(status int, args ...string) string {
	d.Helper()
	out, err := os.Create(filepath.Join(d.TempDir(), "out"))
	if err != nil {
		d.Fatal(err)
	}
	defer out.Close()
	got := run(d.Context(), args, out, out)
	said, _ := os.ReadFile(out.Name())
	if got != status {
		d.Fatalf("%s: status %d\n%s", args, got, said[max(0, len(said)-2000):])
	}
	return string(said)
}

func (d *desk) want(text, pattern string) {
	d.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
		d.Errorf("want %s in:\n%s", pattern, text[max(0, len(text)-2000):])
	}
}

func TestASmallJudgeLearnsFromSavedVerdictsAndEscalates(t *testing.T) {
	d := newDesk(t)
	train := []string{"calibrate", "s.yaml", "--tune", "--adapter", "--base", "./model", "--trainer", copyingTrainer}
	d.want(d.hone(2, train...), "no saved run")
	d.drafts("old", 120, "Sorry", "Hello")
	d.hone(0, "batch", "s.yaml", "old.csv", "--check", "--min-pass", "0")
	d.want(d.hone(2, train...), `it takes 114 .* give about \d+0 more verdicts`)
	d.want(d.hone(0, append(train, "--false-passes", "8")...), `can give \d+ of \d+ sealed verdicts alone`)
	rows, _ := os.ReadFile("rows.jsonl")
	learned, _ := os.ReadFile("s.learned.yaml")
	d.want(string(learned), `model: local/./model\n +adapter: s.learned.judges/1/adapter.gguf\n +escalate:\s+model: openai/large`)
	d.want(gjson.GetBytes(rows, "messages.1.content").Str, `^Task: "Reply."\nText: ".*\nRequirement: Apologises.`)
	if calls := d.largeCalls.Load(); calls != 120 {
		t.Errorf("the large judge was called %d times", calls)
	}

	d.drafts("new", 40, "Sorry", "Hello")
	results := d.hone(0, "batch", "s.learned.yaml", "new.csv", "--check", "--min-pass", "50", "-q")
	alone := len(gjson.Get(results[strings.Index(results, "{"):], `..#(criteria.0.judge%"*(trained)")#`).Array())
	if alone < 14 || alone > 20 || d.largeCalls.Load() != int64(160-alone) {
		t.Errorf("%d passed alone, after %d calls", alone, d.largeCalls.Load())
	}

	d.drafts("sly", 60, "Sorry but not sorry")
	d.hone(1, "batch", "s.learned.yaml", "sly.csv", "--check", "-j", "1")
	d.want(d.hone(0, "doctor", "s.learned.yaml", "--writer", "{command: echo}"), "kind now goes to the large judge")
	d.want(d.hone(1, "check", "s.learned.yaml", "new.csv", "-c", "Is short.", "--judge", "{model: local/./model, adapter: s.learned.judges/1/adapter.gguf, escalate: openai/large}",
		"-c", "words: {max: 1}"), `\[openai/large\]`)
}

func TestATrainedJudgeReplacesOnlyOneThatItBeats(t *testing.T) {
	d := newDesk(t)
	d.drafts("labels", 120, "Sorry", "Hello")
	train := []string{"calibrate", "s.yaml", "labels.csv", "--tune", "--adapter", "--base", "./model", "--trainer", copyingTrainer}
	d.want(d.hone(1, train...), "With --escalate")
	d.write("s.yaml", "prompt: Reply.\nrubric: [{id: kind, judge: Apologises.}]\njudge: openai/lax\nwriter: {command: echo}\n")
	d.want(d.hone(1, "calibrate", "s.yaml", "labels.csv"), "kind: openai/lax is too weak")
	d.want(d.hone(0, "doctor", "s.yaml"), "kind: openai/lax is too weak")
	d.want(d.hone(0, train...), "better beyond chance")
	d.want(d.hone(0, "calibrate", "s.learned.yaml", "labels.csv", "--min-agreement", "100"), "kind")
	d.write("s.yaml", "prompt: Reply.\nrubric: [{id: kind, judge: Is rude.}]\n")
	d.want(d.hone(2, "check", "s.learned.yaml", "labels.csv"), "not trained on kind")
}

func TestCompareFailsBlandAnswersThatPass(t *testing.T) {
	d := newDesk(t)
	d.write("cases.csv", "id\n1\n2\n3\n4\n5\n6\n7\n8\n")
	compare := func(a, b string) []string {
		writer := func(text string) string { return "{command: echo Sorry " + cmp.Or(text, "indeed") + "}" }
		return []string{"compare", "s.yaml", "cases.csv", "--prefer", "--json", "--writer", writer(a), "--writer", writer(b)}
	}
	d.want(d.hone(1, compare("and we will help", "")...), `"preference": *\{\s*"a": *8,\s*"b": *0,\s*"ties": *0`)
	d.want(d.hone(4, compare("", "truly")...), `"ties": *8,\s*"splits": *8`)
}

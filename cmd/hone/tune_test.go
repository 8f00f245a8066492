package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

// A tuningSite has a spec, 150 labelled drafts and a scripted yes-no judge. A draft is
// labelled pass if it says both "sorry" and "refund".
type tuningSite struct {
	*testing.T
	dir   string
	calls atomic.Int64
	// brokenFrom, if set, is the first call that the judge fails.
	brokenFrom atomic.Int64
}

// A question is what the judge is asked.
type question struct {
	draft, criterion string
	// earlier holds the turns before it.
	earlier string
}

func (q question) isGood() bool {
	return strings.Contains(q.draft, "sorry") && strings.Contains(q.draft, "refund")
}

// beyondContext, in place of a probability, has the judge refuse the request as too long.
const beyondContext = -1

func yesIf(condition bool, high, low float64) float64 {
	if condition {
		return high
	}
	return low
}

func newTuningSite(t *testing.T, yes func(question) float64, rewording string) *tuningSite {
	t.Parallel()
	s := &tuningSite{T: t, dir: t.TempDir()}
	rewriter := fakeapi.Server{Answer: func(fakeapi.Call) fakeapi.Reply { return fakeapi.Reply{Text: rewording} }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !gjson.GetBytes(body, "logprobs").Bool() {
			rewriter.ServeHTTP(w, r)
			return
		}
		if n, from := s.calls.Add(1), s.brokenFrom.Load(); from > 0 && n >= from {
			http.Error(w, "no such key", http.StatusUnauthorized)
			return
		}
		turns := gjson.GetBytes(body, "messages.#.content").Array()
		q := question{earlier: fmt.Sprint(turns[:len(turns)-1])}
		q.draft, q.criterion, _ = strings.Cut(turns[len(turns)-1].Str, "Requirement:")
		p := yes(q)
		if p == beyondContext {
			http.Error(w, "the request exceeds the available context size", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"finish_reason": "length", "message": {"content": "Yes"}, "logprobs": {"content": [
			{"top_logprobs": [{"token": "Yes", "logprob": %g}, {"token": "No", "logprob": %g}]}]}}],
			"usage": {"prompt_tokens": 100, "completion_tokens": 1}}`, math.Log(p), math.Log(1-p))
	}))
	t.Cleanup(server.Close)

	var labels strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 150 {
		says := []string{"sorry, here is a refund", "sorry", "here is a refund"}[n%3]
		row := map[string]string{"amends": "fail", "why": "It lacks an apology or the money."}
		row["draft"] = fmt.Sprintf("Dear {{customer}}: %s, as for %d, %d and %d.", says, random.Int(), random.Int(), n)
		if n%3 == 0 {
			row["amends"], row["why"] = "pass", "It owns up and pays."
		}
		_ = json.NewEncoder(&labels).Encode(row)
	}
	s.write("labels.jsonl", labels.String())
	s.write("spec.yaml", fmt.Sprintf("rubric: [{id: amends, judge: Makes amends., weight: 4}]\n"+
		"judge: {model: openai/judge, base_url: %q, method: yes-no}\n", server.URL))
	return s
}

func (s *tuningSite) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *tuningSite) calibrate(status int, args ...string) gjson.Result {
	s.Helper()
	var notes bytes.Buffer
	cmd := command(s.T, filepath.Join(s.dir, "home"), append([]string{"calibrate", "--json"}, args...)...)
	cmd.Dir, cmd.Stderr = s.dir, &notes
	out, _ := cmd.Output()
	if got := cmd.ProcessState.ExitCode(); got != status {
		s.Fatalf("%s: status %d, want %d\n%s%s", args, got, status, out, &notes)
	}
	return gjson.ParseBytes(out)
}

// wantTuned checks that tuning writes a spec with these texts, under which the judge is always right.
func (s *tuningSite) wantTuned(texts ...string) gjson.Result {
	s.Helper()
	r := s.calibrate(0, "spec.yaml", "labels.jsonl", "--tune")
	written, _ := os.ReadFile(filepath.Join(s.dir, r.Get("learned").Str))
	for _, text := range append(texts, "extends: spec.yaml") {
		if !strings.Contains(string(written), text) {
			s.Errorf("the tuned spec lacks %q:\n%s", text, written)
		}
	}
	if test := r.Get("test"); test.Get("after").Int() != test.Get("total").Int() {
		s.Errorf("on the sealed labels: %s", test)
	}
	return r
}

func (s *tuningSite) wantAlwaysRight() {
	s.Helper()
	s.calibrate(0, "spec.learned.yaml", "labels.jsonl", "--min-agreement", "100")
}

func lenient(q question) float64 { return yesIf(q.isGood(), 0.999, 0.9) }

func TestTuningFindsAThresholdWithOneCallForEachLabel(t *testing.T) {
	s := newTuningSite(t, lenient, "")
	s.calibrate(0, "spec.yaml", "labels.jsonl", "--tune", "--try", "threshold", "-o", "other.yaml")
	if calls := s.calls.Load(); calls > 150 {
		t.Errorf("%d calls", calls)
	}
	s.wantTuned("threshold: 0.99", "weight: 4")
	s.wantAlwaysRight()
}

func TestTuningShowsExamplesWithTheirReasons(t *testing.T) {
	s := newTuningSite(t, func(q question) float64 {
		return yesIf(q.isGood() || !strings.Contains(q.earlier, "It owns up"), 0.9, 0.1)
	}, "")
	r := s.wantTuned("why: It owns up and pays.", "verdict: fail", `\{{customer}}`)
	if from := r.Get("examples_from.#").Int(); from != 6 {
		t.Errorf("examples from %d cases", from)
	}
	s.wantAlwaysRight()
}

func TestTuningGoesOnWithoutExamplesThatAreTooLong(t *testing.T) {
	s := newTuningSite(t, func(q question) float64 {
		return yesIf(strings.Contains(q.earlier, "It owns up"), beyondContext, lenient(q))
	}, "")
	s.wantTuned("threshold: 0.99")
}

// byKeyword is right about a criterion that names one of the words, and else says yes.
func byKeyword(q question) float64 {
	for _, word := range []string{"sorry", "refund"} {
		if strings.Contains(q.criterion, word) && !strings.Contains(q.draft, word) {
			return 0.1
		}
	}
	return 0.9
}

func TestTuningRewordsACriterion(t *testing.T) {
	s := newTuningSite(t, byKeyword, `{"reworded": "Says sorry and gives a refund.", "parts": ["Is kind.", "Is fair."]}`)
	s.wantTuned("judge: Says sorry and gives a refund.")
	s.wantAlwaysRight()
}

func TestTuningSplitsACriterion(t *testing.T) {
	s := newTuningSite(t, byKeyword, `{"reworded": "Is fair.", "parts": ["Says sorry.", "Gives a refund."]}`)
	s.wantTuned("judge: Says sorry.", "id: amends-part-2", "weight: 2")
	s.wantAlwaysRight()
}

func TestTuningWritesNothingForAJudgeThatGuesses(t *testing.T) {
	s := newTuningSite(t, func(q question) float64 {
		return 0.01 + 0.98*float64(crc32.ChecksumIEEE([]byte(q.earlier+q.draft+q.criterion))%1000)/1000
	}, `{"reworded": "Is fair.", "parts": ["Is kind.", "Is just."]}`)
	r := s.calibrate(1, "spec.yaml", "labels.jsonl", "--tune")
	if _, err := os.Stat(filepath.Join(s.dir, "spec.learned.yaml")); err == nil || r.Get("learned").Raw != "null" {
		t.Errorf("a spec was written: %s", r)
	}
}

func TestTuningGoesOnAfterAnOutageOrABudget(t *testing.T) {
	s := newTuningSite(t, lenient, "")
	args := []string{"spec.yaml", "labels.jsonl", "--tune", "--try", "threshold"}
	if r := s.calibrate(1, append(args, "--total-tokens", "3000")...); !r.Get("out_of_budget").Bool() {
		t.Errorf("got %s", r)
	}
	const answered = 100
	s.brokenFrom.Store(answered + 1)
	s.calibrate(3, args...)
	s.brokenFrom.Store(0)
	s.calls.Store(answered)
	if s.calibrate(0, args...); s.calls.Load() > 150 {
		t.Errorf("%d replies were paid for", s.calls.Load())
	}
}

func TestTuningNeedsEnoughLabelsAndCalibrationCanGate(t *testing.T) {
	s := newTuningSite(t, func(q question) float64 { return yesIf(strings.Contains(q.draft, "sorry"), 0.9, 0.1) }, "")
	s.write("few.csv", "draft,label\nsorry,pass\nno,fail\n")
	if s.calibrate(2, "spec.yaml", "few.csv", "--tune"); s.calls.Load() != 0 {
		t.Error("too few labels were refused only after a call")
	}
	s.calibrate(2, "spec.yaml", "labels.jsonl", "-o", "out.yaml")
	s.calibrate(0, "spec.yaml", "labels.jsonl", "--min-agreement", "66")
	s.calibrate(1, "spec.yaml", "labels.jsonl", "--min-agreement", "67")
}

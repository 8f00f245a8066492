package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/testkit"
)

func TestTheAPI(t *testing.T) {
	d := newSite(t).serve()
	d.write("judged.yaml", "rubric: [Is kind.]")
	d.await("the new spec", func() bool { return strings.Contains(d.log.String(), "judged") })
	d.call("/v1/evaluate", `{"spec": "judged", "draft": "Hello"}`).want(200, `"passed":true`)
	d.call("/v1/evaluate", `{"rubric": [{"contains": "{{n}}"}], "draft": "It costs 1.50", "vars": {"n": 1.50}}`).want(200, `"passed":true`, "1.50")
	d.call("/v1/evaluate", `{"spec": "greet", "draft": ""}`).want(200, `"passed":false`)
	d.call("/v1/lint", `{"rubric": [{"words": {"max": 1}}, {"contains": "two words"}]}`).want(200, `"level":"error"`)
	d.call("/openapi.json", "").want(200, "/v1/runs/{id}/events", "/v1/messages", "Idempotency-Key")

	const run = `{"spec": "greet", "vars": {"input": "Ada"}}`
	ids := make([]string, 4)
	var twins sync.WaitGroup
	for i := range ids {
		twins.Go(func() { ids[i] = d.call("/v1/runs", run, "Idempotency-Key", "k").want(200, "Hello, friend.").get("id") })
	}
	if twins.Wait(); len(slices.Compact(ids)) != 1 || len(d.seen()) != 3 {
		t.Errorf("one key made the runs %v and %d calls", ids, len(d.seen()))
	}
	d.call("/v1/runs", heldRun, "Idempotency-Key", "k").want(409)
	d.call("/v1/runs/"+ids[0], "").want(200, `"best_round":2`)
	d.call("/v1/runs/"+ids[0]+"/events", "").want(200, "event: evaluated", "event: result")
	if got := d.call("/v1/runs?spec=greet&stop=passed", "").get("runs.#.id"); got != `["`+ids[0]+`"]` {
		t.Errorf("listed %s", got)
	}
	d.call("/metrics", "").want(200, `hone_runs_total{spec="greet",stop="passed"} 1`, `hone_tokens_total{model="openai/writer",type="output"} 20`)

	d.call("/v1/runs/none", "").want(404)
	d.call("/v1/runs/none/events", "").want(404)
	d.call("/v1/runs", `{"spec": "../greet"}`).want(404, "the specs are greet, judged, strict")
	d.call("/v1/runs", `{"spec": "greet", "wait": false}`).want(400, "{{input}}")
	d.call("/v1/runs", `{"spec": "greet", "limits": {"rounds": 99}}`).want(422, "limits")
	for _, criterion := range []string{`{"command": "true"}`, `{"include": "greet.yaml"}`, `{"json": "schema.json"}`} {
		d.call("/v1/evaluate", `{"draft": "x", "rubric": [`+criterion+`]}`).want(400, "arrive as data")
	}
	if strings.Contains(d.log.String(), "Ada") {
		t.Error("the log holds a prompt")
	}
}

func TestSpecsReloadAndABrokenEditChangesNothing(t *testing.T) {
	d := newSite(t).serve()
	passes := func() bool {
		return d.call("/v1/evaluate", `{"spec": "greet", "draft": "Hi"}`).want(200).get("passed") == "true"
	}
	d.write("greet.yaml", "rubric: [{contains: Hi}]")
	d.await("the edit", passes)
	d.write("greet.yaml", "rubrik: [")
	d.await("the warning", func() bool { return strings.Contains(d.log.String(), "greet.yaml:1: not valid") })
	if !passes() {
		t.Error("the last good spec is gone")
	}
}

func TestGuards(t *testing.T) {
	s := newSite(t)
	if out, _ := s.command("serve", "--addr", ":0").CombinedOutput(); !strings.Contains(string(out), "set HONE_TOKEN") {
		t.Errorf("it listens everywhere with no token: %s", out)
	}
	d := s.serve("-j", "1")
	d.call("/v1/runs", "", "Host", "rebound.example").want(403)
	d.call("/v1/runs", heldRun, "Origin", "http://localhost:1").want(403)
	d.call("/v1/messages", strings.Repeat(" ", 1<<20+1)).want(413, "request_too_large")
	id := d.call("/v1/runs", heldRun).want(202).get("id")
	d.call("/v1/runs", heldRun).want(429)
	d.awaitHeld(1)
	d.call("/v1/runs/"+id+"/cancel", "{}").want(200, `"stop":"interrupted"`, "Good day")
	d.awaitHeld(0)

	s.env = append(s.env, "HONE_TOKEN=secret")
	d = s.serve()
	d.call("/healthz", "").want(200)
	for _, path := range []string{"/", "/metrics", "/mcp", "/v1/models", "/openapi.json"} {
		d.call(path, "", "Authorization", "Bearer wrong").want(401)
	}
	d.call("/v1/models", "", "Authorization", "Bearer secret", "Host", "hone.example").want(200, "greet")
	d.call("/", "", "Authorization", "Basic OnNlY3JldA==").want(200)
}

const chat = `{"model": "greet", "stream": true, "messages": [{"role": "user", "content": "hold"}]}`

func TestAStreamIsKeptAliveAndAHangUpStopsTheSpending(t *testing.T) {
	d := newSite(t).serve()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	req, _ := http.NewRequestWithContext(ctx, "POST", d.url+"/v1/chat/completions", strings.NewReader(chat))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if line, _ := bufio.NewReader(resp.Body).ReadString('\n'); line != ": keep-alive\n" {
		t.Errorf("the stream starts with %q", line)
	}
	d.awaitHeld(1)
	hangUp()
	d.awaitHeld(0)
	d.call("/v1/runs/"+resp.Header.Get("Hone-Run-Id")+"/events", "").want(200, `"stop":"interrupted"`)
}

func TestAcceptedRunsSurviveAKillAndSIGTERMDrains(t *testing.T) {
	s := newSite(t)
	d := s.serve()
	id := d.call("/v1/runs", heldRun).want(202).get("id")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		s.awaitHeld(1)
		_, _ = d.Process.Signal(signal), d.Wait()
		s.awaitHeld(0)
		d = s.serve("--grace", map[bool]string{true: "10ms", false: "1m"}[signal == syscall.SIGKILL])
	}
	var waiting sync.WaitGroup
	waiting.Go(func() { d.call("/v1/chat/completions", chat).want(200, "Hello, friend.", "[DONE]") })
	s.awaitHeld(2)
	_ = d.Process.Signal(syscall.SIGTERM)
	close(s.release)
	if waiting.Wait(); d.Wait() != nil {
		t.Error("it did not end well")
	}
	s.serve().call("/v1/runs/"+id, "").want(200, `"stop":"passed"`)
	if calls := len(s.seen()); calls != 6 { // two runs of two, and the one in flight at each stop
		t.Errorf("%d calls", calls)
	}
}

func TestSpansFollowTheGenAIConventionsAndHoldNoText(t *testing.T) {
	spans := &proc.Buffer{Limit: 1 << 20}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(spans, r.Body) }))
	defer collector.Close()
	s := newSite(t)
	s.env = append(s.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	d := s.serve()
	d.call("/v1/runs", `{"spec": "greet", "vars": {"input": "Lovelace"}}`).want(200)
	_, _ = d.Process.Signal(syscall.SIGTERM), d.Wait()
	for text, wanted := range map[string]bool{"invoke_agent greet": true, "chat writer": true, "gen_ai.usage.output_tokens": true, "Lovelace": false, "friend": false} {
		if strings.Contains(spans.String(), text) != wanted {
			t.Errorf("%q in the spans: want %v", text, wanted)
		}
	}
}

// The clients are the official Python SDKs of OpenAI, Anthropic and MCP.
func TestOtherPeoplesClients(t *testing.T) {
	if exec.CommandContext(t.Context(), "python3", "-c", "import openai, anthropic, mcp").Run() != nil {
		testkit.Missing(t, "the Python packages in .ci/requirements.txt")
	}
	s := newSite(t)
	s.env = append(s.env, "HONE_TOKEN=secret")
	if out, err := s.command("lessons", "add", "Greetings start with Hello.", "--for", "greet.yaml").CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
	cmd := exec.CommandContext(t.Context(), "python3", "testdata/clients.py", s.serve().url, s.dir)
	cmd.Env = s.command().Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	first := s.seen()[0]
	if got := first.Get("messages.#.content").Raw; !strings.HasPrefix(got, `["Be kind.\n\nBe brief.","Hi","Yes?","Greet: Ada`) ||
		first.Get("max_tokens").Int()+first.Get("max_completion_tokens").Int() != 50 {
		t.Errorf("the writer got %s", first.Raw)
	}
}

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/textio"
)

// TestRealAgents runs the real coding agents and test runners in each sandbox. The agents have an
// empty home, a made-up key and a scripted model. Their proxy is that server too, so that nothing
// which they try to fetch leaves the machine.
func TestRealAgents(t *testing.T) {
	modules := os.Getenv("HONE_TEST_AGENTS")
	if modules == "" {
		t.Skip("needs the agents from npm; `.ci/run agents` installs them and sets HONE_TEST_AGENTS")
	}
	home, _ := os.UserHomeDir()
	for _, sandbox := range []string{"bubblewrap", "landlock"} {
		t.Run(sandbox, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir: "testdata/agents", RequireExplicitExec: true, Condition: installed,
				Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field},
				Setup: func(env *testscript.Env) error {
					server := httptest.NewServer(shellModel{env.WorkDir})
					env.Defer(server.Close)
					env.Vars = append(env.Vars, "SERVER="+server.URL, "HONE_SANDBOX="+sandbox, "MODULES="+modules,
						"HOME="+filepath.Join(env.WorkDir, "home"), "RUSTUP_HOME="+filepath.Join(home, ".rustup"),
						"HONE_HOME="+filepath.Join(env.WorkDir, ".hone"), "HONE_CACHE="+filepath.Join(env.WorkDir, ".cache"),
						"HTTP_PROXY="+server.URL, "HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1,localhost")
					env.Setenv("PATH", filepath.Join(modules, ".bin")+":"+env.Getenv("PATH"))
					return os.CopyFS(env.WorkDir, os.DirFS("testdata/agents/common"))
				},
			})
		})
	}
}

// A shellModel follows the lines of the file `turns`. A line that starts with "$ " is a call of the
// agent's shell tool, "!400" is an error, and any other is a reply. It adds each request to model.log.
type shellModel struct{ dir string }

var shellTools = map[string]string{"Bash": "command", "bash": "command", "run_shell_command": "command", "shell_command": "command", "exec_command": "cmd"}

func (m shellModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	respond, known := map[string]func(io.Writer, turn){
		"/v1/messages": asMessages, "/v1/responses": asResponses, "/v1/chat/completions": asChat,
	}[r.URL.Path]
	if !known || r.Host != r.Context().Value(http.LocalAddrContextKey).(fmt.Stringer).String() {
		http.NotFound(w, r)
		return
	}
	request := gjson.ParseBytes(body)
	history := request.Get("messages").Raw + request.Get("input").Raw
	if log, err := os.OpenFile(filepath.Join(m.dir, "model.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintln(log, history)
		_ = log.Close()
	}
	script, _ := os.ReadFile(filepath.Join(m.dir, "turns"))
	lines := strings.Split(strings.TrimSpace(string(script)), "\n")
	n := 0 // Each turn leaves its mark in the conversation.
	for n < len(lines)-1 && (strings.Contains(history, fmt.Sprint("call_turn", n)) || strings.Contains(history, lines[n])) {
		n++
	}
	names := append(request.Get("tools.#.name").Array(), request.Get("tools.#.function.name").Array()...)
	tool := slices.IndexFunc(names, func(name gjson.Result) bool { return shellTools[name.Str] != "" })
	next := turn{text: lines[n], id: fmt.Sprint("call_turn", n)}
	switch command, isCall := strings.CutPrefix(lines[n], "$ "); {
	case lines[n] == "!400":
		http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"no such plan"}}`, http.StatusBadRequest)
		return
	case tool < 0: // A side request, such as for a title.
		next.text = "A title"
	case isCall:
		next.tool = names[tool].Str
		next.text = fmt.Sprintf(`{%q:%s}`, shellTools[next.tool], textio.QuoteJSON(command))
	}
	w.Header().Set("Content-Type", "text/event-stream")
	respond(w, next)
}

// A turn is a reply, or a call of a tool with text as its arguments. Each is billed as 100 tokens and 10.
type turn struct{ text, tool, id string }

func sendEvent(w io.Writer, name, format string, args ...any) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fmt.Sprintf(format, args...))
}

func asMessages(w io.Writer, t turn) {
	block, delta, stop := `"type":"text","text":""`, `"type":"text_delta","text"`, "end_turn"
	if t.tool != "" {
		block = fmt.Sprintf(`"type":"tool_use","id":%q,"name":%q,"input":{}`, t.id, t.tool)
		delta, stop = `"type":"input_json_delta","partial_json"`, "tool_use"
	}
	sendEvent(w, "message_start", `"message":{"id":"msg_%s","type":"message","role":"assistant","model":"claude-sonnet-5-5",`+
		`"content":[],"usage":{"input_tokens":100,"output_tokens":1}}`, t.id)
	sendEvent(w, "content_block_start", `"index":0,"content_block":{%s}`, block)
	sendEvent(w, "content_block_delta", `"index":0,"delta":{%s:%s}`, delta, textio.QuoteJSON(t.text))
	sendEvent(w, "content_block_stop", `"index":0`)
	sendEvent(w, "message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":10}`, stop)
	sendEvent(w, "message_stop", `"index":0`)
}

func asResponses(w io.Writer, t turn) {
	item := fmt.Sprintf(`"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]`, textio.QuoteJSON(t.text))
	if t.tool != "" {
		item = fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%s`, t.id, t.tool, textio.QuoteJSON(t.text))
	}
	sendEvent(w, "response.created", `"response":{"id":"r"}`)
	sendEvent(w, "response.output_item.done", `"item":{%s}`, item)
	sendEvent(w, "response.completed", `"response":{"id":"r","usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`)
}

func asChat(w io.Writer, t turn) {
	delta, finish := `"content":`+textio.QuoteJSON(t.text), "stop"
	if t.tool != "" {
		delta, finish = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`,
			t.id, t.tool, textio.QuoteJSON(t.text)), "tool_calls"
	}
	const chunk = `data: {"id":"c","object":"chat.completion.chunk","model":"scripted","choices":[{"index":0,%s}]%s}` + "\n\n"
	_, _ = fmt.Fprintf(w, chunk, `"delta":{"role":"assistant",`+delta+`}`, "")
	_, _ = fmt.Fprintf(w, chunk, `"delta":{},"finish_reason":"`+finish+`"`, `,"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}`)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

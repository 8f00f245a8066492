package agent

import (
	"context"
	"strings"
	"testing"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
)

// play runs a preset with a command in place of the real agent.
func play(t *testing.T, name, command string) (llm.Response, error) {
	preset, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	preset.Command, preset.Outside, preset.Last = command, "", ""
	a := Agent{
		Preset:  preset,
		Scratch: func() (string, error) { return t.TempDir(), nil },
		Run:     func(ctx context.Context, c proc.Command, _ string) (proc.Output, error) { return proc.Run(ctx, c) },
	}
	return a.Generate(t.Context(), llm.Request{Messages: []llm.Message{{Content: "Work."}}})
}

func TestUsage(t *testing.T) {
	const step = `{"type":"step_finish","part":{"cost":0.25,"tokens":{"input":10,"output":2,"reasoning":1,"cache":{"read":5,"write":0}}}}`
	for name, command := range map[string]string{
		"claude": `echo '{"type":"result","is_error":false,"result":"Done.","total_cost_usd":0.5,"modelUsage":{` +
			`"a":{"inputTokens":10,"cacheReadInputTokens":15,"outputTokens":4},"b":{"inputTokens":5,"outputTokens":2}}}'`,
		"codex": `echo '{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}'; echo noise;` +
			`echo '{"type":"turn.completed","usage":{"input_tokens":30,"output_tokens":6}}'`,
		"opencode": `echo '` + step + `'; echo '{"type":"text","part":{"text":"Done."}}'; echo '` + step + `'`,
		"qwen":     `echo '[{"type":"system"},{"type":"result","result":"Done.","usage":{"input_tokens":30,"output_tokens":6}}]'`,
		"aider":    `printf Done.; echo '{"event":"message_send","properties":{"prompt_tokens":30,"completion_tokens":6,"cost":0.5}}' >$HONE_LOG`,
	} {
		resp, err := play(t, name, command)
		priced := name != "codex" && name != "qwen"
		if u := resp.Usage; err != nil || resp.Text != "Done." || u.InputTokens != 30 || u.OutputTokens != 6 || priced != (u.CostUSD != nil) || priced && u.Cost() != 0.5 {
			t.Errorf("%s: got %+v, %v", name, resp, err)
		}
	}
}

func TestAFatalErrorWithStatusZero(t *testing.T) {
	for name, output := range map[string]string{
		"claude":   `{"type":"result","subtype":"success","is_error":true,"result":"no login"}`,
		"codex":    `{"type":"turn.failed","error":{"message":"no login"}}`,
		"opencode": `{"type":"error","error":{"name":"Auth","data":{"message":"no login"}}}`,
		"qwen":     `[{"type":"result","is_error":true,"error":{"message":"no login"}}]`,
		"aider":    `litellm.AuthenticationError: no login`,
	} {
		if _, err := play(t, name, "echo '"+output+"'"); err == nil || !strings.Contains(err.Error(), "no login") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnAgentThatFinishesAndNeverExits(t *testing.T) {
	resp, err := play(t, "opencode", `echo '{"type":"step_finish","part":{"reason":"stop","tokens":{"input":7}}}'; sleep 3600`)
	if err != nil || resp.Usage.InputTokens != 7 {
		t.Errorf("got %+v, %v", resp, err)
	}
}

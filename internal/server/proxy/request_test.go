package proxy

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// oneRequest is the same request in each protocol.
var oneRequest = []struct {
	protocol
	body string
}{
	{openAI{}, `{"model":"m","max_completion_tokens":9,"parallel_tool_calls":false,
		"tools":[{"type":"function","function":{"name":"f","description":"d","parameters":{"required":["z","a"]}}}],
		"tool_choice":{"type":"function","function":{"name":"f"}},
		"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{"type":"array"}}},
		"messages":[{"role":"developer","content":"Be kind."},
			{"role":"user","content":[{"type":"text","text":"This"},
				{"type":"image_url","image_url":{"url":"data:image/gif;base64,R0lGODlh"}},{"type":"text","text":"or"},
				{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]},
			{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"c","content":"done"}]}`},
	{anthropic{}, `{"model":"m","max_tokens":9,"system":[{"type":"text","text":"Be kind."}],
		"tools":[{"name":"f","description":"d","input_schema":{"required":["z","a"]}}],
		"tool_choice":{"type":"tool","name":"f","disable_parallel_tool_use":true},
		"output_config":{"format":{"type":"json_schema","schema":{"type":"array"}}},
		"messages":[{"role":"user","content":[{"type":"text","text":"This"},
				{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlh"}},{"type":"text","text":"or"},
				{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}]},
			{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},{"type":"tool_use","id":"c","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"done"}]}]}`},
	{responses{}, `{"model":"m","max_output_tokens":9,"parallel_tool_calls":false,
		"tools":[{"type":"function","name":"f","description":"d","parameters":{"required":["z","a"]}}],
		"tool_choice":{"type":"function","name":"f"},"text":{"format":{"type":"json_schema","schema":{"type":"array"}}},
		"input":[{"role":"system","content":"Be kind."},
			{"role":"user","content":[{"type":"input_text","text":"This"},
				{"type":"input_image","image_url":"data:image/gif;base64,R0lGODlh"},{"type":"input_text","text":"or"},
				{"type":"input_image","image_url":"https://example.com/a.png"}]},
			{"type":"reasoning","summary":[]},{"type":"function_call","call_id":"c","name":"f","arguments":"{}"},
			{"type":"function_call_output","call_id":"c","output":"done"}]}`},
}

func TestEachProtocolGivesTheSameChat(t *testing.T) {
	var first string
	for i, r := range oneRequest {
		req, err := r.read(t.Context(), []byte(r.body))
		saved, _ := json.Marshal(req.chat)
		if i == 0 {
			first = string(saved)
		}
		c := req.chat
		if err != nil || string(saved) != first || c.Last != "This\n\n[image: 1]\n\nor\n\n[image: 2]" ||
			len(c.ToolTurns) != 2 || !c.Tools.Single || c.Tools.Only != "f" || c.Schema == nil || c.MaxTokens != 9 {
			t.Errorf("%T gives %s, %v; the first gave %s", r.protocol, saved, err, first)
		}
	}
}

// value matches a string that is not a key, a number, a truth value, or an object or list with nothing nested.
var value = regexp.MustCompile(`[:\[]("[^"]*"|\d+|true|false|null|\{[^{}\[\]]*\}|\[[^{}\[\]]*\])`)

func TestAnyValueIsReadOrRefusedInJSONsOwnWords(t *testing.T) {
	goWords := regexp.MustCompile(`unmarshal|Go (struct|value)|proxy\.`)
	others := []string{`null`, `""`, `"x"`, `-1`, `1e999`, `true`, `[]`, `{}`, `[null]`, `[[]]`, `{"type":3}`, `"tool"`, `"tool_result"`}
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.SampledFrom(oneRequest).Draw(t, "request")
		at := rapid.SampledFrom(value.FindAllStringSubmatchIndex(r.body, -1)).Draw(t, "place")
		body := r.body[:at[2]] + rapid.SampledFrom(others).Draw(t, "value") + r.body[at[3]:]
		req, err := r.read(t.Context(), []byte(body))
		if err != nil && goWords.MatchString(err.Error()) || err == nil && (req.Spec == "" || req.chat.Last == "") {
			t.Fatalf("%s gives %+v, %v", body, req, err)
		}
	})
}

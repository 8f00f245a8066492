package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/llm"
)

// A chatRequest is what either protocol asks for.
type chatRequest struct {
	server.Request
	chat                 runner.Chat
	stream, streamsUsage bool
	// ignored names the hints that the spec decides instead.
	ignored []string
}

// hints tune or label a call, and promise nothing about its reply.
var hints = strings.Fields(`top_p top_k seed frequency_penalty presence_penalty reasoning_effort verbosity user metadata store
	service_tier safety_identifier prompt_cache_key prompt_cache_retention parallel_tool_calls cache_control inference_geo`)

// readChat refuses every field that it would otherwise have to drop.
func readChat(body []byte) (req chatRequest, err error) {
	root := gjson.ParseBytes(body)
	if !gjson.ValidBytes(body) || !root.IsObject() {
		return req, errors.New("the body is not a JSON object")
	}
	for key, value := range root.ForEach {
		if err := req.readField(key.Str, value); err != nil {
			return req, fmt.Errorf("%.50s: %w", key.Str, err)
		}
	}
	switch {
	case req.Spec == "":
		return req, errors.New("model: give a spec's name; GET /v1/models lists them")
	case strings.TrimSpace(req.chat.Last) == "":
		return req, errors.New("messages: end them with a user's message that holds text")
	}
	return req, nil
}

func (req *chatRequest) readField(name string, value gjson.Result) error {
	switch {
	case value.Type == gjson.Null:
	case name == "model":
		req.Spec = value.Str
	case name == "messages":
		return req.readMessages(value)
	case name == "system":
		return req.addSystem(value)
	case name == "stream":
		req.stream = value.Bool()
	case name == "stream_options":
		req.streamsUsage = value.Get("include_usage").Bool()
	case name == "max_tokens", name == "max_completion_tokens":
		if req.chat.MaxTokens = int(min(value.Num, math.MaxInt32)); req.chat.MaxTokens < 1 {
			return errors.New("give a number above zero")
		}
	case name == "temperature":
		if req.chat.Temperature = &value.Num; value.Type != gjson.Number || value.Num < 0 || value.Num > 2 {
			return errors.New("give a number from 0 to 2")
		}
	case name == "hone":
		var own struct{ Vars map[string]json.RawMessage }
		decoder := json.NewDecoder(strings.NewReader(value.Raw))
		if decoder.DisallowUnknownFields(); decoder.Decode(&own) != nil {
			return errors.New(`it takes only variables, as in {"vars": {"order": "4417"}}`)
		}
		req.Vars = own.Vars
	case slices.Contains(hints, name):
		req.ignored = append(req.ignored, name)
	case !isDefault(name, value):
		return errors.New("hone writes one text and evaluates it, and cannot honour this; remove it, " +
			"or call the model directly. For JSON, give the spec a `json` check")
	}
	return nil
}

// isDefault reports whether a field asks for what would happen without it.
func isDefault(name string, value gjson.Result) bool {
	plain := []string{
		`[]`, `{}`, `false`, `"none"`, `"auto"`, `["text"]`, `{"type":"text"}`, `{"type":"none"}`,
		`{"type":"auto"}`, `{"type":"disabled"}`,
	}
	return slices.Contains(plain, value.Get("@ugly").Raw) || name == "n" && value.Num == 1
}

func (req *chatRequest) addSystem(content gjson.Result) error {
	text, err := textOf(content)
	req.chat.System = strings.TrimSpace(req.chat.System + "\n\n" + text)
	return err
}

func (req *chatRequest) readMessages(messages gjson.Result) error {
	var turns []llm.Message
	for _, m := range messages.Array() {
		var err error
		switch role := m.Get("role").Str; {
		case role == "system", role == "developer":
			err = req.addSystem(m.Get("content"))
		case role != llm.User && role != llm.Assistant, m.Get("tool_calls.0").Exists(), m.Get("function_call").IsObject():
			err = errors.New("hone takes the roles system, user and assistant, and no tools or their results")
		default:
			turn := llm.Message{Role: role}
			turn.Content, err = textOf(m.Get("content"))
			turns = append(turns, turn)
		}
		if err != nil {
			return err
		}
	}
	if last := len(turns) - 1; last >= 0 && turns[last].Role == llm.User {
		if req.chat.Last = turns[last].Content; last > 0 {
			req.chat.History = turns[:last]
		}
	}
	return nil
}

func textOf(content gjson.Result) (string, error) {
	if content.Type == gjson.String {
		return content.Str, nil
	}
	var parts []string
	for _, part := range content.Array() {
		if kind := part.Get("type").Str; kind != "text" {
			return "", fmt.Errorf("hone takes only text, and cannot honour content of the type %.30q; "+
				"remove it, or call the model directly", cmp.Or(kind, "unknown"))
		}
		parts = append(parts, part.Get("text").Str)
	}
	return strings.Join(parts, "\n\n"), nil
}

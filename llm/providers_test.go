package llm_test

import (
	"errors"
	"math"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/anthropic"
	"github.com/hone/hone/llm/openai"
)

const key = "test-key-12345"

var providers = map[string]func(llm.Options) llm.Model{"anthropic": anthropic.New, "openai": openai.New}

// exchange sends one request to a server that calls itself owner.
func exchange(t *testing.T, provider, owner string, req llm.Request, reply fakeapi.Reply) (llm.Response, fakeapi.Call, error) {
	t.Helper()
	calls := make(chan fakeapi.Call, 1)
	server := httptest.NewServer(fakeapi.Server{Owner: owner, Answer: func(c fakeapi.Call) fakeapi.Reply {
		calls <- c
		return reply
	}})
	defer server.Close()
	req.Messages = []llm.Message{{Role: llm.User, Content: "task, feedback", Stable: len("task,")}}
	resp, err := providers[provider](llm.Options{
		Model: "claude-sonnet-5-5", BaseURL: server.URL, APIKey: key,
		Headers: map[string]string{"X-Team": "support"}, Query: map[string]string{"api-version": "7"}, Body: map[string]any{"user": "u1"},
	}).Generate(t.Context(), req)
	return resp, <-calls, err
}

func TestRepliesAreStreamedAndBilled(t *testing.T) {
	for provider := range providers {
		var pieces []string
		req := llm.Request{OnText: func(piece string) { pieces = append(pieces, piece) }}
		resp, call, err := exchange(t, provider, "", req, fakeapi.Reply{Text: "one two", CutOff: true})
		if err != nil || resp.Text != "one two" || resp.Finish != llm.CutOff || len(pieces) != 2 {
			t.Errorf("%s: %+v, %v, %q", provider, resp, err, pieces)
		}
		if u := resp.Usage; u.InputTokens != 100 || u.CachedTokens != 40 || math.Abs(u.Cost()*1e6-(60*2+40*0.1+10*10)) > 1e-6 {
			t.Errorf("%s: %+v at $%g", provider, u, u.Cost())
		}
		sentKey := strings.TrimPrefix(call.Header.Get("Authorization"), "Bearer ") + call.Header.Get("X-Api-Key")
		if sentKey != key || call.Header.Get("X-Team") != "support" || call.URL.RawQuery != "api-version=7" || call.JSON.Get("user").Str != "u1" {
			t.Errorf("%s sent %v %v %s", provider, call.URL, call.Header, call.JSON)
		}
	}
}

func TestFailuresSayWhetherToTryAgain(t *testing.T) {
	for reply, want := range map[fakeapi.Reply]llm.Error{
		{Status: 401, Text: "bad key " + key}:          {Kind: llm.Fatal, Message: "key was refused"},
		{Status: 404}:                                  {Kind: llm.Fatal, Message: "model's name"},
		{Status: 429, RetryAfter: "3"}:                 {Kind: llm.RateLimited, RetryAfter: 3 * time.Second},
		{Status: 429, Text: "insufficient_quota"}:      {Kind: llm.Fatal, Message: "out of credit"},
		{Status: 529}:                                  {Kind: llm.Transient},
		{Status: 400, Text: "prompt is too long"}:      {Kind: llm.Fatal, Message: "context"},
		{Status: 400, Text: "unknown response_format"}: {Kind: llm.Rejected},
		{Text: "half a", Broken: true}:                 {Kind: llm.Transient, Message: "ended early"},
	} {
		for provider := range providers {
			_, _, err := exchange(t, provider, "", llm.Request{}, reply)
			got, ok := errors.AsType[*llm.Error](err)
			if !ok || got.Kind != want.Kind || got.RetryAfter != want.RetryAfter || !strings.Contains(got.Message, want.Message) || strings.Contains(got.Message, key) {
				t.Errorf("%s, %+v: %#v", provider, reply, err)
			}
		}
	}
}

func TestAReplyThatLlamaServerCannotDecodeIsCutOff(t *testing.T) {
	resp, _, err := exchange(t, "openai", "", llm.Request{}, fakeapi.Reply{Status: 500, Text: "Failed to parse input at pos 22"})
	if err != nil || resp.Finish != llm.CutOff || resp.Usage.Tokens() == 0 {
		t.Errorf("%+v, %v", resp, err)
	}
}

func TestAnthropicCachesTheStablePart(t *testing.T) {
	_, call, _ := exchange(t, "anthropic", "", llm.Request{Temperature: new(0.0)}, fakeapi.Reply{})
	if call.JSON.Get(`messages.0.content.#(cache_control.type=="ephemeral").text`).Str != "task," || call.JSON.Get("temperature").Exists() {
		t.Error(call.JSON)
	}
}

func TestSchemasKeepTheirOrder(t *testing.T) {
	schema := `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}},"required":["z","a"]}`
	for provider, path := range map[string]string{"anthropic": "output_config.format.schema", "openai": "response_format.json_schema.schema"} {
		_, call, _ := exchange(t, provider, "", llm.Request{Steering: llm.Steering{JSON: true, Schema: []byte(schema)}}, fakeapi.Reply{})
		if sent := call.JSON.Get(path); sent.Get("properties|@keys").Raw != `["z","a"]` || sent.Get("additionalProperties").Raw != "false" {
			t.Errorf("%s: %s", provider, call.JSON)
		}
	}
}

func TestOnlyLlamaCppIsToldHowLongAListMayBe(t *testing.T) {
	schema := []byte(`{"type":"object","properties":{"a":{"type":"array","items":{"type":"string"},"maxItems":8}},"required":["a"]}`)
	for owner, want := range map[string]int64{"llamacpp": 8, "system": 0} {
		_, call, _ := exchange(t, "openai", owner, llm.Request{Steering: llm.Steering{JSON: true, Schema: schema}}, fakeapi.Reply{})
		if call.JSON.Get("response_format.json_schema.schema.properties.a.maxItems").Int() != want {
			t.Errorf("%s: %s", owner, call.JSON)
		}
	}
}

func TestEachServerGetsOnlyTheSteeringItTakes(t *testing.T) {
	bans := llm.Steering{Opening: "Dear", BannedChars: ",", BannedWords: []string{"cat"}}
	choices := llm.Steering{Choices: []string{"a"}}
	for _, c := range []struct {
		owner    string
		steering llm.Steering
		want     string
	}{
		{"llamacpp", bans, `["root ::= [ \\n]* [^ \\n\\x00\\x2C] [^\\x00\\x2C]*",{"3":-100,"4":-100},"Dear"]`},
		{"llamacpp", llm.Steering{BannedChars: ","}, `["root ::= [^\\x2C]+"]`},
		{"llamacpp", choices, `["root ::= \"\\x61\""]`},
		{"vllm", bans, `[{"regex":"[^\\x2C]+"},["cat","Cat","CAT"],"Dear"]`},
		{"vllm", choices, `[{"choice":["a"]}]`},
		{"library", bans, `[]`},
	} {
		_, call, _ := exchange(t, "openai", c.owner, llm.Request{Steering: c.steering}, fakeapi.Reply{})
		if got := call.JSON.Get("[grammar,logit_bias,structured_outputs,bad_words,messages.1.content]").Raw; got != c.want {
			t.Errorf("%s: %s, want %s", c.owner, got, c.want)
		}
	}
}

func TestSteeringNeverMakesADraftByItself(t *testing.T) {
	steering := llm.Steering{Opening: "Dear Sam,", Closing: "Any questions?", Case: "upper"}
	for reply, want := range map[fakeapi.Reply]string{
		{Text: " hello."}:                         "DEAR SAM, HELLO.\n\nANY QUESTIONS?",
		{Text: "Dear Sam, hello. any questions."}: "DEAR SAM, HELLO. ANY QUESTIONS?",
		{Text: " hel", CutOff: true}:              "DEAR SAM, HEL",
		{Text: "Dear Sam,\n"}:                     "",
	} {
		if resp, _, err := exchange(t, "openai", "llamacpp", llm.Request{Steering: steering}, reply); err != nil || resp.Text != want {
			t.Errorf("%+v: %q, %v", reply, resp.Text, err)
		}
	}
}

package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/command"
	"github.com/hone/hone/llm/ollama"
	"github.com/hone/hone/llm/openai"
)

const weatherSchema = `{"type":"object","properties":{"where":{"type":"string"},"days":{"type":"integer"}}}`

var twoTools = []llm.Tool{
	{Name: "weather", Parameters: json.RawMessage(weatherSchema)}, {Name: "time", Parameters: json.RawMessage(`{}`)},
}

func attached(t *testing.T, name, data string) []llm.Attachment {
	a, err := llm.NewAttachment(name, []byte(data))
	if err != nil {
		t.Fatal(err)
	}
	return []llm.Attachment{a}
}

// toolTurn has an image, a turn that is only calls, an empty result, and a failure that returns an image.
func toolTurn(t *testing.T) llm.Request {
	calls := []llm.ToolCall{{ID: "a.1", Name: "weather", Arguments: `{"where":"Oslo"}`}, {ID: "b", Name: "time", Arguments: "{}"}}
	return llm.Request{
		Tools: llm.Tools{Offered: twoTools, Choice: llm.MustCall, Only: "weather", Single: true}, Stop: []string{"END"},
		Messages: []llm.Message{
			{Role: llm.User, Content: "Here?", Parts: &llm.Parts{Attachments: attached(t, "map", "GIF89a")}},
			{Role: llm.Assistant, Parts: &llm.Parts{ToolCalls: calls}},
			{Role: llm.ToolResult, Parts: &llm.Parts{CallID: "a.1"}},
			{Role: llm.ToolResult, Content: "late", Parts: &llm.Parts{CallID: "b", Failed: true, Attachments: attached(t, "", "GIF87a")}},
		},
	}
}

func wantFields(t *testing.T, sent gjson.Result, wanted map[string]string) {
	t.Helper()
	for path, want := range wanted {
		if got := sent.Get(path).String(); got != want {
			t.Errorf("%s is %s, want %s, in %s", path, got, want, sent.Raw)
		}
	}
}

func generate(t *testing.T, provider, owner string, req llm.Request, answer func(fakeapi.Call) fakeapi.Reply) (llm.Response, []gjson.Result, error) {
	var sent []gjson.Result
	server := httptest.NewServer(fakeapi.Server{Owner: owner, Answer: func(c fakeapi.Call) fakeapi.Reply {
		sent = append(sent, c.JSON)
		return answer(c)
	}})
	defer server.Close()
	resp, err := providers[provider](llm.Options{Model: "m", BaseURL: server.URL}).Generate(t.Context(), req)
	return resp, sent, err
}

func TestToolsAttachmentsAndStopsReachEachProvider(t *testing.T) {
	for provider, wanted := range map[string]map[string]string{
		"openai": {
			"messages.#.role": `["user","assistant","tool","tool","user"]`, "messages.0.content.0.text": "[image: map]",
			"messages.0.content.1.image_url.url": "data:image/gif;base64,R0lGODlh", "messages.0.content.2.text": "Here?",
			"messages.1.tool_calls.0.function.arguments": `{"where":"Oslo"}`, "messages.#.tool_call_id": `["a.1","b"]`,
			"messages.3.content": "Error: late", "messages.4.content.0.type": "image_url",
			"tools.0.function.parameters": weatherSchema, "tool_choice.function.name": "weather",
			"parallel_tool_calls": "false", "stop.0": "END",
		},
		"anthropic": {
			"messages.#.role": `["user","assistant","user"]`, "messages.0.content.1.source.data": "R0lGODlh",
			"messages.1.content.#.type": `["tool_use","tool_use"]`, "messages.1.content.0.input.where": "Oslo",
			"messages.2.content.#.tool_use_id": `["a_1","b"]`, "messages.2.content.1.is_error": "true",
			"messages.2.content.1.content.#.type": `["image","text"]`, "tools.0.input_schema": weatherSchema,
			"tool_choice": `{"type":"tool","name":"weather","disable_parallel_tool_use":true}`, "stop_sequences.0": "END",
		},
	} {
		resp, sent, err := generate(t, provider, "", toolTurn(t), func(fakeapi.Call) fakeapi.Reply {
			return fakeapi.Reply{Calls: "weather {\"where\": \"a:b\"}\ntime"}
		})
		if err != nil || resp.Finish != llm.Complete || len(resp.ToolCalls) != 2 || resp.ToolCalls[0].ID == "" ||
			resp.ToolCalls[0].String()+resp.ToolCalls[1].String() != `weather({"where": "a:b"})time({})` {
			t.Fatalf("%s: %+v, %v", provider, resp, err)
		}
		wantFields(t, sent[0], wanted)
	}
}

func TestAModelThatWillNotBeForcedIsOfferedOnlyTheChosenTool(t *testing.T) {
	for provider := range providers {
		_, sent, err := generate(t, provider, "", toolTurn(t), func(c fakeapi.Call) fakeapi.Reply {
			if strings.Contains(c.JSON.Get("tool_choice").Raw, "weather") {
				return fakeapi.Reply{Status: 400, Text: `tool_choice: type "tool" and "any" are not supported for this model`}
			}
			return fakeapi.Reply{Calls: "weather {}"}
		})
		if err != nil || len(sent) != 2 || sent[1].Get("tools.#").Int() != 1 {
			t.Errorf("%s: %v after %s", provider, err, sent)
		}
	}
}

func TestASchemaKeepsItsDefinitionsOnTheWayToAnthropic(t *testing.T) {
	req := llm.Request{Messages: []llm.Message{{Role: llm.User, Content: "Where?"}}}
	req.Steering.Schema = json.RawMessage(`{"type":"array","items":{"$ref":"#/$defs/Day"},"$defs":{"Day":` + weatherSchema + "}}")
	_, sent, _ := generate(t, "anthropic", "", req, func(fakeapi.Call) fakeapi.Reply { return fakeapi.Reply{Text: "[]"} })
	wantFields(t, sent[0].Get("output_config.format.schema"), map[string]string{
		"items.$ref": "#/$defs/Day", "$defs.Day.additionalProperties": "false",
	})
}

func TestSteeringNeverRulesOutACall(t *testing.T) {
	req := toolTurn(t)
	for _, req.Steering = range []llm.Steering{{Opening: "Dear"}, {Schema: json.RawMessage(weatherSchema)}} {
		_, sent, _ := generate(t, "openai", "llamacpp", req, func(fakeapi.Call) fakeapi.Reply { return fakeapi.Reply{Calls: "weather {}"} })
		wantFields(t, sent[0], map[string]string{
			"grammar": "", "response_format": "", "messages.#": "5", "tool_choice": "required", "tools.#": "1",
		})
	}
}

func TestCallsInTheShapesThatServersSend(t *testing.T) {
	for _, chunks := range [][]string{
		{`{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`, `{"index":0,"id":"2","function":{"name":"b","arguments":"{\"x\":1}"}}`},
		{`{"function":{"name":"a"}},{"function":{"name":"b","arguments":{"x":1}}}`},
		{`{"index":0,"id":"1","function":{"name":"a"}},{"index":1,"id":"2","function":{"name":"b","arguments":"{\"x\""}}`,
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`, `{"index":1,"function":{"arguments":":1}"}}`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for _, calls := range chunks {
				_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"tool_calls":[`+calls+"]}}]}\n\n")
			}
			_, _ = io.WriteString(w, `data: {"choices":[{"finish_reason":"stop"}]}`+"\n\n")
		}))
		resp, err := openai.New(llm.Options{Model: "m", BaseURL: server.URL}).Generate(t.Context(), toolTurn(t))
		server.Close()
		if c := resp.ToolCalls; err != nil || len(c) != 2 || c[0].String()+c[1].String() != `a({})b({"x":1})` || resp.Usage.OutputTokens == 0 {
			t.Errorf("%s: %+v, %v", chunks, resp, err)
		}
	}
}

func wantUnsupported(t *testing.T, err error, words string) {
	t.Helper()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Kind != llm.Unsupported || !strings.Contains(failure.Message, words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestAModelThatCannotReadAnAttachmentOrCallAToolSaysSo(t *testing.T) {
	for reply, words := range map[fakeapi.Reply]string{
		{Status: 500, Text: "image input is not supported - hint: you may need to provide the mmproj"}: "cannot read the attached image",
		{Status: 400, Text: "m is not a multimodal model"}:                                             "cannot read the attached image",
		{Status: 400, Text: "messages[0].content must be a string"}:                                    "cannot read the attached image",
		{Status: 400, Text: "m does not support tools"}:                                                "cannot call tools",
	} {
		_, sent, err := generate(t, "openai", "", toolTurn(t), func(fakeapi.Call) fakeapi.Reply { return reply })
		if wantUnsupported(t, err, words); len(sent) != 1 {
			t.Errorf("%q took %d calls", reply.Text, len(sent))
		}
	}
	_, err := command.New(command.Options{Line: "cat"}).Generate(t.Context(), toolTurn(t))
	wantUnsupported(t, err, "cannot read an image")
}

func TestOllamaTakesToolsAndImagesButNoPDF(t *testing.T) {
	var sent gjson.Result
	generate := func(capabilities string, req llm.Request) (llm.Response, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.URL.Path == "/api/chat" {
				sent = gjson.ParseBytes(body)
			}
			_, _ = io.WriteString(w, map[string]string{
				"/api/version": `{"version":"0.40.4"}`, "/api/show": `{"capabilities":` + capabilities + "}",
				"/api/chat": `{"message":{"tool_calls":[{"function":{"name":"weather","arguments":{"days":2}}}]},"done":true}`,
			}[r.URL.Path])
		}))
		defer server.Close()
		return ollama.New(llm.Options{Model: "m", BaseURL: server.URL}).Generate(t.Context(), req)
	}
	req := toolTurn(t)
	resp, err := generate(`["tools","vision"]`, req)
	if err != nil || !slices.Equal(resp.ToolCalls, []llm.ToolCall{{Name: "weather", Arguments: `{"days":2}`}}) {
		t.Fatalf("%+v, %v", resp, err)
	}
	wantFields(t, sent, map[string]string{
		"messages.0.images.0": "R0lGODlh", "messages.1.tool_calls.0.function.arguments.where": "Oslo",
		"messages.#.tool_name": `["weather","time"]`, "tools.#.function.name": `["weather"]`, "options.stop.0": "END",
	})
	_, err = generate(`["tools"]`, req)
	wantUnsupported(t, err, "no `vision`")
	req.Messages[0].Parts.Attachments = attached(t, "", "%PDF-1.4")
	_, err = generate(`["vision"]`, req)
	wantUnsupported(t, err, "takes no PDFs")
}

func TestAnAttachmentIsCountedButItsBytesAreNotEncoded(t *testing.T) {
	pdf := attached(t, "", "%PDF-1.4 /Type /Pages"+strings.Repeat(" /Type /Page", 5))
	req := llm.Request{Messages: []llm.Message{{Parts: &llm.Parts{Attachments: pdf}}}}
	encoded, _ := json.Marshal(req)
	if req.EstimateTokens() < 15000 || len(encoded) > 250 || !strings.Contains(string(encoded), pdf[0].Digest) {
		t.Errorf("%d tokens for %s", req.EstimateTokens(), encoded)
	}
}

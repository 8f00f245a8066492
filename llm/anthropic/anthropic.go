// Package anthropic is an [llm.Model] on Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/internal/wire"
)

// Thinking counts against the cap, so it is far above a reply's own length.
const room = 16000

type model struct {
	info     llm.Info
	client   *wire.Client
	messages sdk.MessageService
}

// New returns the model that opts describe. The API takes no temperature,
// so none is sent.
func New(opts llm.Options) llm.Model {
	opts.BaseURL = cmp.Or(opts.BaseURL, "https://api.anthropic.com")
	client := wire.NewClient(opts)
	settings := []option.RequestOption{
		option.WithBaseURL(opts.BaseURL),
		option.WithHTTPClient(client),
		option.WithMaxRetries(0),
	}
	if opts.APIKey != "" {
		settings = append(settings, option.WithAPIKey(opts.APIKey))
	}
	for name, value := range opts.Body {
		settings = append(settings, option.WithJSONSet(name, value))
	}
	return &model{opts.Info(room), client, sdk.NewMessageService(settings...)}
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if req.TopTokens > 0 {
		return llm.Response{}, &llm.Error{Message: m.info.Name + " gives no token probabilities; " +
			"use the judge method `reasoned`"}
	}
	return m.client.Generate(ctx, wire.Call{Request: req, Info: m.info, Silence: wire.UsualSilence, MarksCache: true, Send: m.send})
}

func (m *model) send(ctx context.Context, try *wire.Try) error {
	extra := toolOptions(try)
	if schema, ok := wire.CloseSchema(try.Steering.Schema, 0); ok && try.Takes(wire.Schema, try.Steering.Schema) {
		// It goes as raw JSON, since the SDK's map would sort "verdict" ahead of its reason.
		format := map[string]any{"type": "json_schema", "schema": schema.JSON}
		extra = append(extra, option.WithJSONSet("output_config.format", format))
	}
	stream := m.messages.NewStreaming(ctx, m.params(try), extra...)
	defer stream.Close()

	var stop sdk.StopReason
	var thought thoughts
	for !try.Overran() && stream.Next() {
		switch event := stream.Current(); event.Type {
		case "message_start":
			u := event.Message.Usage
			count(&try.Tokens, u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
		case "content_block_start":
			if strings.HasSuffix(event.ContentBlock.Type, "thinking") {
				try.AllowThinking()
				thought.begin(event.ContentBlock)
			} else if event.ContentBlock.Type == "tool_use" {
				try.AddCall(int(event.Index), llm.ToolCall{ID: event.ContentBlock.ID, Name: event.ContentBlock.Name})
				try.CarryOf(-1).Blocks = thought.take()
			}
		case "content_block_delta":
			try.AddThinking(event.Delta.Thinking)
			thought.add(event.Delta.Thinking, event.Delta.Signature)
			try.AddText(event.Delta.Text)
			if event.Delta.PartialJSON != "" {
				try.AddCall(int(event.Index), llm.ToolCall{Arguments: event.Delta.PartialJSON})
			}
		case "message_delta":
			u := event.Usage
			count(&try.Tokens, u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
			stop, try.StopSequence = cmp.Or(event.Delta.StopReason, stop), event.Delta.StopSequence
			details := event.Delta.StopDetails
			try.Refusal = cmp.Or(strings.Trim(string(details.Category)+": "+details.Explanation, ": "), try.Refusal)
		}
	}
	if inStream, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return m.client.StreamFailure(try, inStream.RawJSON())
	}
	return cmp.Or(stream.Err(), m.finish(try, stop))
}

func (m *model) params(try *wire.Try) sdk.MessageNewParams {
	params := sdk.MessageNewParams{
		Model:        m.client.Model,
		Messages:     messages(try),
		MaxTokens:    int64(try.MaxTokens),
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffort(m.client.Effort)},
	}
	if strings.TrimSpace(try.System) != "" {
		params.System = []sdk.TextBlockParam{{Text: try.System}}
		if stableTurn(try) >= 0 && try.Takes(cacheMark, nil) {
			params.System[0].CacheControl = sdk.NewCacheControlEphemeralParam()
		}
	}
	if len(try.Stop) > 0 && try.Takes(wire.Stop, fmt.Append(nil, try.Stop)) {
		params.StopSequences = try.Stop
	}
	return params
}

// count takes running totals, any of which an event may leave out.
func count(t *wire.Tokens, uncached, output, cacheRead, cacheWrite int64) {
	fresh := max(t.Input-t.CacheRead-t.CacheWrite, int(uncached))
	t.CacheRead, t.CacheWrite = max(t.CacheRead, int(cacheRead)), max(t.CacheWrite, int(cacheWrite))
	t.Input, t.Output = fresh+t.CacheRead+t.CacheWrite, max(t.Output, int(output))
}

func (m *model) finish(try *wire.Try, stop sdk.StopReason) error {
	switch stop {
	case "":
	case "end_turn", "stop_sequence", "tool_use":
		try.Finish = llm.Complete
	case "refusal":
		try.Finish = llm.Refused
	case "max_tokens", "model_context_window_exceeded":
		try.Finish, try.ContextFull = llm.CutOff, stop != "max_tokens"
	case "schema_enforcement_failed":
		try.Doubt(wire.Schema, try.Steering.Schema, string(stop))
		return m.client.Fail(llm.Transient, "the reply did not keep to the schema (%s); "+
			"check that the prompt and the schema ask for the same", stop)
	default:
		return m.client.Fail(llm.Transient, "the reply stopped unfinished (%.50s); try again", stop)
	}
	return nil
}

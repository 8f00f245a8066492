// Package anthropic is an [llm.Model] on Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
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
	client   wire.Client
	messages sdk.MessageService
}

// New returns the model that opts describe. The API takes no temperature,
// so none is sent.
func New(opts llm.Options) llm.Model {
	client := wire.Client{Options: opts}
	settings := []option.RequestOption{
		option.WithBaseURL(cmp.Or(opts.BaseURL, "https://api.anthropic.com")),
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
		return llm.Response{}, &llm.Error{Message: m.info.Name + " gives no token probabilities; use the judge method `reasoned`"}
	}
	var extra []option.RequestOption
	if schema, ok := wire.CloseSchema(req.Steering.Schema); ok {
		// As raw JSON: the SDK's map would sort "verdict" ahead of its reason.
		extra = append(extra, option.WithJSONSet("output_config.format", map[string]any{"type": "json_schema", "schema": schema.JSON}))
	}
	stream := m.messages.NewStreaming(ctx, m.params(req), extra...)
	defer stream.Close()

	r := reply{onText: req.OnText}
	for stream.Next() {
		r.add(stream.Current())
	}
	resp := llm.Response{Text: r.text.String(), Reasoning: r.thinking.String(), Finish: finishOf(r.stop)}
	resp.Usage = m.info.Price.Bill(int(r.input+r.cacheRead+r.cacheWrite), int(r.output), int(r.cacheRead), int(r.cacheWrite))
	if resp.Usage.Tokens() == 0 && resp.Text != "" {
		resp.Usage = m.info.Price.Guess(req, resp.Text)
	}
	if stream.Err() != nil || r.stop == "" {
		return resp, m.client.Explain(ctx, stream.Err())
	}
	return resp, nil
}

func (m *model) params(req llm.Request) sdk.MessageNewParams {
	params := sdk.MessageNewParams{
		Model:        m.client.Model,
		MaxTokens:    int64(cmp.Or(req.MaxTokens, m.info.Room)),
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffort(m.client.Effort)},
	}
	if req.System != "" {
		params.System = []sdk.TextBlockParam{{Text: req.System}}
	}
	for _, message := range req.Messages {
		var blocks []sdk.ContentBlockParamUnion
		if message.Stable > 0 {
			blocks = append(blocks, sdk.ContentBlockParamUnion{OfText: &sdk.TextBlockParam{
				Text: message.Content[:message.Stable], CacheControl: sdk.NewCacheControlEphemeralParam(),
			}})
		}
		if rest := message.Content[message.Stable:]; rest != "" {
			blocks = append(blocks, sdk.NewTextBlock(rest))
		}
		if message.Role == llm.Assistant {
			params.Messages = append(params.Messages, sdk.NewAssistantMessage(blocks...))
		} else {
			params.Messages = append(params.Messages, sdk.NewUserMessage(blocks...))
		}
	}
	return params
}

// A reply collects the events of one stream.
type reply struct {
	onText                               func(string)
	text, thinking                       strings.Builder
	stop                                 sdk.StopReason
	input, output, cacheRead, cacheWrite int64
}

func (r *reply) add(event sdk.MessageStreamEventUnion) {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		r.count(u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
	case "content_block_delta":
		r.thinking.WriteString(event.Delta.Thinking)
		r.text.WriteString(event.Delta.Text)
		if r.onText != nil && event.Delta.Text != "" {
			r.onText(event.Delta.Text)
		}
	case "message_delta":
		u := event.Usage
		r.count(u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
		r.stop = cmp.Or(event.Delta.StopReason, r.stop)
	}
}

// count takes running totals, any of which an event may leave out.
func (r *reply) count(input, output, cacheRead, cacheWrite int64) {
	r.input, r.output = max(r.input, input), max(r.output, output)
	r.cacheRead, r.cacheWrite = max(r.cacheRead, cacheRead), max(r.cacheWrite, cacheWrite)
}

func finishOf(stop sdk.StopReason) llm.Finish {
	switch stop {
	case "end_turn", "stop_sequence":
		return llm.Complete
	case "refusal":
		return llm.Refused
	}
	return llm.CutOff
}

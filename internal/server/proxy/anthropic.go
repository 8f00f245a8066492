package proxy

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/llm"
)

type anthropic struct{}

type messagesRequest struct {
	chatRequest
	OutputConfig formatGroup `json:"output_config"`
	// OutputFormat is where older clients put the format.
	OutputFormat format `json:"output_format"`
}

// A formatGroup holds the format of a reply beside some hints.
type formatGroup struct {
	Format format `json:"format"`
}

func (formatGroup) isGroup() {}

func (anthropic) read(_ context.Context, body []byte) (request, error) {
	var r messagesRequest
	ignored, err := decode(body, &r)
	if err != nil {
		return request{}, err
	}
	wanted := r.OutputConfig.Format
	for _, other := range []format{r.OutputFormat, r.ResponseFormat} {
		if wanted.schema == nil {
			wanted = other
		}
	}
	return r.request(r.conversation(), wanted, ignored)
}

type anthropicMessage struct {
	ID      string  `json:"id"`
	Type    string  `json:"type"`
	Role    string  `json:"role"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	ending
	Usage anthropicUsage `json:"usage"`
	Hone  summary        `json:"hone"`
}

type ending struct {
	StopReason   *string `json:"stop_reason"`
	StopSequence *string `json:"stop_sequence"`
}

// A block is text or a tool call, or in a stream a piece of one.
type block struct {
	Type        string          `json:"type"`
	Text        *string         `json:"text,omitempty"`
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	PartialJSON string          `json:"partial_json,omitempty"`
}

type anthropicUsage struct {
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cache_read_input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

func (anthropic) message(a answer) anthropicMessage {
	u := a.Usage
	m := anthropicMessage{
		ID: "msg_" + a.ID, Type: "message", Role: llm.Assistant, Model: a.Spec, Hone: a.summary(),
		Usage: anthropicUsage{u.InputTokens - u.CachedTokens, u.CachedTokens, u.OutputTokens},
	}
	if a.reply.Content != "" {
		m.Content = []block{{Type: "text", Text: &a.reply.Content}}
	}
	for _, call := range a.reply.ToolCalls() {
		input, _ := call.Object() // outcome has refused any other arguments.
		m.Content = append(m.Content, block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: input})
	}
	switch best := a.best(); {
	case best.CutOff():
		m.StopReason = new("max_tokens")
	case best.ToolCalls != nil:
		m.StopReason = new("tool_use")
	case best.StopSequence != "":
		m.ending = ending{new("stop_sequence"), &best.StopSequence}
	default:
		m.StopReason = new("end_turn")
	}
	return m
}

func (p anthropic) whole(a answer) any { return p.message(a) }

type anthropicEvent struct {
	Type    string            `json:"type"`
	Message *anthropicMessage `json:"message,omitempty"`
	Index   *int              `json:"index,omitempty"`
	Block   *block            `json:"content_block,omitempty"`
	Delta   any               `json:"delta,omitempty"`
	Usage   *anthropicUsage   `json:"usage,omitempty"`
}

func (p anthropic) stream(s *server.Stream, a answer) {
	send := func(e anthropicEvent) { s.Send(e.Type, e) }
	whole := p.message(a)
	begun := whole
	begun.Content, begun.ending = []block{}, ending{}
	send(anthropicEvent{Type: "message_start", Message: &begun})
	for i, b := range whole.Content {
		delta := block{Type: "text_delta", Text: b.Text}
		if b.Type == "text" {
			b.Text = new("")
		} else {
			delta, b.Input = block{Type: "input_json_delta", PartialJSON: string(b.Input)}, json.RawMessage("{}")
		}
		send(anthropicEvent{Type: "content_block_start", Index: &i, Block: &b})
		send(anthropicEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		send(anthropicEvent{Type: "content_block_stop", Index: &i})
	}
	send(anthropicEvent{Type: "message_delta", Delta: whole.ending, Usage: &whole.Usage})
	send(anthropicEvent{Type: "message_stop"})
}

type anthropicFailure struct {
	Type  string         `json:"type"`
	Error anthropicError `json:"error"`
}

type anthropicError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

var anthropicKinds = map[int]string{
	401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large",
	429: "rate_limit_error", 502: "api_error", 503: "overloaded_error",
}

func (anthropic) failure(status int, message string) any {
	return anthropicFailure{"error", anthropicError{cmp.Or(anthropicKinds[status], "invalid_request_error"), message}}
}

func (p anthropic) streamFailure(s *server.Stream, status int, message string) {
	s.Send("error", p.failure(status, message))
}

type anthropicModel struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	DisplayName string `json:"display_name"`
	CreatedAt   string `json:"created_at"`
}

func (anthropic) model(name string) any {
	return anthropicModel{name, "model", name, "1970-01-01T00:00:00Z"}
}

func (anthropic) list(models []any) any {
	return struct {
		Data    []any   `json:"data"`
		HasMore bool    `json:"has_more"`
		FirstID *string `json:"first_id"`
		LastID  *string `json:"last_id"`
	}{Data: models}
}

package proxy

import (
	"context"
	"net/http"
	"time"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/llm"
)

// openAI is the protocol of chat completions.
type openAI struct{}

type chatRequest struct {
	settings
	System         content   `json:"system"`
	Messages       []message `json:"messages"`
	ResponseFormat format    `json:"response_format"`
}

func (r chatRequest) conversation() *conversation {
	c := &conversation{field: "messages"}
	c.add(message{Role: "system", Content: r.System})
	for _, m := range r.Messages {
		c.add(m)
	}
	return c
}

func (openAI) read(_ context.Context, body []byte) (request, error) {
	var r chatRequest
	ignored, err := decode(body, &r)
	if err != nil {
		return request{}, err
	}
	return r.request(r.conversation(), r.ResponseFormat, ignored)
}

type completion struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Created int64      `json:"created"`
	Model   string     `json:"model"`
	Choices []choice   `json:"choices"`
	Usage   *chatUsage `json:"usage,omitempty"`
	Hone    summary    `json:"hone"`
}

type choice struct {
	Index        int        `json:"index"`
	FinishReason *string    `json:"finish_reason"`
	Message      *chatReply `json:"message,omitempty"`
	Delta        any        `json:"delta,omitempty"`
}

type chatReply struct {
	Role      string     `json:"role"`
	Content   *string    `json:"content"`
	ToolCalls []chatCall `json:"tool_calls,omitempty"`
}

type chatCall struct {
	// Index is set only in a stream.
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chatUsage struct {
	PromptTokens     int          `json:"prompt_tokens"`
	CompletionTokens int          `json:"completion_tokens"`
	TotalTokens      int          `json:"total_tokens"`
	Details          cachedTokens `json:"prompt_tokens_details"`
}

type cachedTokens struct {
	CachedTokens int `json:"cached_tokens"`
}

func (openAI) completion(a answer) completion {
	reply, finish := chatReply{Role: llm.Assistant, Content: nonEmpty(a.reply.Content)}, "stop"
	for _, call := range a.reply.ToolCalls() {
		own := chatCall{ID: call.ID, Type: "function"}
		own.Function.Name, own.Function.Arguments = call.Name, call.Arguments
		reply.ToolCalls, finish = append(reply.ToolCalls, own), "tool_calls"
	}
	if a.best().CutOff() {
		finish = "length"
	}
	u := a.Usage
	return completion{
		ID: "chatcmpl-" + a.ID, Object: "chat.completion", Created: time.Now().Unix(), Model: a.Spec,
		Choices: []choice{{FinishReason: &finish, Message: &reply}}, Hone: a.summary(),
		Usage: &chatUsage{u.InputTokens, u.OutputTokens, u.Tokens(), cachedTokens{u.CachedTokens}},
	}
}

func (p openAI) whole(a answer) any { return p.completion(a) }

func (p openAI) stream(s *server.Stream, a answer) {
	whole := p.completion(a)
	send := func(usage *chatUsage, choices ...choice) {
		chunk := whole
		chunk.Object, chunk.Usage, chunk.Choices = "chat.completion.chunk", usage, append([]choice{}, choices...)
		s.Send("", chunk)
	}
	reply := whole.Choices[0].Message
	for i := range reply.ToolCalls {
		reply.ToolCalls[i].Index = &i
	}
	send(nil, choice{Delta: reply})
	send(nil, choice{FinishReason: whole.Choices[0].FinishReason, Delta: struct{}{}})
	if a.streamsUsage {
		send(whole.Usage)
	}
	s.Write("data: [DONE]")
}

type openAIFailure struct {
	Error openAIError `json:"error"`
}

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

var openAICodes = map[int]string{
	401: "invalid_api_key", 404: "model_not_found", 422: "not_passed", 429: "rate_limit_exceeded",
}

func newOpenAIError(status int, message string) openAIError {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return openAIError{Message: message, Type: kind, Code: nonEmpty(openAICodes[status])}
}

func (openAI) failure(status int, message string) any {
	return openAIFailure{newOpenAIError(status, message)}
}

func (p openAI) streamFailure(s *server.Stream, status int, message string) {
	s.Send("", p.failure(status, message))
}

type openAIModel struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func (openAI) model(name string) any { return openAIModel{ID: name, Object: "model", OwnedBy: "hone"} }

func (openAI) list(models []any) any {
	return struct {
		Object string `json:"object"`
		Data   []any  `json:"data"`
	}{"list", models}
}

package proxy

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/llm"
)

type response struct {
	ID                string             `json:"id"`
	Object            string             `json:"object"`
	CreatedAt         int64              `json:"created_at"`
	Model             string             `json:"model"`
	Status            string             `json:"status"`
	Error             *openAIError       `json:"error"`
	IncompleteDetails *incompleteDetails `json:"incomplete_details"`
	Output            []outputItem       `json:"output"`
	Tools             []responseTool     `json:"tools"`
	ToolChoice        llm.ToolChoice     `json:"tool_choice"`
	ParallelToolCalls bool               `json:"parallel_tool_calls"`
	Usage             *responseUsage     `json:"usage"`
	Hone              summary            `json:"hone"`
}

type incompleteDetails struct {
	Reason string `json:"reason"`
}

type responseTool struct {
	Type string `json:"type"`
	llm.Tool
}

// An outputItem is a message or a function call.
type outputItem struct {
	ID        string       `json:"id"`
	Type      string       `json:"type"`
	Status    string       `json:"status"`
	Role      string       `json:"role,omitempty"`
	Content   []outputText `json:"content,omitzero"`
	CallID    string       `json:"call_id,omitempty"`
	Name      string       `json:"name,omitempty"`
	Arguments *string      `json:"arguments,omitempty"`
}

type outputText struct {
	Type        string      `json:"type"`
	Text        string      `json:"text"`
	Annotations [0]struct{} `json:"annotations"`
}

type responseUsage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
	InputDetails struct {
		cachedTokens
		CacheWriteTokens int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		ReasoningTokens int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

func (responses) response(a answer) response {
	u, tools := a.Usage, a.chat.Tools
	r := response{
		ID: "resp_" + a.ID, Object: "response", CreatedAt: time.Now().Unix(), Model: a.Spec, Status: "completed",
		Tools: []responseTool{}, ToolChoice: cmp.Or(tools.Choice, "auto"), ParallelToolCalls: !tools.Single,
		Usage: &responseUsage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, TotalTokens: u.Tokens()},
		Hone:  a.summary(),
	}
	r.Usage.InputDetails.CachedTokens = u.CachedTokens
	for _, offered := range tools.Offered {
		r.Tools = append(r.Tools, responseTool{"function", offered})
	}
	if a.best().CutOff() {
		r.Status, r.IncompleteDetails = "incomplete", &incompleteDetails{"max_output_tokens"}
	}
	if text := a.reply.Content; text != "" {
		r.Output = []outputItem{{
			ID: "msg_" + a.ID, Type: "message", Status: r.Status, Role: llm.Assistant,
			Content: []outputText{{Type: "output_text", Text: text}},
		}}
	}
	for i, call := range a.reply.ToolCalls() {
		r.Output = append(r.Output, outputItem{
			ID: fmt.Sprintf("fc_%s_%d", a.ID, i), Type: "function_call", Status: r.Status,
			CallID: call.ID, Name: call.Name, Arguments: &call.Arguments,
		})
	}
	return r
}

func (p responses) whole(a answer) any { return p.response(a) }

type responseEvent struct {
	Type           string      `json:"type"`
	SequenceNumber int         `json:"sequence_number"`
	Response       *response   `json:"response,omitempty"`
	OutputIndex    *int        `json:"output_index,omitempty"`
	Item           *outputItem `json:"item,omitempty"`
	ItemID         string      `json:"item_id,omitempty"`
	ContentIndex   *int        `json:"content_index,omitempty"`
	Part           *outputText `json:"part,omitempty"`
	Delta          string      `json:"delta,omitempty"`
	Text           string      `json:"text,omitempty"`
	Logprobs       []struct{}  `json:"logprobs,omitzero"`
	Name           string      `json:"name,omitempty"`
	Arguments      string      `json:"arguments,omitempty"`
}

func (p responses) stream(s *server.Stream, a answer) {
	whole := p.response(a)
	begun := whole
	begun.Status, begun.Output, begun.Usage, begun.IncompleteDetails = "in_progress", []outputItem{}, nil, nil
	events := []responseEvent{{Type: "created", Response: &begun}, {Type: "in_progress", Response: &begun}}
	for i, done := range whole.Output {
		for _, e := range done.events() {
			if e.OutputIndex = &i; e.Item == nil {
				e.ItemID = done.ID
			}
			events = append(events, e)
		}
	}
	for n, e := range append(events, responseEvent{Type: whole.Status, Response: &whole}) {
		e.Type, e.SequenceNumber = "response."+e.Type, n
		s.Send(e.Type, e)
	}
}

// events returns those that begin an item, fill it in and end it.
func (done outputItem) events() []responseEvent {
	begun := done
	begun.Status = "in_progress"
	events := []responseEvent{{Type: "output_item.added", Item: &begun}}
	if done.Arguments != nil {
		begun.Arguments = new("")
		events = append(events,
			responseEvent{Type: "function_call_arguments.delta", Delta: *done.Arguments},
			responseEvent{Type: "function_call_arguments.done", Name: done.Name, Arguments: *done.Arguments})
	} else {
		begun.Content = []outputText{}
		first, part, none := new(0), done.Content[0], []struct{}{}
		events = append(events,
			responseEvent{Type: "content_part.added", ContentIndex: first, Part: &outputText{Type: part.Type}},
			responseEvent{Type: "output_text.delta", ContentIndex: first, Delta: part.Text, Logprobs: none},
			responseEvent{Type: "output_text.done", ContentIndex: first, Text: part.Text, Logprobs: none},
			responseEvent{Type: "content_part.done", ContentIndex: first, Part: &part})
	}
	return append(events, responseEvent{Type: "output_item.done", Item: &done})
}

// streamFailure has the error both flat, as the protocol's reference does, and nested, as its clients read it.
func (responses) streamFailure(s *server.Stream, status int, message string) {
	nested := newOpenAIError(status, message)
	nested.Code = cmp.Or(nested.Code, &nested.Type)
	flat := nested
	flat.Type = "error"
	s.Send("error", struct {
		openAIError
		SequenceNumber int         `json:"sequence_number"`
		Error          openAIError `json:"error"`
	}{openAIError: flat, Error: nested})
}

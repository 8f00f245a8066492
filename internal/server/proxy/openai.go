package proxy

import (
	"net/http"
	"time"

	"github.com/hone/hone/internal/server"
)

type openAI struct{}

func (openAI) envelope(a answer, kind string, choices ...object) object {
	return object{
		"id": "chatcmpl-" + a.ID, "object": kind, "created": time.Now().Unix(), "model": a.Spec,
		"choices": append([]object{}, choices...), "hone": a.summary(),
	}
}

func (openAI) usage(a answer) object {
	return object{
		"prompt_tokens": a.Usage.InputTokens, "completion_tokens": a.Usage.OutputTokens, "total_tokens": a.Usage.Tokens(),
		"prompt_tokens_details": object{"cached_tokens": a.Usage.CachedTokens},
	}
}

func (openAI) finish(a answer) string {
	if a.cutOff() {
		return "length"
	}
	return "stop"
}

func (p openAI) whole(a answer) object {
	body := p.envelope(a, "chat.completion", object{"index": 0, "finish_reason": p.finish(a), "message": object{"role": "assistant", "content": a.Output}})
	body["usage"] = p.usage(a)
	return body
}

func (p openAI) stream(s *server.Stream, a answer) {
	const kind = "chat.completion.chunk"
	s.Send("", p.envelope(a, kind, object{"index": 0, "finish_reason": nil, "delta": object{"role": "assistant", "content": a.Output}}))
	s.Send("", p.envelope(a, kind, object{"index": 0, "finish_reason": p.finish(a), "delta": object{}}))
	if a.streamsUsage {
		last := p.envelope(a, kind)
		last["usage"] = p.usage(a)
		s.Send("", last)
	}
	s.Write("data: [DONE]")
}

func (openAI) failure(status int, message string) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	code := map[int]any{
		401: "invalid_api_key", 404: "model_not_found", 422: "not_passed", 429: "rate_limit_exceeded",
	}[status]
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": code}}
}

func (openAI) errorEvent() string { return "" }

func (openAI) models(names []string) object {
	data := []object{}
	for _, name := range names {
		data = append(data, object{"id": name, "object": "model", "created": 0, "owned_by": "hone"})
	}
	return object{"object": "list", "data": data}
}

package proxy

import (
	"cmp"

	"github.com/hone/hone/internal/server"
)

type anthropic struct{}

func (anthropic) whole(a answer) object {
	stopReason := "end_turn"
	if a.cutOff() {
		stopReason = "max_tokens"
	}
	return object{
		"id": "msg_" + a.ID, "type": "message", "role": "assistant", "model": a.Spec, "hone": a.summary(),
		"content":     []object{{"type": "text", "text": a.Output}},
		"stop_reason": stopReason, "stop_sequence": nil,
		"usage": object{
			"input_tokens": a.Usage.InputTokens - a.Usage.CachedTokens, "cache_read_input_tokens": a.Usage.CachedTokens, "output_tokens": a.Usage.OutputTokens,
		},
	}
}

func (p anthropic) stream(s *server.Stream, a answer) {
	send := func(kind string, fields object) {
		fields["type"] = kind
		s.Send(kind, fields)
	}
	message := p.whole(a)
	end := object{"stop_reason": message["stop_reason"], "stop_sequence": nil}
	message["content"], message["stop_reason"] = []object{}, nil
	send("message_start", object{"message": message})
	send("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	send("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": a.Output}})
	send("content_block_stop", object{"index": 0})
	send("message_delta", object{"delta": end, "usage": message["usage"]})
	send("message_stop", object{})
}

func (anthropic) failure(status int, message string) object {
	kind := map[int]string{
		401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large",
		429: "rate_limit_error", 502: "api_error", 503: "overloaded_error",
	}[status]
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "invalid_request_error"), "message": message}}
}

func (anthropic) errorEvent() string { return "error" }

func (anthropic) models(names []string) object {
	data := []object{}
	for _, name := range names {
		data = append(data, object{"id": name, "type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"})
	}
	return object{"data": data, "has_more": false, "first_id": nil, "last_id": nil}
}

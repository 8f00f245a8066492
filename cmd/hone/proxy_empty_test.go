package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

func TestTheProxyNeverAnswers200WithNoText(t *testing.T) {
	s := newSite(t)
	model := httptest.NewServer(fakeapi.Server{Answer: func(call fakeapi.Call) fakeapi.Reply {
		if call.JSON.Get("model").Str == "thinker" {
			return fakeapi.Reply{Thinking: "Let me see.", CutOff: true}
		}
		return fakeapi.Reply{}
	}})
	defer model.Close()
	for _, name := range []string{"thinker", "mute"} {
		s.write(name+".yaml", fmt.Sprintf("rubric: [{contains: Hello}]\nwriter: {model: openai/%s, base_url: %q}\n", name, model.URL))
	}
	server := s.serve()
	const chat = `{"model": %q, "max_tokens": 500, "messages": [{"role": "user", "content": "Hi"}]}`
	server.call("/v1/chat/completions", fmt.Sprintf(chat, "thinker")).want(http.StatusBadGateway, "cap of 500 tokens")
	server.call("/v1/chat/completions", fmt.Sprintf(chat, "mute")).want(http.StatusBadGateway, "no text")
}

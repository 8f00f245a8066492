// Package fakeapi is a scripted server, for tests, that speaks OpenAI's and
// Anthropic's protocols.
package fakeapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/textio"
)

// Every reply is billed as this many tokens. The input includes the cached.
const (
	InputTokens  = 100
	CachedTokens = 40
	OutputTokens = 10
)

// A Call is a request for a reply.
type Call struct {
	*http.Request
	JSON gjson.Result
}

// A Reply is what to answer.
type Reply struct {
	Text string
	// Status, if set, makes Text an error's message.
	Status     int
	RetryAfter string
	// CutOff ends the reply at the token cap, and Broken with no end at all.
	CutOff, Broken bool
}

// A Server answers each call from a function.
type Server struct {
	// Owner is what the server calls itself in its list of models.
	Owner  string
	Answer func(Call) Reply
}

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // the client died while it was asking
		return
	}
	call := Call{r, gjson.ParseBytes(body)}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/models"):
		_, _ = fmt.Fprintf(w, `{"data":[{"owned_by":%q}]}`, s.Owner)
		return
	case r.URL.Path == "/tokenize": // one token for each text: its length
		_, _ = fmt.Fprintf(w, `{"tokens":[%d]}`, len(call.JSON.Get("content").Str))
		return
	}
	switch reply := s.Answer(call); {
	case reply.Status != 0:
		w.Header().Set("Retry-After", reply.RetryAfter)
		w.WriteHeader(reply.Status)
		_, _ = fmt.Fprintf(w, `{"error":{"message":%s}}`, textio.QuoteJSON(reply.Text))
	case strings.HasSuffix(r.URL.Path, "/messages"):
		reply.asAnthropic(w)
	default:
		reply.asOpenAI(w, call.JSON.Get("stream").Bool())
	}
}

func (r Reply) asOpenAI(w http.ResponseWriter, stream bool) {
	finish := cmp.Or(map[bool]string{true: "length"}[r.CutOff], "stop")
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
		InputTokens, OutputTokens, CachedTokens)
	if !stream {
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%s},"finish_reason":%q}],%s}`, textio.QuoteJSON(r.Text), finish, usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for piece := range strings.SplitAfterSeq(r.Text, " ") {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", textio.QuoteJSON(piece))
	}
	if !r.Broken {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"finish_reason\":%q}]}\n\ndata: {\"choices\":[],%s}\n\ndata: [DONE]\n\n", finish, usage)
	}
}

func (r Reply) asAnthropic(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fmt.Sprintf(format, args...))
	}
	event("message_start", `"message":{"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}`, InputTokens-CachedTokens, CachedTokens)
	for piece := range strings.SplitAfterSeq(r.Text, " ") {
		event("content_block_delta", `"delta":{"type":"text_delta","text":%s}`, textio.QuoteJSON(piece))
	}
	if stop := cmp.Or(map[bool]string{true: "max_tokens"}[r.CutOff], "end_turn"); !r.Broken {
		event("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens)
	}
}

// Package fakeapi is a scripted server, for tests, that speaks OpenAI's and
// Anthropic's protocols.
package fakeapi

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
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

var (
	criteriaList = regexp.MustCompile(`(?sm)^Criteria:\n(.*)^The draft:`)
	criterionID  = regexp.MustCompile(`(?m)^- (\S+): `)
)

// OnEachCriterion returns a judge's reply that has these JSON members for every criterion of the call.
func (c Call) OnEachCriterion(members string) string {
	var answers []string
	for _, m := range criterionID.FindAllStringSubmatch(criteriaList.FindString(c.JSON.Get("messages.@reverse.0.content").Str), -1) {
		answers = append(answers, fmt.Sprintf(`{"id": %s, %s}`, textio.QuoteJSON(m[1]), members))
	}
	return `{"criteria": [` + strings.Join(answers, ", ") + "]}"
}

// A Reply is what to answer.
type Reply struct {
	Text string
	// Thinking comes before Text, in the protocol's own field for it.
	Thinking string
	// Calls are the tool calls after Text, one a line, each a name, a space and its arguments.
	Calls string
	// Yes, if set, is the probability of that token against No, in a reply that is not streamed.
	Yes float64
	// Status, if set, makes Text an error's message.
	Status     int
	RetryAfter string
	// CutOff ends the reply at the token cap, and Broken with no end at all.
	CutOff, Broken bool
}

// A Server answers each call from a function.
type Server struct {
	// Owner is what the server calls itself in its list of models.
	Owner string
	// Parameters is the size that the list gives its one model, as llama.cpp's does.
	Parameters int64
	Answer     func(Call) Reply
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
		_, _ = fmt.Fprintf(w, `{"data":[{"owned_by":%q,"meta":{"n_params":%d}}]}`, s.Owner, s.Parameters)
		return
	case strings.HasPrefix(r.URL.Path, "/api/"): // It has none of Ollama's own routes.
		http.NotFound(w, r)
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
	finish := "stop"
	if r.Calls != "" {
		finish = "tool_calls"
	}
	if r.CutOff {
		finish = "length"
	}
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
		InputTokens, OutputTokens, CachedTokens)
	if r.Yes != 0 {
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":"Yes"},"finish_reason":"stop","logprobs":{"content":[{"token":"Yes",`+
			`"top_logprobs":[{"token":"Yes","logprob":%g},{"token":"No","logprob":%g}]}]}}],%s}`, math.Log(r.Yes), math.Log1p(-r.Yes), usage)
		return
	}
	if !stream {
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%s,"reasoning_content":%s%s},"finish_reason":%q}],%s}`,
			textio.QuoteJSON(r.Text), textio.QuoteJSON(r.Thinking), r.wholeCalls(), finish, usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Thinking != "" {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"reasoning_content\":%s}}]}\n\n",
			textio.QuoteJSON(r.Thinking))
	}
	for piece := range strings.SplitAfterSeq(r.Text, " ") {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", textio.QuoteJSON(piece))
	}
	r.streamCalls(w)
	if !r.Broken {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"finish_reason\":%q}]}\n\ndata: "+
			"{\"choices\":[],%s}\n\ndata: [DONE]\n\n", finish, usage)
	}
}

func (r Reply) asAnthropic(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fmt.Sprintf(format, args...))
	}
	event("message_start", `"message":{"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}`,
		InputTokens-CachedTokens, CachedTokens)
	if r.Thinking != "" {
		event("content_block_delta", `"delta":{"type":"thinking_delta","thinking":%s}`, textio.QuoteJSON(r.Thinking))
	}
	for piece := range strings.SplitAfterSeq(r.Text, " ") {
		event("content_block_delta", `"delta":{"type":"text_delta","text":%s}`, textio.QuoteJSON(piece))
	}
	stop := "end_turn"
	for i, c := range r.calls() {
		stop = "tool_use"
		event("content_block_start", `"index":%d,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`,
			i+1, i, c.name)
		for _, piece := range c.pieces() {
			event("content_block_delta", `"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, i+1, piece)
		}
	}
	if r.CutOff {
		stop = "max_tokens"
	}
	if !r.Broken {
		event("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens)
	}
}

package fakeapi

import (
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone/internal/textio"
)

type toolCall struct{ name, arguments string }

func (r Reply) calls() (calls []toolCall) {
	for line := range strings.Lines(r.Calls) {
		name, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		calls = append(calls, toolCall{name, arguments})
	}
	return calls
}

// pieces returns the arguments as a stream has them: in several JSON strings.
func (c toolCall) pieces() (quoted []string) {
	for piece := range strings.SplitAfterSeq(c.arguments, ":") {
		quoted = append(quoted, textio.QuoteJSON(piece))
	}
	return quoted
}

// wholeCalls returns the calls as a further field of an OpenAI message.
func (r Reply) wholeCalls() string {
	var calls []string
	for i, c := range r.calls() {
		calls = append(calls, fmt.Sprintf(`{"id":"call_%d","type":"function","function":{"name":%q,"arguments":%s}}`,
			i, c.name, textio.QuoteJSON(c.arguments)))
	}
	if calls == nil {
		return ""
	}
	return `,"tool_calls":[` + strings.Join(calls, ",") + "]"
}

// streamCalls sends the calls as OpenAI's chunks.
func (r Reply) streamCalls(w io.Writer) {
	for i, c := range r.calls() {
		send := func(fields string) {
			_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":{"tool_calls":[{"index":%d,%s}]}}]}`+"\n\n", i, fields)
		}
		send(fmt.Sprintf(`"id":"call_%d","type":"function","function":{"name":%q,"arguments":""}`, i, c.name))
		for _, piece := range c.pieces() {
			send(`"function":{"arguments":` + piece + "}")
		}
	}
}

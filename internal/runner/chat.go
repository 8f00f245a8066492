package runner

import (
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// A Chat is what a caller of the proxy sent besides its last message.
type Chat struct {
	System  string        `json:"system,omitempty"`
	History []llm.Message `json:"history,omitempty"`
	// Last is that message, if the spec has no {{input}} to carry it.
	Last        string   `json:"last,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

// join puts the conversation before the writer and the judge. c may be nil.
func (c *Chat) join(l *hone.Loop) {
	if c == nil {
		return
	}
	l.System, l.History = strings.TrimSpace(l.System+"\n\n"+c.System), c.History
	l.Task = strings.TrimSpace(l.Task + "\n\n" + c.Last)
	var transcript strings.Builder
	for _, m := range append([]llm.Message{{Role: "system", Content: c.System}}, c.History...) {
		if m.Content != "" {
			transcript.WriteString(m.Role + ": " + m.Content + "\n")
		}
	}
	if transcript.Len() > 0 {
		l.Context = append(l.Context, hone.Source{Document: hone.Document{
			Name: "the conversation so far", Text: transcript.String(),
		}, For: hone.ForJudge, Aside: true})
	}
}

// tune gives a writer the caller's settings. A caller can only lower its cap.
func (c *Chat) tune(w hone.ModelWriter) hone.Writer {
	w.MaxTokens, w.Temperature = min(c.MaxTokens, w.Info().Room), c.Temperature
	return w
}

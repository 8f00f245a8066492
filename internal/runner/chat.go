package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Chat is what a caller of the proxy sent besides the text of its last message.
type Chat struct {
	System string `json:"system,omitempty"`
	// Instructions is the length of the start of System that a later turn does not inherit.
	Instructions int           `json:"instructions,omitempty"`
	History      []llm.Message `json:"history,omitempty"`
	// Last is that text, if the spec has no {{input}} to carry it.
	Last        string   `json:"last,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	// Attachments are the last message's, and ToolTurns the calls and results that follow it.
	Attachments []llm.Attachment `json:"attachments,omitempty"`
	ToolTurns   []llm.Message    `json:"tool_turns,omitempty"`
	Tools       llm.Tools        `json:"tools,omitzero"`
	Stop        []string         `json:"stop,omitempty"`
	// Schema is what a reply in text must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Conversing returns a case's input with the turns of its column `messages`, which has been found sound.
func (in Input) Conversing(s *spec.Spec) Input {
	_, isVariable := s.Variables()[cases.MessagesColumn]
	if text := in.Vars[cases.MessagesColumn]; text != "" && !isVariable && s.Code() == nil {
		if system, turns, err := cases.Conversation(text); err == nil && (system != "" || turns != nil) {
			in.Chat = &Chat{System: system, History: turns}
		}
	}
	return in
}

// AnyObject is the Schema of a caller that asks only for a JSON object.
const AnyObject = `{"type":"object"}`

// IsPlain reports whether the chat is only text, and brings no criteria. c may be nil.
func (c *Chat) IsPlain() bool {
	return c == nil || c.Schema == nil && len(c.Tools.Offered)+len(c.ToolTurns)+len(c.Attachments) == 0 &&
		!slices.ContainsFunc(c.History, func(m llm.Message) bool { return m.Parts != nil })
}

func (c *Chat) hasAttachments() bool {
	return c != nil && len(c.Attachments)+len(c.attachedElsewhere()) > 0
}

// criteria returns those that the caller's schema and tools make. c may be nil. A loop needs a
// criterion, so a spec that has none gets the one about calls even without tools.
func (c *Chat) criteria(s *spec.Spec) (rubric hone.Rubric, err error) {
	if c == nil {
		return nil, nil
	}
	err = rubrics.CheckSchemaSize(c.Schema)
	for _, tool := range c.Tools.Offered {
		err = cmp.Or(err, rubrics.CheckSchemaSize(tool.Parameters))
	}
	if err != nil {
		return nil, err
	}
	add := func(id string, built check.Check) {
		criterion := check.Criterion(id, built)
		criterion.Required, criterion.Gate = true, true
		rubric = append(rubric, criterion)
	}
	if c.Schema != nil {
		built, err := check.JSON(c.Schema)
		if err != nil {
			return nil, fmt.Errorf("the schema of the reply's format: %w", err)
		}
		add("response_format", built)
	}
	if len(c.Tools.Offered) > 0 || rubric == nil && len(s.Criteria()) == 0 {
		built, err := check.ToolCalls(c.Tools)
		if err != nil {
			return nil, fmt.Errorf("tools: %w", err)
		}
		add("tool_calls", built)
	}
	return rubric, nil
}

// hooks give a spec's loop the caller's criteria and settings. A caller can only lower the cap.
func (c *Chat) hooks(s *spec.Spec) (spec.Hooks, error) {
	added, err := c.criteria(s)
	return spec.Hooks{
		Writer: func(w hone.ModelWriter) hone.Writer {
			w.MaxTokens, w.Temperature = min(c.MaxTokens, w.Info().Room), c.Temperature
			return w
		},
		// The last schema steers the writer, so the one that says least goes first.
		Rubric: func(own hone.Rubric) hone.Rubric {
			if string(c.Schema) == AnyObject {
				return slices.Concat(added, own)
			}
			return slices.Concat(own, added)
		},
	}, err
}

// join puts the conversation before the writer and the judge. c may be nil.
func (c *Chat) join(l *hone.Loop) {
	if c == nil {
		return
	}
	l.System, l.History = strings.TrimSpace(l.System+"\n\n"+c.System), c.History
	l.Task = strings.TrimSpace(l.Task + "\n\n" + c.Last)
	l.Tools, l.ToolTurns, l.StopAt = c.Tools, c.ToolTurns, c.Stop
	showJudge := func(name string, turns []llm.Message) {
		if text := transcript(turns); text != "" {
			document := hone.Document{Name: name, Text: text}
			l.Context = append(l.Context, hone.Source{Document: document, For: hone.ForJudge, Aside: true})
		}
	}
	showJudge("the conversation so far", append([]llm.Message{{Role: "system", Content: c.System}}, c.History...))
	showJudge("the tools that the writer called for its task", c.ToolTurns)
	for _, a := range c.attachedElsewhere() {
		l.Context = append(l.Context, hone.Source{Document: hone.Attach(a), For: hone.ForJudge})
	}
	for _, a := range c.Attachments {
		l.Context = append(l.Context, hone.Source{Document: hone.Attach(a)})
	}
}

// attachedElsewhere returns the attachments of every turn but the last message.
func (c *Chat) attachedElsewhere() []llm.Attachment {
	return llm.Request{Messages: slices.Concat(c.History, c.ToolTurns)}.Attachments()
}

func transcript(turns []llm.Message) string {
	var text strings.Builder
	for _, m := range turns {
		if m.Content != "" {
			text.WriteString(m.Role + ": " + m.Content + "\n")
		}
		for _, call := range m.ToolCalls() {
			text.WriteString(m.Role + " calls " + call.String() + "\n")
		}
	}
	return text.String()
}

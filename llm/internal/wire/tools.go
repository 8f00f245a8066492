package wire

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/llm"
)

var (
	// ToolChoice makes a model call a tool, or keeps it from that. Some models refuse to be forced.
	ToolChoice = &Option{Name: "the choice of tool", Blamed: anyOf(`tool.choice`, `forc\w+ tool`)}
	// Stop is the texts that end a reply.
	Stop = &Option{Name: "the stop sequences", Blamed: regexp.MustCompile(`(?i)\bstop(_sequences)?\b`)}
)

// A partialCall is a tool call whose arguments may still be arriving.
type partialCall struct {
	index     int
	id, name  string
	arguments []byte
}

// AddCall takes a piece of the tool call with this index. A new id starts a new call, since
// some servers give every call the index zero.
func (r *Reply) AddCall(index int, piece llm.ToolCall) {
	at := len(r.calls) - 1
	for at >= 0 && r.calls[at].index != index {
		at--
	}
	if at < 0 || piece.ID != "" && piece.Name != "" && piece.ID != r.calls[at].id {
		at, r.calls = len(r.calls), append(r.calls, partialCall{index: index})
	}
	c := &r.calls[at]
	c.id, c.name = cmp.Or(c.id, piece.ID), cmp.Or(c.name, piece.Name)
	c.arguments = append(c.arguments, piece.Arguments...)
	r.count(piece.Name + piece.Arguments)
}

// AddWholeCall takes a tool call that came in one piece.
func (r *Reply) AddWholeCall(call llm.ToolCall) { r.AddCall(len(r.calls), call) }

// toolCalls returns the calls, and all their text. A tool that takes nothing may get no arguments at all.
func (r *Reply) toolCalls() (calls []llm.ToolCall, text string) {
	var all strings.Builder
	for _, c := range r.calls {
		call := llm.ToolCall{ID: c.id, Name: c.name, Arguments: cmp.Or(strings.TrimSpace(string(c.arguments)), "{}")}
		calls = append(calls, call)
		all.WriteString(call.String())
	}
	return calls, all.String()
}

// ResultsAsText is for the protocols in which a tool's result is only text. It says in words that
// a tool failed, and moves what tools returned as attachments to a user's turn after their results.
func ResultsAsText(turns []llm.Message) []llm.Message {
	var moved []llm.Message
	var waiting []llm.Attachment
	for i, turn := range turns {
		if turn.Parts != nil && turn.Parts.Failed {
			turn.Content = "Error: " + turn.Content
		}
		if attached := turn.Attachments(); turn.Role == llm.ToolResult && attached != nil {
			waiting, turn.Parts = append(waiting, attached...), &llm.Parts{CallID: turn.Parts.CallID}
			turn.Content = cmp.Or(turn.Content, "The result is attached below.")
		}
		moved = append(moved, turn)
		if waiting != nil && (i == len(turns)-1 || turns[i+1].Role != llm.ToolResult) {
			moved = append(moved, llm.Message{
				Role: llm.User, Content: "The tool returned this.", Parts: &llm.Parts{Attachments: waiting},
			})
			waiting = nil
		}
	}
	return moved
}

// These patterns match a server's complaint that its model takes no attachments, or no tools.
var (
	aboutAttachments = anyOf(`image`, `\bvision`, `multi-?modal`, `mmproj`, `\bpdf\b`, `\bfile`, `\bdocument`,
		`content\S* ?type`, `content.{0,30}must be a string`)
	noTools = anyOf(`(tool|function)s?.{0,40}(not (supported|enabled)|unsupported|requires? --)`,
		`(not support|support) (tool|function)`)
	aboutChoice = anyOf(`tool.choice\W{1,3}(type|does|is|may|must)`, `parallel_tool_calls`)
)

// unsupportedIn explains a refusal of what the request cannot do without, or returns nil.
func (c *Client) unsupportedIn(req llm.Request, said string) error {
	attached := req.Attachments()
	switch {
	case tooLong.MatchString(said):
	case attached != nil && aboutAttachments.MatchString(said):
		return c.CannotRead(attached, said)
	case len(req.Tools.Offered) > 0 && noTools.MatchString(said) && !aboutChoice.MatchString(said):
		return c.Fail(llm.Unsupported, "it cannot call tools (%s); use a model that can, or offer none", said)
	}
	return nil
}

// CannotRead is the error of a model that takes none of the attachments, or not all.
func (c *Client) CannotRead(attached []llm.Attachment, why string) error {
	what := "image"
	if slices.ContainsFunc(attached, llm.Attachment.IsPDF) {
		if what = "PDF"; slices.ContainsFunc(attached, func(a llm.Attachment) bool { return !a.IsPDF() }) {
			what = "image or PDF"
		}
	}
	return c.Fail(llm.Unsupported, "it cannot read the attached %s (%s); use a model that can, or give it text", what, why)
}

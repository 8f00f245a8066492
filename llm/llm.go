// Package llm is what hone needs from a language model: one request, one
// reply, what it cost, and errors that say whether another try can help.
// Its subpackages speak the providers' protocols.
package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// A Model answers requests. It makes one attempt per call and leaves retries
// to [Retry]. It must be safe for concurrent use.
type Model interface {
	// Generate returns the reply. After an error the Response still holds
	// any usage that was billed.
	Generate(ctx context.Context, req Request) (Response, error)
	Info() Info
}

// Info is what is known about a model without calling it.
type Info struct {
	Name string
	// Fingerprint differs between models of one Name that may reply differently, such as
	// on two servers or at two temperatures. A cache keeps their replies apart.
	Fingerprint string
	// Price is nil when it is unknown.
	Price *Price
	// Room is the usual cap on a reply, in tokens.
	Room int
	// MaxTokens, if set, is a cap that no request may raise.
	MaxTokens int
	// Small marks a model that copies a draft when asked to revise it.
	Small bool
	// Parameters is the model's size, and Context the most tokens that a prompt
	// and its reply may take. Each is zero when it is unknown.
	Parameters int64
	Context    int
	// Probabilities is set when the server is known to answer [Request.TopTokens].
	Probabilities bool
}

// RequirePrice returns an error if the price is unknown, so that no cost limit could hold.
func (i Info) RequirePrice() error {
	if i.Price != nil {
		return nil
	}
	return fmt.Errorf("there is a cost limit, but the price of %s is unknown; "+
		"give it a `price: {input, output}`, or limit tokens instead", i.Name)
}

// A Describer is a Model that can ask its server about itself.
type Describer interface {
	// Describe adds what the server says to what Info returns from then on. It
	// generates nothing, and a server that does not answer changes nothing.
	Describe(ctx context.Context)
}

// Roles of a [Message].
const (
	User      = "user"
	Assistant = "assistant"
	// ToolResult is the role of what a tool returned.
	ToolResult = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// Stable is the number of leading bytes of Content that later requests
	// repeat. Providers that need telling cache the prompt up to there.
	Stable int `json:"-"`
	// Shared is the number of those that other runs are likely to repeat too. A provider takes it
	// as a first guess, and then goes by what the prompts have in common.
	Shared int `json:"-"`
	// Parts is nil for a turn that is only text. It is a pointer so that messages can be compared with ==.
	Parts *Parts `json:"parts,omitempty"`
}

// A Request asks for one reply.
type Request struct {
	System   string    `json:"system,omitempty"`
	Messages []Message `json:"messages"`
	// Preamble is the number of leading Messages that, like System, are fixed and hold
	// no text of a user's. A local model keeps what it computed for them on disk.
	Preamble int `json:"-"`
	// MaxTokens caps the reply; zero means the model's Room.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Temperature is a wish. A model's own setting wins over it.
	Temperature *float64 `json:"temperature,omitempty"`
	Steering    Steering `json:"steering,omitzero"`
	Tools       Tools    `json:"tools,omitzero"`
	// Stop holds texts at which the reply ends. A server may ignore them.
	Stop []string `json:"stop,omitempty"`
	// TopTokens asks for that many alternatives to the first token.
	TopTokens int `json:"top_tokens,omitempty"`
	// OnText sees each piece of the answer as it arrives.
	OnText func(piece string) `json:"-"`
	// OnNote is told when the server refuses a part of the request that the call
	// can do without. A model tells of each such part once.
	OnNote func(note string) `json:"-"`
}

// Steering is what a reply should look like. A provider enforces the parts
// that its server is known to take and ignores the rest, so a caller must
// still check the reply.
type Steering struct {
	// JSON asks for a JSON value, and Schema for one that fits it.
	JSON    bool            `json:"json,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
	Opening string          `json:"opening,omitempty"`
	Closing string          `json:"closing,omitempty"`
	Choices []string        `json:"choices,omitempty"`
	// Pattern is a regular expression without anchors, which all of the reply should match. It is used alone.
	Pattern string `json:"pattern,omitempty"`
	// Case is "lower" or "upper".
	Case        string   `json:"case,omitempty"`
	BannedChars string   `json:"banned_chars,omitempty"`
	BannedWords []string `json:"banned_words,omitempty"`
	Layout      Layout   `json:"layout,omitzero"`
}

// A Layout is how a reply is divided, and how long it is at least.
type Layout struct {
	// Parts is the number of paragraphs or, with Bullets, of bullet points.
	Parts   int  `json:"parts,omitempty"`
	OrMore  bool `json:"or_more,omitempty"`
	Bullets bool `json:"bullets,omitempty"`
	// Separator is a line between the parts. Heading and a number open each.
	Separator string `json:"separator,omitempty"`
	Heading   string `json:"heading,omitempty"`
	Words     int    `json:"words,omitempty"`
	Sentences int    `json:"sentences,omitempty"`
}

// IsZero reports whether s asks for nothing.
func (s Steering) IsZero() bool {
	return !s.JSON && s.Layout == Layout{} && len(s.Schema)+len(s.Opening)+len(s.Closing)+len(s.Choices)+
		len(s.Pattern)+len(s.Case)+len(s.BannedChars)+len(s.BannedWords) == 0
}

// Finish says why a reply ended.
type Finish string

// The ways in which a reply ends.
const (
	Complete Finish = "complete"
	CutOff   Finish = "cut_off"
	Refused  Finish = "refused"
)

// A Response is one reply.
type Response struct {
	// Text is the answer, and Reasoning the thinking that came before it.
	Text      string `json:"text"`
	Reasoning string `json:"reasoning,omitempty"`
	Finish    Finish `json:"finish"`
	// Refusal is the provider's reason for a reply that is Refused, if it gives one.
	Refusal string `json:"refusal,omitempty"`
	// ToolCalls are those that the model asks for, after any Text.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// StopSequence is the text of [Request.Stop] that ended the reply, if the server says which.
	StopSequence string `json:"stop_sequence,omitempty"`
	// Cap is the number of tokens at which the reply was cut off, if that is known.
	Cap int `json:"cap,omitempty"`
	// TopTokens maps alternatives to the first token to their probability.
	TopTokens map[string]float64 `json:"top_tokens,omitempty"`
	Usage     Usage              `json:"usage"`
}

// WhyRefused returns the Refusal in brackets and after a space, or "".
func (r Response) WhyRefused() string {
	if r.Refusal == "" {
		return ""
	}
	return fmt.Sprintf(" (%.300s)", strings.Join(strings.Fields(r.Refusal), " "))
}

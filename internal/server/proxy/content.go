package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/llm"
)

// content is a text or a list of parts.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// A part is one piece of a message. The protocols name their types apart, so one struct reads them all.
type part struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal"`

	// Chat completions nest an image's and a file's fields, and responses do not.
	ImageURL imageURL `json:"image_url"`
	Detail   string   `json:"detail"`
	File     file     `json:"file"`
	file

	// These are Anthropic's.
	Source    source          `json:"source"`
	Title     string          `json:"title"`
	Context   string          `json:"context"`
	Citations json.RawMessage `json:"citations"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   content         `json:"content"`
	IsError   bool            `json:"is_error"`
}

var (
	textTypes       = []string{"text", "input_text", "output_text", "refusal"}
	attachmentTypes = []string{"image_url", "input_image", "image", "file", "input_file", "document"}
	// Thinking is the earlier model's own, and is no part of what it said.
	otherTypes = []string{"tool_use", "tool_result", "thinking", "redacted_thinking"}
)

func (p *part) UnmarshalJSON(data []byte) error {
	kind := gjson.GetBytes(data, "type").Str
	if !slices.Contains(slices.Concat(textTypes, attachmentTypes, otherTypes), kind) {
		return fmt.Errorf("content of the type %.30q: %w", cmp.Or(kind, "unknown"), errUnsupported)
	}
	if gjson.GetBytes(data, `content.#(type=="tool_result")`).Exists() { // Each level would be read again.
		return errors.New("a tool_result cannot hold another")
	}
	type plain part
	return json.Unmarshal(data, (*plain)(p))
}

type imageURL struct {
	URL    string `json:"url"`
	Detail string `json:"detail"`
}

func (i *imageURL) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &i.URL)
	}
	type plain imageURL
	return json.Unmarshal(data, (*plain)(i))
}

type file struct {
	FileData string `json:"file_data"`
	FileURL  string `json:"file_url"`
	FileID   string `json:"file_id"`
}

type source struct {
	Type   string `json:"type"`
	Data   string `json:"data"`
	URL    string `json:"url"`
	FileID string `json:"file_id"`
}

// attachment returns the image or PDF of a part.
func (p part) attachment() (llm.Attachment, error) {
	address := cmp.Or(p.ImageURL.URL, p.FileURL, p.Source.URL, p.File.FileData, p.FileData, p.Source.Data)
	switch {
	case cmp.Or(p.File.FileID, p.FileID, p.Source.FileID) != "":
		return llm.Attachment{}, errors.New("file_id: hone has no uploaded files; send the file's data")
	case address == "":
		return llm.Attachment{}, fmt.Errorf("the %s has no data; give it in base64", p.Type)
	case strings.HasPrefix(address, "https://") && strings.Contains(p.Type, "image"):
		return llm.Attachment{URL: address}, nil
	case strings.HasPrefix(address, "https://"):
		return llm.Attachment{URL: address, MediaType: "application/pdf"}, nil
	case strings.Contains(address[:min(len(address), 16)], "://"):
		return llm.Attachment{}, fmt.Errorf("the %s has a URL that is not https; send its data", p.Type)
	}
	a, err := attach.Decode("the "+p.Type, address)
	a.Name = ""
	return a, err
}

// read returns the text and the attachments of a message. Models are given attachments before
// the text, so several are numbered and leave their labels where they stood.
func (c *conversation) read(parts content) (text string, attached []llm.Attachment, err error) {
	isAttachment := func(p part) bool { return slices.Contains(attachmentTypes, p.Type) && p.Source.Type != "text" }
	several := len(slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !isAttachment(p) })) > 1
	var texts []string
	for _, p := range parts {
		if gjson.GetBytes(p.Citations, "enabled").Bool() {
			return "", nil, fmt.Errorf("citations: %w", errUnsupported)
		}
		texts = append(texts, p.Text, p.Refusal, p.Title, p.Context)
		if p.Source.Type == "text" {
			texts = append(texts, p.Source.Data)
		}
		if !isAttachment(p) {
			continue
		}
		a, err := p.attachment()
		if err != nil {
			return "", nil, err
		}
		if c.attachments++; several {
			a.Name = fmt.Sprint(c.attachments)
			texts = append(texts, a.Label())
		}
		if cmp.Or(p.ImageURL.Detail, p.Detail, "auto") != "auto" && !slices.Contains(c.ignored, "detail") {
			c.ignored = append(c.ignored, "detail")
		}
		attached = append(attached, a)
	}
	return joinTexts(texts...), attached, nil
}

func joinTexts(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

package cases

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// MessagesColumn holds the earlier turns of a conversation, unless the spec has a variable of that name.
const MessagesColumn = "messages"

// Conversation reads turns of text in OpenAI's form.
func Conversation(text string) (system string, turns []llm.Message, err error) {
	list := gjson.Parse(text)
	if !gjson.Valid(text) || !list.IsArray() {
		return "", nil, errors.New(`"messages" is not a JSON list such as [{"role": "user", "content": "Hello"}], with straight quotation marks; ` +
			`if it means something else, give --map messages=`)
	}
	for i, m := range list.Array() {
		content, isText := textOf(m.Get("content"))
		switch role := strings.ToLower(m.Get("role").Str); {
		case !isText || len(m.Get("tool_calls").Array()) > 0:
			return "", nil, fmt.Errorf(`turn %d of "messages" is not plain text; give it a "content", and no image or tool call`, i+1)
		case role == "system", role == "developer":
			system = strings.TrimSpace(system + "\n\n" + content)
		case role == llm.User, role == llm.Assistant:
			turns = append(turns, llm.Message{Role: role, Content: content})
		default:
			return "", nil, fmt.Errorf(`turn %d of "messages" has the role %.30q; use system, user or assistant`, i+1, role)
		}
	}
	return system, turns, nil
}

func textOf(content gjson.Result) (text string, isText bool) {
	if !content.IsArray() {
		return content.Str, strings.TrimSpace(content.Str) != ""
	}
	var parts []string
	for _, part := range content.Array() {
		if parts = append(parts, part.Get("text").Str); part.Get("text").Type != gjson.String {
			return "", false
		}
	}
	return strings.Join(parts, "\n\n"), parts != nil
}

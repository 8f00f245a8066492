package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/llm"
)

// readChats reads what `hone export` prints as chat, sft or dpo.
func readChats(path, system string) ([]finetune.Row, error) {
	columns := []string{"messages", "prompt", "completion", "chosen", "rejected", "tools", "label", "author"}
	rows, err := readRows(path, cases.Layout{}, columns, func(c cases.Case) ([]finetune.Row, error) { return rowsOfChat(c, system) })
	return slices.Concat(rows...), err
}

// rowsOfChat returns a row for each reply to learn. Those are the replies after the prompt, or after the user's
// last message. If any turn has a weight, they are all whose weight is not 0, as they are for OpenAI.
func rowsOfChat(c cases.Case, system string) (rows []finetune.Row, err error) {
	read := func(column string) []finetune.Message {
		messages, bad := parseMessages(c.Vars[column])
		if bad != nil {
			err = cmp.Or(err, fmt.Errorf("`%s` %w; write rows as `hone export --format chat` does", column, bad))
		}
		return messages
	}
	messages := read("messages")
	asked := len(messages)
	for asked > 0 && messages[asked-1].Role != llm.User {
		asked--
	}
	if slices.ContainsFunc(messages, func(m finetune.Message) bool { return m.Weight != nil }) {
		asked = 0
	}
	if messages == nil {
		messages = read("prompt")
		asked, messages = len(messages), slices.Concat(messages, read("completion"), read("chosen"))
	}
	row := finetune.Row{Kind: "extra", Parent: c.Where, Author: cmp.Or(c.Vars["author"], "dataset")}
	if tools := gjson.Parse(c.Vars["tools"]); len(tools.Array()) > 0 {
		if row.Tools = json.RawMessage(tools.Raw); !tools.IsArray() || !json.Valid(row.Tools) {
			return nil, errors.New("`tools` is not a list of JSON schemas")
		}
	}
	if rejected := read("rejected"); len(rejected) > 0 && rejected[0].ToolCalls == nil {
		row.Rejected = rejected[0].Content
	}
	if system != "" && len(messages) > 0 && messages[0].Role != "system" {
		messages, asked = slices.Insert(messages, 0, finetune.Message{Role: "system", Content: system}), asked+1
	}
	for i, m := range messages {
		if messages[i].Weight = nil; i < max(asked, 1) || m.Role != llm.Assistant || m.Weight != nil && *m.Weight == 0 {
			continue
		}
		if m.Content == "" && len(m.ToolCalls) == 0 {
			return nil, errors.New("a reply to learn has no `content` and no `tool_calls`; fill it in, or give it `weight: 0`")
		}
		row.Messages = messages[:i+1]
		rows, row.Rejected = append(rows, row), ""
	}
	if len(rows) == 0 || c.Vars["label"] != "" {
		err = cmp.Or(err, errors.New("it is not a chat that ends in a reply to learn; "+
			"write rows as `hone export --format chat` does"))
	}
	return rows, err
}

// parseMessages also takes content as a list of texts, and a call's arguments as a string.
func parseMessages(text string) (messages []finetune.Message, err error) {
	var given []struct {
		finetune.Message
		Content json.RawMessage `json:"content"`
	}
	if text != "" && json.Unmarshal([]byte(text), &given) != nil {
		return nil, errors.New("is not a list of messages")
	}
	for _, m := range given {
		for _, part := range gjson.ParseBytes(m.Content).Array() {
			if part.IsObject() {
				part = part.Get("text")
			}
			if m.Message.Content += part.Str; part.Type != gjson.String {
				return nil, errors.New("has content that is not text")
			}
		}
		for i := range m.ToolCalls {
			call := &m.ToolCalls[i]
			arguments, isObject := llm.ToolCall{Arguments: gjson.ParseBytes(call.Function.Arguments).String()}.Object()
			if call.Function.Name == "" || !isObject {
				return nil, errors.New("has a tool call without a name, or whose arguments are no JSON object")
			}
			call.Type, call.Function.Arguments = "function", arguments
		}
		messages = append(messages, m.Message)
	}
	return messages, nil
}

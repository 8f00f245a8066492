package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// responses is OpenAI's newer protocol. Its clients may name an earlier response or one of its
// items in place of sending it again. Those ids hold that of the run, so the store has them.
type responses struct {
	openAI
	store *store.Store
}

type responsesRequest struct {
	settings
	Instructions string      `json:"instructions"`
	Input        items       `json:"input"`
	Text         formatGroup `json:"text"`
	Include      []string    `json:"include"`
	Previous     string      `json:"previous_response_id"`
}

// items are a text or a list.
type items []item

func (all *items) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]item)(all))
	}
	*all = items{{Role: llm.User}}
	return json.Unmarshal(data, &(*all)[0].Content)
}

type item struct {
	Type      string  `json:"type"`
	ID        string  `json:"id"`
	Role      string  `json:"role"`
	Content   content `json:"content"`
	CallID    string  `json:"call_id"`
	Name      string  `json:"name"`
	Arguments string  `json:"arguments"`
	Output    content `json:"output"`
}

func (it *item) UnmarshalJSON(data []byte) error {
	switch it.Type = gjson.GetBytes(data, "type").Str; it.Type {
	case "reasoning": // It is the earlier model's own, and no part of what that said.
		return nil
	case "", "message", "function_call", "function_call_output", "item_reference":
		type plain item
		return json.Unmarshal(data, (*plain)(it))
	}
	return fmt.Errorf("an item of the type %.40q: %w", it.Type, errUnsupported)
}

func (p responses) read(ctx context.Context, body []byte) (request, error) {
	var r responsesRequest
	ignored, err := decode(body, &r)
	if err != nil {
		return request{}, err
	}
	if slices.Contains(r.Include, "message.output_text.logprobs") {
		return request{}, fmt.Errorf("include: message.output_text.logprobs: %w", errUnsupported)
	} else if len(r.Include) > 0 { // The rest is about thinking and tools that no reply of hone's has.
		ignored = append(ignored, "include")
	}
	c := &conversation{field: "input", system: []string{r.Instructions}}
	if r.Previous != "" {
		if err := p.goOnFrom(ctx, c, r.Previous); err != nil {
			return request{}, fmt.Errorf("previous_response_id: %w", err)
		}
	}
	for _, it := range r.Input {
		switch {
		case c.err != nil, it.Type == "reasoning":
		case it.Type == "function_call":
			c.addCall(llm.ToolCall{ID: it.CallID, Name: it.Name, Arguments: it.Arguments})
		case it.Type == "function_call_output":
			c.add(message{Role: llm.ToolResult, ToolCallID: it.CallID, Content: it.Output})
		case it.Type == "item_reference", it.Role == "" && it.ID != "":
			c.fail(p.addReferenced(ctx, c, it.ID))
		default:
			c.add(message{Role: it.Role, Content: it.Content})
		}
	}
	req, err := r.request(c, r.Text.Format, ignored)
	req.chat.Instructions = len(strings.TrimSpace(r.Instructions))
	return req, err
}

// savedRun returns the run in an id such as resp_RUN, msg_RUN or fc_RUN_0, and what follows it there.
func (p responses) savedRun(ctx context.Context, id string) (run store.Run, rest string, err error) {
	_, name, _ := strings.Cut(id, "_")
	name, rest, _ = strings.Cut(name, "_")
	run, err = p.store.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && run.BestRound == 0 {
		err = fmt.Errorf("no saved run gave %.80q; send the earlier items themselves", id)
	}
	return run, rest, err
}

// goOnFrom adds the conversation that ended in an earlier response, without its instructions.
func (p responses) goOnFrom(ctx context.Context, c *conversation, id string) error {
	run, _, err := p.savedRun(ctx, id)
	if err != nil {
		return err
	}
	_, in := runner.RequestOf(run)
	chat := cmp.Or(in.Chat, &runner.Chat{})
	asked := llm.Message{Role: llm.User, Content: in.Vars["input"]}
	if chat.Attachments != nil {
		asked.Parts = &llm.Parts{Attachments: chat.Attachments}
	}
	c.system = append(c.system, strings.TrimSpace(chat.System[chat.Instructions:]))
	c.turns = slices.Concat(chat.History, []llm.Message{asked}, chat.ToolTurns, []llm.Message{replyOf(run.Result)})
	c.attachments = len(llm.Request{Messages: c.turns}.Attachments())
	return nil
}

// addReferenced adds the text or the call that an item's id names.
func (p responses) addReferenced(ctx context.Context, c *conversation, id string) error {
	run, rest, err := p.savedRun(ctx, id)
	if err != nil {
		return err
	}
	reply := replyOf(run.Result)
	switch n, err := strconv.Atoi(rest); {
	case rest == "":
		c.turns = append(c.turns, llm.Message{Role: llm.Assistant, Content: reply.Content})
	case err == nil && n >= 0 && n < len(reply.ToolCalls()):
		c.addCall(reply.ToolCalls()[n])
	default:
		return fmt.Errorf("that response has no item %.80q", id)
	}
	return nil
}

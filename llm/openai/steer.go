package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/internal/wire"
)

// A plan is steering as one server takes it.
//
// Case and closings are applied to the finished reply. Forcing them token by
// token makes a model babble: it knows few words in capitals, and cannot stop
// until it happens on the closing.
type plan struct {
	fields   map[string]any
	prefill  string
	closing  string
	textCase string
}

var (
	prefill = &wire.Option{
		Name: "a prefilled opening", Suspect: true,
		Blamed: regexp.MustCompile(`(?i)prefill|continue_final_message|add_generation_prompt|last message`),
	}
	strict         = &wire.Option{Name: "`strict`", Blamed: regexp.MustCompile(`(?i)\bstrict\b|invalid schema`)}
	steeringFields = []string{"grammar", "structured_outputs", "logit_bias", "bad_words"}
	steeringOption = func() map[string]*wire.Option {
		options := map[string]*wire.Option{}
		for _, name := range steeringFields {
			options[name] = wire.SteeringField(name)
		}
		return options
	}()
)

func (m *model) plan(ctx context.Context, try *wire.Try) plan {
	s, p := try.Steering, plan{fields: map[string]any{}}
	if len(try.Tools.Callable()) > 0 {
		// Steering would rule out a call. Only OpenAI is known to hold just the text to a schema.
		if s = (llm.Steering{}); m.hosted {
			s.Schema = try.Steering.Schema
		}
	}
	if s.Schema != nil {
		var mostItems int64
		if bytes.Contains(s.Schema, []byte(`"maxItems"`)) && m.identify(ctx).kind == llamaCpp {
			mostItems = 100 // Without its bound, a small model goes round in a list. A larger one makes too large a grammar.
		}
		p.addSchema(try, s.Schema, mostItems)
		return p
	}
	if s.IsZero() {
		return p
	}
	server := m.identify(ctx).kind
	if server != llamaCpp && server != vLLM {
		return p
	}
	if s.JSON {
		p.addSchema(try, json.RawMessage(`{"anyOf":[{"type":"object"},{"type":"array"}]}`), 0)
		return p
	}
	if len(s.Choices) > 0 || s.Opening != "" && !try.Takes(prefill, nil) {
		s.Opening = ""
	}
	if len(s.Choices) == 0 {
		p.prefill, p.closing, p.textCase = s.Opening, s.Closing, s.Case
	}
	if server == llamaCpp {
		m.planLlamaCpp(ctx, s, p.fields)
	} else {
		planVLLM(s, p.fields)
	}
	for _, name := range steeringFields {
		if value, ok := p.fields[name]; ok && !try.Takes(steeringOption[name], fmt.Append(nil, value)) {
			delete(p.fields, name)
		}
	}
	return p
}

func (p plan) addSchema(try *wire.Try, schema json.RawMessage, mostItems int64) {
	if !try.Takes(wire.Schema, schema) {
		return
	}
	format := map[string]any{"name": "reply", "schema": schema}
	closed, ok := wire.CloseSchema(schema, mostItems)
	// Strict mode takes only an object at the root.
	if ok && closed.AllRequired && gjson.GetBytes(schema, "type").Str == "object" && try.Takes(strict, schema) {
		format["schema"], format["strict"] = closed.JSON, true
	}
	p.fields["response_format"] = map[string]any{"type": "json_schema", "json_schema": format}
}

func (m *model) planLlamaCpp(ctx context.Context, s llm.Steering, fields map[string]any) {
	if grammar := patternGrammar(s.Pattern); grammar != "" {
		fields["grammar"] = grammar
		return
	}
	if len(s.Choices) > 0 {
		literals := make([]string, len(s.Choices))
		for i, choice := range s.Choices {
			literals[i] = `"` + escapeAll(choice) + `"`
		}
		fields["grammar"] = "root ::= " + strings.Join(literals, " | ")
		return
	}
	banned, spaced := escapeAll(s.BannedChars), !strings.ContainsAny(s.BannedChars, " \n")
	switch layout := layoutGrammar(s.Layout, banned); {
	case s.Opening == "" && layout != "" && spaced:
		fields["grammar"] = layout
	case s.Opening != "" && spaced:
		// Left alone, a model often stops where the opening ends.
		fields["grammar"] = fmt.Sprintf(`root ::= [ \n]* [^ \n\x00%[1]s] [^\x00%[1]s]*`, banned)
	case banned != "":
		fields["grammar"] = "root ::= [^" + banned + "]+"
	}
	bias := map[string]int{}
	for _, word := range s.BannedWords {
		for _, id := range m.tokensOf(ctx, word) {
			bias[strconv.Itoa(id)] = -100
		}
	}
	if len(bias) > 0 {
		fields["logit_bias"] = bias
	}
}

func planVLLM(s llm.Steering, fields map[string]any) {
	if s.Pattern != "" {
		fields["structured_outputs"] = map[string]any{"regex": s.Pattern}
		return
	}
	if len(s.Choices) > 0 {
		fields["structured_outputs"] = map[string]any{"choice": s.Choices}
		return
	}
	if s.BannedChars != "" {
		fields["structured_outputs"] = map[string]any{"regex": "[^" + escapeAll(s.BannedChars) + "]+"}
	}
	var words []string
	for _, word := range s.BannedWords {
		words = append(words, spellings(word)...)
	}
	if words != nil {
		fields["bad_words"] = words
	}
	if s.Opening != "" {
		fields["continue_final_message"], fields["add_generation_prompt"] = true, false
	}
}

// escapeAll writes text so that neither a grammar nor a character class
// reads any of it as syntax.
func escapeAll(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf {
			fmt.Fprintf(&b, `\x%02X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (p plan) apply(params *sdk.ChatCompletionNewParams) {
	if p.prefill != "" {
		params.Messages = append(params.Messages, sdk.AssistantMessage(p.prefill))
	}
	if len(p.fields) > 0 {
		params.SetExtraFields(p.fields)
	}
}

// finish returns the whole text of a reply. A reply that adds no word of its
// own comes back empty, so that steering alone never makes a draft.
func (p plan) finish(resp llm.Response) string {
	own := strings.TrimPrefix(resp.Text, p.prefill) // some servers echo it
	if p.prefill+p.closing != "" && !strings.ContainsFunc(own, prose.IsAlphanumeric) {
		return ""
	}
	text := p.prefill + own
	if resp.Finish == llm.Complete {
		text = prose.WithClosing(text, p.closing)
	}
	switch p.textCase {
	case "lower":
		return strings.ToLower(text)
	case "upper":
		return strings.ToUpper(text)
	}
	return text
}

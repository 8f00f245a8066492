package openai

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// A reply collects one answer, whole or in chunks.
type reply struct {
	onText          func(string)
	text, reasoning strings.Builder
	finish          string
	refused         bool
	topTokens       map[string]float64
	usage           sdk.CompletionUsage
}

func (r *reply) stream(ctx context.Context, chat sdk.ChatCompletionService, params sdk.ChatCompletionNewParams) error {
	params.StreamOptions.IncludeUsage = sdk.Bool(true)
	stream := chat.NewStreaming(ctx, params)
	defer stream.Close()
	for stream.Next() {
		chunk := stream.Current()
		if chunk.JSON.Usage.Valid() {
			r.usage = chunk.Usage
		}
		for _, choice := range chunk.Choices {
			r.add(choice.Delta.Content, choice.Delta.Refusal, choice.Delta.RawJSON(), choice.FinishReason)
		}
	}
	return stream.Err()
}

func (r *reply) fetch(ctx context.Context, chat sdk.ChatCompletionService, params sdk.ChatCompletionNewParams) error {
	completion, err := chat.New(ctx, params)
	if err != nil {
		return err
	}
	r.usage = completion.Usage
	if len(completion.Choices) == 0 {
		return errors.New("it holds no choices")
	}
	choice := completion.Choices[0]
	r.add(choice.Message.Content, choice.Message.Refusal, choice.Message.RawJSON(), cmp.Or(choice.FinishReason, "stop"))
	if tokens := choice.Logprobs.Content; len(tokens) > 0 {
		r.topTokens = map[string]float64{tokens[0].Token: math.Exp(tokens[0].Logprob)}
		for _, top := range tokens[0].TopLogprobs {
			r.topTokens[top.Token] = math.Exp(top.Logprob)
		}
	}
	return nil
}

func (r *reply) add(content, refusal, raw, finish string) {
	r.text.WriteString(content)
	r.reasoning.WriteString(cmp.Or(gjson.Get(raw, "reasoning_content").Str, gjson.Get(raw, "reasoning").Str))
	r.refused = r.refused || refusal != ""
	r.finish = cmp.Or(finish, r.finish)
	if r.onText != nil && content != "" {
		r.onText(content)
	}
}

func (r *reply) response(req llm.Request, price *llm.Price) llm.Response {
	resp := llm.Response{Text: r.text.String(), Reasoning: r.reasoning.String(), TopTokens: r.topTokens, Finish: llm.Complete}
	switch {
	case r.refused, r.finish == "content_filter":
		resp.Finish = llm.Refused
	case r.finish == "length", r.finish == "model_length", r.finish == "abort", r.finish == "error":
		resp.Finish = llm.CutOff
	}
	resp.Usage = price.Bill(int(r.usage.PromptTokens), int(r.usage.CompletionTokens), int(r.usage.PromptTokensDetails.CachedTokens), 0)
	if generated := resp.Text + resp.Reasoning; resp.Usage.Tokens() == 0 && generated != "" {
		resp.Usage = price.Guess(req, generated)
	}
	return resp
}

// Package openai is an [llm.Model] on OpenAI's chat completions API, which
// Ollama, vLLM, llama.cpp, Azure and most gateways speak too.
package openai

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/internal/wire"
)

// Reasoning counts against the cap of OpenAI's own models. Other servers
// refuse a cap beyond their context, and small models ramble up to it.
const (
	hostedRoom = 16000
	serverRoom = 4096
	smallRoom  = 1024
)

var hostedModel = regexp.MustCompile(`^(gpt-\d|o\d|chatgpt)`)

type model struct {
	info   llm.Info
	client wire.Client
	chat   sdk.ChatCompletionService
	hosted bool
	// newCapName says to send max_completion_tokens and not max_tokens.
	newCapName atomic.Bool

	probe    sync.Once
	server   server
	tokenIDs sync.Map // word → []int, the single tokens that spell it
}

// New returns the model that opts describe. A Body of {"stream": false}
// suits a gateway that cannot stream.
func New(opts llm.Options) llm.Model {
	m := &model{hosted: opts.BaseURL == "" || hostedModel.MatchString(opts.Model)}
	opts.BaseURL = strings.TrimRight(cmp.Or(opts.BaseURL, "https://api.openai.com/v1"), "/")
	m.client = wire.Client{Options: opts}
	m.newCapName.Store(m.hosted)
	switch {
	case m.hosted:
		m.info = opts.Info(hostedRoom)
	case llm.IsSmall(opts.Model):
		m.info = opts.Info(smallRoom)
	default:
		m.info = opts.Info(serverRoom)
	}
	settings := []option.RequestOption{option.WithBaseURL(opts.BaseURL), option.WithHTTPClient(m.client), option.WithMaxRetries(0)}
	if opts.APIKey != "" {
		settings = append(settings, option.WithAPIKey(opts.APIKey))
	}
	for name, value := range opts.Body {
		settings = append(settings, option.WithJSONSet(name, value))
	}
	// Not sdk.NewClient, which would send the environment's key to any server.
	m.chat = sdk.NewChatCompletionService(settings...)
	return m
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	params := m.params(req)
	plan := m.plan(ctx, req.Steering)
	plan.apply(&params)

	r := reply{onText: req.OnText}
	var err error
	if req.TopTokens > 0 || m.client.Body["stream"] == false {
		err = r.fetch(ctx, m.chat, params)
	} else {
		err = r.stream(ctx, m.chat, params)
	}
	resp := r.response(req, m.info.Price)
	if err != nil || r.finish == "" {
		if err = m.client.Explain(ctx, err); !isGarbled(err) {
			return resp, m.learn(err, params.MaxCompletionTokens.Valid())
		}
		resp.Finish, resp.Usage = llm.CutOff, m.info.Price.Guess(req, resp.Text)
	}
	resp.Text = plan.finish(resp)
	return resp, nil
}

// isGarbled recognises how llama-server fails on a reply that is not
// UTF-8. The fault is the reply's, and at temperature 0 a retry repeats it.
func isGarbled(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Failed to parse input")
}

// learn switches to the other name for the cap when a server rejects the one
// that was sent, and makes that error worth a retry.
func (m *model) learn(err error, sentNewName bool) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Kind == llm.Rejected && strings.Contains(failure.Message, "max_completion_tokens") {
		m.newCapName.Store(!sentNewName)
		failure.Kind = llm.Transient
	}
	return err
}

func (m *model) params(req llm.Request) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: m.client.Model, ReasoningEffort: shared.ReasoningEffort(m.client.Effort)}
	if req.System != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(req.System))
	}
	for _, message := range req.Messages {
		if message.Role == llm.Assistant {
			params.Messages = append(params.Messages, sdk.AssistantMessage(message.Content))
		} else {
			params.Messages = append(params.Messages, sdk.UserMessage(message.Content))
		}
	}
	if limit := sdk.Int(int64(cmp.Or(req.MaxTokens, m.info.Room))); m.newCapName.Load() {
		params.MaxCompletionTokens = limit
	} else {
		params.MaxTokens = limit
	}
	if m.client.Temperature != nil {
		params.Temperature = sdk.Float(*m.client.Temperature)
	} else if req.Temperature != nil && !m.hosted { // reasoning models take only their default
		params.Temperature = sdk.Float(*req.Temperature)
	}
	if req.TopTokens > 0 {
		params.Logprobs, params.TopLogprobs = sdk.Bool(true), sdk.Int(int64(req.TopTokens))
	}
	return params
}

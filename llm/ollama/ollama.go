// Package ollama is an [llm.Model] on Ollama's own API. Unlike its OpenAI
// endpoint, that can set the context and refuse a prompt that does not fit.
package ollama

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/internal/wire"
	"github.com/hone/hone/llm/openai"
)

type model struct {
	client *wire.Client
	// compatible reaches a gateway that passes on only the OpenAI endpoint.
	compatible llm.Model
	probe      wire.Probe[server]
}

// A server is what Ollama says about itself and about this model.
type server struct {
	version    string
	parameters int64
	// longest is the context that the model was trained for, and usual the one in its Modelfile.
	longest, usual int
	// blind is set for a model that is known to read no images.
	blind bool
}

// New returns the model that opts describe. It is an [llm.Describer]. The BaseURL
// defaults to http://127.0.0.1:11434, and may end in /v1.
func New(opts llm.Options) llm.Model {
	root := strings.TrimSuffix(strings.TrimRight(cmp.Or(opts.BaseURL, "http://127.0.0.1:11434"), "/"), "/v1")
	opts.BaseURL = root + "/v1"
	compatible := openai.New(opts)
	opts.BaseURL = root
	return &model{client: wire.NewClient(opts), compatible: compatible}
}

func (m *model) Info() llm.Info {
	server := m.probe.Known()
	info := m.client.ServedInfo(server.parameters)
	info.Context = server.longest
	info.Probabilities = server.version != "" && !olderThan(server.version, 0, 12, 11)
	return info
}

// olderThan compares a version such as 0.24.0 or 0.40.1-rc2 with the given numbers.
func olderThan(version string, numbers ...int) bool {
	var own [3]int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &own[0], &own[1], &own[2]) // What does not parse is zero.
	return slices.Compare(own[:], numbers) < 0
}

var modelfileContext = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// Describe asks Ollama how large the model is, and how long a context it can take.
func (m *model) Describe(ctx context.Context) { m.identify(ctx) }

func (m *model) identify(ctx context.Context) server {
	return m.probe.Ask(ctx, func() (server, error) {
		about, err := m.client.Lookup(ctx, m.client.BaseURL+"/api/version", nil)
		s := server{version: about.Get("version").Str}
		if err != nil || s.version == "" {
			return server{}, err
		}
		shown, err := m.client.Lookup(ctx, m.client.BaseURL+"/api/show", map[string]string{"model": m.client.Model})
		if err != nil {
			m.listModels(ctx)
			return s, nil //nolint:nilerr // The first call says what is wrong with the model.
		}
		s.blind = shown.Get("capabilities").IsArray() && !shown.Get(`capabilities.#(=="vision")`).Exists()
		facts := shown.Get("model_info").Map()
		s.parameters = facts["general.parameter_count"].Int()
		s.longest = int(facts[facts["general.architecture"].Str+".context_length"].Int())
		if set := modelfileContext.FindStringSubmatch(shown.Get("parameters").Str); set != nil {
			s.usual, _ = strconv.Atoi(set[1]) // The pattern admits only digits.
		}
		return s, nil
	})
}

func (m *model) listModels(ctx context.Context) {
	tags, _ := m.client.Lookup(ctx, m.client.BaseURL+"/api/tags", nil) // The list is only advice.
	var names []string
	for _, name := range tags.Get("models.#.name").Array() {
		names = append(names, name.Str)
	}
	m.client.Offered.Store(&names)
}

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.MaxTokens = cmp.Or(req.MaxTokens, m.Info().Room)
	server := m.identify(ctx)
	if server.version == "" {
		resp, err := m.compatible.Generate(ctx, req)
		if err != nil {
			return resp, err
		}
		return m.client.UnlessCut(req, resp)
	}
	if err := m.checkAttachments(server, req); err != nil {
		return llm.Response{}, err
	}
	size := m.contextFor(ctx, server, req)
	resp, err := m.client.Generate(ctx, wire.Call{
		Request: req, Info: m.Info(), Silence: wire.LongSilence,
		Send: func(ctx context.Context, try *wire.Try) error { return m.chat(ctx, try, size) },
	})
	if err != nil || req.EstimateTokens() <= size && len(m.client.Body) == 0 {
		return resp, err
	}
	return m.client.UnlessCut(req, resp) // Older versions ignore `truncate`.
}

// contextFor returns a context that holds the prompt and the reply, if the model
// has one. Any change reloads the model, so it keeps a loaded one that will do,
// and otherwise grows by doubling.
func (m *model) contextFor(ctx context.Context, s server, req llm.Request) int {
	const smallestDefault = 4096
	size := cmp.Or(s.usual, smallestDefault)
	running, _ := m.client.Lookup(ctx, m.client.BaseURL+"/api/ps", nil) // At worst the model is reloaded.
	for _, loaded := range running.Get("models").Array() {
		if name := loaded.Get("name").Str; name == m.client.Model || name == m.client.Model+":latest" {
			size = cmp.Or(int(loaded.Get("context_length").Int()), size)
		}
	}
	longest := cmp.Or(s.longest, 1<<20)
	for size = max(size, 1); size < min(req.EstimateTokens()+req.MaxTokens, longest); {
		size *= 2
	}
	return min(size, longest)
}

package spec

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/hone/hone/internal/local"
)

// server returns the base URL of a model's server, or "" if that is a provider's or hone's own.
func (c *modelConfig) server() string {
	if c.provider == "ollama" && c.options.BaseURL == "" {
		return ollamaURL(os.Getenv("OLLAMA_HOST"))
	}
	return c.options.BaseURL
}

// Release frees this machine's memory of the models that have been opened: it stops the
// local servers, and has Ollama unload its models. Each loads again on its next call.
func (m *Models) Release(ctx context.Context) {
	m.Close()
	m.mu.Lock()
	all := slices.Collect(maps.Values(m.opened))
	m.mu.Unlock()
	for _, model := range all {
		server := local.OwnServer{BaseURL: model.config.server(), Key: os.Getenv(model.config.keyEnv)}
		if server.IsHere() {
			server.UnloadFromOllama(ctx, model.config.options.Model)
		}
	}
}

// LoadsModel reports whether a judge of s, or with writes its writer, takes this machine's memory
// when it is called. It is false if any of them needs the server at the base URL spared.
func (s *Spec) LoadsModel(writes bool, spared string) (loads bool) {
	var used []*modelConfig
	add := func(config *modelConfig, variable string) {
		if config, err := chosen(config, variable); err == nil { // Building the loop reports the error.
			used = append(used, config, config.large())
		}
	}
	if writes {
		add(s.writer, "HONE_WRITER")
	}
	for _, e := range s.rubric {
		if e.by != nil {
			add(e.by, "")
		} else if e.isJudged() {
			add(s.judge, "HONE_JUDGE")
		}
	}
	for _, c := range used {
		if spared != "" && c.server() == spared {
			return false
		}
		loads = loads || c.provider == "local" || c.provider == "ollama" && local.OwnServer{BaseURL: c.server()}.IsHere()
	}
	return loads
}

package spec

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
)

// A modelConfig is a model as it was written.
type modelConfig struct {
	// where is for errors, and identity is equal for equal models.
	where, identity string
	provider        string
	options         llm.Options
	keyEnv          string
	headersEnv      map[string]string
	command, dir    string
	adapter         string
	method          string
	threshold       float64
	// escalate is the judge that decides what this one is unsure of.
	escalate *modelConfig
	// keys are those of the long form.
	keys map[string]*yaml.Node
}

var (
	providers = []string{"anthropic", "openai", "ollama", "local"}
	modelKeys = []string{
		"model", "command", "base_url", "api_key_env", "max_tokens", "temperature", "effort", "price",
		"headers", "headers_env", "query", "body", "adapter", "method", "threshold", "small", "timeout", "escalate",
	}
	envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// parseModel reads a flag or a variable. An empty one gives fallback.
func parseModel(o origin, text string, fallback *modelConfig) (*modelConfig, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return fallback, nil
	}
	if text == withheld {
		return nil, fmt.Errorf("%s was not saved, since it may hold a key; give it again", o.name)
	}
	node := scalar(text)
	if strings.HasPrefix(text, "{") || strings.Contains(text, ": ") {
		var err error
		if node, err = parseInline(o, text); err != nil {
			return nil, err
		}
	}
	r := reader{origin: o}
	config := r.model(node)
	return config, r.err
}

// chosen returns the spec's model, or else what the environment suggests.
func chosen(config *modelConfig, variable string) (*modelConfig, error) {
	if config != nil {
		return config, nil
	}
	catalog, err := readCatalog()
	if err != nil {
		return nil, err
	}
	name := catalog.Defaults.Local
	switch {
	case os.Getenv("ANTHROPIC_API_KEY") != "":
		name = catalog.Defaults.Anthropic
	case os.Getenv("OPENAI_API_KEY") != "":
		name = catalog.Defaults.OpenAI
	}
	return parseModel(origin{name: variable}, cmp.Or(strings.TrimSpace(os.Getenv(variable)), name), nil)
}

// WriterSettings returns the long form of the spec's writer, or of the default one.
// The paths of a local model and its adapter are absolute.
func (s *Spec) WriterSettings() (map[string]any, error) {
	c, err := chosen(s.writer, "HONE_WRITER")
	if err != nil {
		return nil, err
	}
	return c.settings(), nil
}

func (c *modelConfig) settings() map[string]any {
	settings := map[string]any{}
	for key, n := range c.keys {
		var value any
		if n != nil && n.Decode(&value) == nil { // It was read without an error.
			settings[key] = value
		}
	}
	if c.provider == "local" {
		settings["model"] = "local/" + c.options.Model
	}
	if c.adapter != "" {
		settings["adapter"] = c.adapter
	}
	return settings
}

func (r *reader) model(n *yaml.Node) *modelConfig {
	if n == nil {
		return nil
	}
	f := map[string]*yaml.Node{"model": n}
	if n.Kind != yaml.ScalarNode {
		f = r.fields(n, modelKeys...)
	}
	c := &modelConfig{
		where: r.at(n), identity: r.dir + "\x00" + flatten(n), dir: r.dir, keys: f,
		keyEnv: r.keyName(f["api_key_env"]), headersEnv: r.keyNames(f["headers_env"]),
		method:    r.choice(f["method"], "reasoned", "yes-no", "checker"),
		threshold: r.number(f["threshold"], positive, 1),
		options: llm.Options{
			BaseURL: r.baseURL(f["base_url"]), Effort: r.raw(f["effort"]), Price: r.price(f["price"]),
			MaxTokens: r.whole(f["max_tokens"], 1, unbounded),
			Headers:   r.stringMap(f["headers"]), Query: r.stringMap(f["query"]), Body: r.object(f["body"]),
		},
	}
	if c.escalate = r.model(f["escalate"]); c.escalate != nil && c.escalate.escalate != nil {
		r.fail(f["escalate"], "a judge escalates only once; remove the inner `escalate`")
	}
	if f["small"] != nil {
		c.options.Small = new(r.flag(f["small"]))
	}
	if c.options.Timeout = r.duration(f["timeout"]); f["timeout"] != nil && f["command"] != nil {
		r.fail(f["timeout"], "`timeout` limits a server's silence; for a command, set `limits: {time: …}`")
	}
	if f["temperature"] != nil {
		c.options.Temperature = new(r.number(f["temperature"], 0, 2))
	}
	switch {
	case (f["model"] == nil) == (f["command"] == nil):
		r.fail(n, "a model has either `model` or `command`")
	case f["command"] != nil:
		c.provider, c.command = "command", r.commandLine(f["command"])
	default:
		r.constant(n).nameModel(c, f)
	}
	return c
}

func (r *reader) nameModel(c *modelConfig, f map[string]*yaml.Node) {
	c.options.Name = strings.TrimSpace(r.raw(f["model"]))
	c.provider, c.options.Model, _ = strings.Cut(c.options.Name, "/")
	if !slices.Contains(providers, c.provider) || c.options.Model == "" {
		r.fail(f["model"], "unknown model %q; write anthropic/ID, openai/ID (any compatible server), "+
			"ollama/NAME or local/OWNER/REPO", c.options.Name)
	}
	switch {
	case c.provider == "anthropic" && f["temperature"] != nil:
		r.fail(f["temperature"], "Anthropic's API takes no temperature; remove it, or set `effort`")
	case c.provider == "local" && f["base_url"] != nil:
		r.fail(f["base_url"], "hone starts a local/ model itself; "+
			"for your own server write openai/ID with this base_url")
	case c.provider == "local":
		c.options.Model = local.Resolve(c.options.Model, r.dir)
		c.options.Price = cmp.Or(c.options.Price, &llm.Price{}) // It is free, so a limit on cost can hold the other models.
	case f["adapter"] != nil && (c.provider != "openai" || f["base_url"] == nil):
		r.fail(f["adapter"], "`adapter` works with local/ models, and with openai/ID at the base_url of vLLM or llama.cpp")
	}
	if f["adapter"] != nil {
		c.adapter, _ = filepath.Abs(r.path(f["adapter"])) // fails only without a working folder
	}
}

func (r *reader) baseURL(n *yaml.Node) string {
	text := r.raw(n)
	if u, err := url.Parse(text); n != nil &&
		(err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		r.fail(n, "base_url must start with http:// or https://")
	} else if n != nil && u.RawQuery != "" {
		r.fail(n, "put the part after the ? under `query`")
	}
	return text
}

func (r *reader) price(n *yaml.Node) *llm.Price {
	if n == nil {
		return nil
	}
	f := r.fields(n, "input", "output", "cache_write", "cache_read")
	if f["input"] == nil || f["output"] == nil {
		r.fail(n, "a price needs `input` and `output`, in US dollars per million tokens: {input: 2, output: 10}")
	}
	dollars := func(key string) float64 { return r.number(f[key], 0, unbounded) }
	return &llm.Price{
		Input: dollars("input"), Output: dollars("output"), CacheWrite: dollars("cache_write"),
		CacheRead: dollars("cache_read"),
	}
}

// keyName reads the name of a variable that holds a key, and hides that
// variable from child processes.
func (r *reader) keyName(n *yaml.Node) string {
	name := r.raw(n)
	if n != nil && !envName.MatchString(name) {
		r.fail(n, "expected the name of an environment variable, such as MY_API_KEY, and not the key itself")
	} else if n != nil {
		proc.Hide(name)
	}
	return name
}

func (r *reader) keyNames(n *yaml.Node) map[string]string {
	names := map[string]string{}
	for header, name := range r.pairs(n) {
		names[r.raw(header)] = r.keyName(name)
	}
	return names
}

// withEnv returns headers, plus those whose values are in the environment.
func withEnv(headers, fromEnv map[string]string) (map[string]string, error) {
	all := maps.Clone(headers)
	for header, name := range fromEnv {
		if all[header] = strings.TrimSpace(os.Getenv(name)); all[header] == "" {
			return nil, fmt.Errorf("%s is not set; export it for the header %s", name, header)
		}
	}
	return all, nil
}

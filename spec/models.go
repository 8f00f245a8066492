package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/openai"
)

// ErrUnavailable is wrapped by the error for a local model that could not be
// fetched or started, through no fault of the spec.
var ErrUnavailable = errors.New("the local model is not available")

// ErrModel matches the errors that come from a spec's models, which other
// variables would not cure.
var ErrModel = errors.New("the model cannot be used")

type modelError struct{ error }

func (e modelError) Unwrap() []error { return []error{ErrModel, e.error} }

// Models holds the connections and local servers that loops share. The zero
// value is ready to use, and it is safe for concurrent use.
type Models struct {
	// Progress is told of downloads, in bytes; total is zero if unknown.
	Progress func(label string, done, total int64)
	// Note, if set, is told what a server has refused and calls go on without.
	Note func(note string)
	// Wrap, if set, is applied to each model once, and may refuse it.
	Wrap func(llm.Model) (llm.Model, error)

	mu     sync.Mutex
	opened map[string]opened

	serving sync.Mutex
	servers map[[2]string]*local.Server
	// keepEngine forbids installing a better engine.
	keepEngine bool
}

// An opened model has its Info at once, and can be called after start.
type opened struct {
	llm.Model
	start func(context.Context) error
	// describe adds what a running server says to Info. It downloads and starts nothing.
	describe func(context.Context)
	isLocal  bool
	config   *modelConfig
}

// noting passes a model's notes on, whichever run's call gave rise to them.
type noting struct {
	llm.Model
	note func(string)
}

func (n noting) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.OnNote = n.note
	return n.Model.Generate(ctx, req)
}

// Close stops the local servers.
func (m *Models) Close() {
	m.serving.Lock()
	defer m.serving.Unlock()
	for _, server := range m.servers {
		server.Stop()
	}
	m.servers = nil
}

// Open returns a model by its short or long form. An empty name gives the
// default writer.
func (m *Models) Open(ctx context.Context, name string) (llm.Model, error) {
	config, err := parseModel(origin{name: "model"}, name, nil)
	if err != nil {
		return nil, err
	}
	return m.openWriter(ctx, config)
}

// Writer returns the model that writes for s.
func (m *Models) Writer(ctx context.Context, s *Spec) (llm.Model, error) {
	return m.openWriter(ctx, s.writer)
}

func (m *Models) openWriter(ctx context.Context, config *modelConfig) (llm.Model, error) {
	model, _, err := m.open(config, "HONE_WRITER")
	if err != nil {
		return nil, err
	}
	return model.Model, model.start(ctx)
}

// assign gives l the roles that it needs. Nothing is downloaded until the
// loop is known to be valid.
func (m *Models) assign(ctx context.Context, s *Spec, l *hone.Loop, writes bool) error {
	var needed []opened
	var failure error
	writers := map[*hone.Writer]llm.Model{}
	assignWriter := func(role *hone.Writer, config *modelConfig, variable string) {
		model, config, err := m.open(config, variable)
		if err == nil && config.escalate != nil {
			err = fmt.Errorf("%s: only a judge has its own `escalate`; for a writer, put that key at the top of the spec", config.where)
		}
		if describe := model.describe; s.hooks.LateWriter {
			model.start = func(ctx context.Context) error {
				describe(ctx)
				return nil
			}
		}
		needed, failure, writers[role] = append(needed, model), cmp.Or(failure, err, model.readable(l, hone.ForWriter)), model.Model
	}
	if writes {
		assignWriter(&l.Writer, s.writer, "HONE_WRITER")
	}
	if writes && s.escalate != nil {
		assignWriter(&l.Escalate, s.escalate, "")
	}
	judges, err := m.assignJudges(ctx, s, l)
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	for role, model := range writers {
		*role = s.hooks.writer(hone.ModelWriter{Model: model, Code: s.extractCode})
	}
	if err := l.Validate(); err != nil {
		return err
	}
	for _, model := range append(needed, judges...) {
		if err := model.start(ctx); err != nil {
			return err
		}
	}
	_, err = m.assignJudges(ctx, s, l) // A local model's real size is known only now.
	return err
}

// open returns the model of config, or the default that variable governs.
func (m *Models) open(config *modelConfig, variable string) (opened, *modelConfig, error) {
	config, err := chosen(config, variable)
	if err != nil {
		return opened{}, nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if model, ok := m.opened[config.identity]; ok {
		return model, config, nil
	}
	model := opened{describe: func(context.Context) {}, config: config}
	model.start = func(ctx context.Context) error {
		model.describe(ctx)
		return nil
	}
	if config.provider == "local" {
		managed := &managedModel{models: m, config: config}
		model.Model, model.start, model.isLocal = managed, managed.start, true
	} else if model.Model, err = config.connect(); err != nil {
		return opened{}, nil, err
	}
	if server, ok := model.Model.(llm.Describer); ok {
		model.describe = server.Describe
	}
	model.Model = fingerprinted{model.Model, config.fingerprint()}
	if m.Note != nil {
		model.Model = noting{model.Model, m.Note}
	}
	if model.Model = llm.Paced(model.Model); m.Wrap != nil {
		if model.Model, err = m.Wrap(model.Model); err != nil {
			return opened{}, nil, err
		}
	}
	if m.opened == nil {
		m.opened = map[string]opened{}
	}
	m.opened[config.identity] = model
	return model, config, nil
}

// A managedModel is served by a process of hone's own, which is started again
// if it has died.
type managedModel struct {
	models *Models
	config *modelConfig

	// These are guarded by models.serving.
	server *local.Server
	client llm.Model
	// served is the Info of a server that has started, which counts the parameters.
	served atomic.Pointer[llm.Info]
}

func (m *managedModel) Info() llm.Info {
	if info := m.served.Load(); info != nil {
		return *info
	}
	opts := m.config.options
	opts.BaseURL = "http://127.0.0.1"
	return openai.New(opts).Info()
}

func (m *managedModel) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	server, client, err := m.connect(ctx)
	if err != nil {
		return llm.Response{}, err
	}
	return server.Generate(ctx, client, req)
}

func (m *managedModel) start(ctx context.Context) error {
	_, _, err := m.connect(ctx)
	if err != nil && !errors.Is(err, local.ErrUnknown) && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

func (m *managedModel) connect(ctx context.Context) (*local.Server, llm.Model, error) {
	pool, key := m.models, [2]string{m.config.options.Model, m.config.adapter}
	pool.serving.Lock()
	defer pool.serving.Unlock()
	server := pool.servers[key]
	if server == nil || server.Exited() {
		cache, err := local.OpenCache(pool.Progress)
		if err != nil {
			return nil, nil, err
		}
		cache.KeepEngine = pool.keepEngine
		if server, err = cache.Serve(ctx, key[0], key[1]); err != nil {
			return nil, nil, err
		}
		if pool.servers == nil {
			pool.servers = map[[2]string]*local.Server{}
		}
		pool.servers[key] = server
	}
	if server != m.server {
		m.server, m.client = server, openai.New(server.Options(m.config.options))
		m.client.(llm.Describer).Describe(ctx)
		m.served.Store(new(m.client.Info()))
	}
	return server, m.client, nil
}

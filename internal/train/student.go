package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/command"
	"github.com/hone/hone/llm/openai"
	"github.com/hone/hone/spec"
)

// A student is the base model with one adapter, or none. It is started when
// it is first needed, and is stopped before the trainer needs the memory.
type student struct {
	*Session
	adapter finetune.Adapter
	label   string
	model   llm.Model
	stop    func()
}

// serve returns the student with an adapter. Only one runs at a time.
func (s *Session) serve(a finetune.Adapter) *student {
	if s.serving == nil || s.serving.adapter != a {
		s.StopStudent()
		s.serving = &student{Session: s, adapter: a, label: cmp.Or(a.Name, "base"), stop: func() {}}
	}
	return s.serving
}

// StopStudent lets go of the model that the session serves, if any. A server of the user's stays up.
func (s *Session) StopStudent() {
	if s.serving != nil {
		s.serving.stop()
		s.serving.model, s.serving.stop = nil, func() {}
	}
}

// MakeRoomFor stops the student if the judges of a spec, or with writes its writer, need the memory.
func (s *Session) MakeRoomFor(other *spec.Spec, writes bool) {
	if other != nil && other.LoadsModel(writes, s.Student.BaseURL) {
		s.StopStudent()
		s.stopServer()
	}
}

// isManaged reports whether hone serves the student itself.
func (s *Session) isManaged() bool { return s.Student.Command == "" && s.Student.BaseURL == "" }

// identity is equal for students that answer alike.
func (s *student) identity() []any {
	return []any{s.Base, s.System, s.Student, s.adapter.Hash + s.studentVersion}
}

func (s *student) start(ctx context.Context) (err error) {
	if s.model != nil {
		return nil
	}
	s.Runner.Models.Release(ctx)
	switch path := s.adapter.Folder; {
	case s.Student.Command != "":
		env := append(proc.Pass(s.Student.KeyEnv), "HONE_BASE="+s.Base, "HONE_ADAPTER="+path)
		s.model = command.New(command.Options{Line: s.Student.Command, Dir: s.Dir, Env: env})
	case s.Student.BaseURL != "":
		err = s.startOnOwnServer(ctx, path)
	default:
		err = s.startManaged(ctx, path)
	}
	return blame(hone.StopWriterError, err)
}

func (s *student) startManaged(ctx context.Context, path string) error {
	cache, err := local.OpenCache(s.Runner.Models.Progress)
	if err != nil {
		return err
	}
	if err := cache.FetchAdaptable(ctx, s.Base); err != nil {
		return fmt.Errorf("the base cannot be served here (%w). To train it all the same, give a `student`", err)
	}
	if path != "" {
		if path, err = s.repacked(path); err != nil {
			return err
		}
	}
	server, err := cache.Serve(ctx, s.Base, path)
	if err != nil {
		return err
	}
	s.model, s.stop = admitted{openai.New(server.Options(llm.Options{Model: s.Base})), server}, server.Stop
	return nil
}

// repacked returns the GGUF file of the adapter in a PEFT folder, which it makes on first use.
func (s *Session) repacked(peft string) (string, error) {
	path := filepath.Join(peft, GGUFFile)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	cache, err := local.OpenCache(s.Runner.Models.Progress)
	if err != nil {
		return "", err
	}
	return path, cache.RepackAdapter(peft, s.Base, path)
}

// admitted keeps the calls in flight within what a managed server has room for.
type admitted struct {
	llm.Model
	server *local.Server
}

func (a admitted) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	return a.server.Generate(ctx, a.Model, req)
}

// ask shows the student the system prompt and one question, and nothing else.
func (s *student) ask(ctx context.Context, prompt string, req llm.Request) (llm.Response, error) {
	req.System, req.Messages = s.System, []llm.Message{{Role: llm.User, Content: prompt}}
	req.MaxTokens, req.Temperature = cmp.Or(req.MaxTokens, s.Student.MaxTokens), cmp.Or(req.Temperature, new(0.0))
	resp, err := hone.Ask(ctx, s.model, req)
	resp.Text = strings.TrimSpace(resp.Text)
	return resp, blame(hone.StopWriterError, err)
}

// A fingerprint is how a student starts its replies to a few trained prompts.
type fingerprint []llm.Response

// fingerprint asks one at a time, since batching moves the probabilities.
func (s *student) fingerprint(ctx context.Context, given []finetune.Row) (fingerprint, error) {
	const probes, tokens = 6, 16
	var prompts []string
	for i := range min(probes, len(given)) {
		prompts = append(prompts, given[i*len(given)/min(probes, len(given))].Prompt())
	}
	return step(ctx, s.folder, "fingerprint", []any{s.identity(), prompts}, func(ctx context.Context) (f fingerprint, err error) {
		err = s.start(ctx)
		for i := 0; err == nil && i < len(prompts); i++ {
			var resp llm.Response
			resp, err = s.ask(ctx, prompts[i], llm.Request{MaxTokens: tokens, TopTokens: 2})
			f = append(f, resp)
		}
		return f, err
	})
}

func (f fingerprint) equals(other fingerprint) bool {
	return slices.EqualFunc(f, other, func(a, b llm.Response) bool {
		for token, p := range a.TopTokens {
			if math.Abs(p-b.TopTokens[token]) > 0.001 {
				return false
			}
		}
		return a.Text == b.Text
	})
}

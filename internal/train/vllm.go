package train

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/openai"
)

// startVLLM loads the adapter under its hash, so that no stale one can answer.
func (s *student) startVLLM(ctx context.Context, path string) error {
	name := s.Base
	if err := s.launch(ctx, path); err != nil {
		return err
	}
	if path != "" {
		name = "hone-" + s.adapter.Hash
		lora, stop := map[string]string{"lora_name": name, "lora_path": path}, s.stop
		// It may not be loaded.
		unload := func() { _ = s.callVLLM(context.WithoutCancel(ctx), "unload_lora_adapter", lora) }
		unload()
		if err := s.callVLLM(ctx, "load_lora_adapter", lora); err != nil {
			return fmt.Errorf("%w; start vLLM with --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING=True", err)
		}
		s.stop = func() { unload(); stop() }
	}
	s.model = openai.New(llm.Options{Model: name, BaseURL: s.Student.BaseURL, APIKey: os.Getenv(s.Student.KeyEnv)})
	return nil
}

// launch runs `start`, which may end once the server is on its way or stay as
// the server, and waits for an answer.
func (s *student) launch(ctx context.Context, path string) error {
	env := append(proc.Pass("HF_TOKEN", s.Student.KeyEnv), "HONE_BASE="+s.Base, "HONE_ADAPTER="+path)
	if s.Student.Stop != "" {
		s.stop = func() { // a server that stays up is found by the next start
			_, _ = proc.Run(context.WithoutCancel(ctx), proc.Command{
				Line: s.Student.Stop, Dir: s.Dir, Env: env, Timeout: time.Minute,
			})
		}
	}
	if s.Student.Start == "" {
		return s.callVLLM(ctx, "models", nil)
	}
	log, cmd := &proc.Buffer{Limit: 2000}, proc.Shell(context.WithoutCancel(ctx), s.Student.Start)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, append(proc.Environ(), env...), log, log
	kill, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	stop := s.stop
	s.stop = func() { stop(); kill() }
	waiting, failed := context.WithCancelCause(ctx)
	defer failed(nil)
	go func() {
		if cmd.Wait() != nil {
			failed(fmt.Errorf("the student's `start` failed: %s", strings.TrimSpace(log.String())))
		}
	}()
	const patience = 20 * time.Minute
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		if err := s.callVLLM(waiting, "models", nil); err == nil || waiting.Err() != nil || time.Now().After(deadline) {
			return cmp.Or(context.Cause(waiting), err)
		}
	}
}

func (s *student) callVLLM(ctx context.Context, route string, body map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body) // Strings always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(s.Student.BaseURL, "/")+"/"+route,
		bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if key := os.Getenv(s.Student.KeyEnv); key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return fmt.Errorf("the student's server does not answer (%w); start it, "+
			"or give the student a `start` command", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		return fmt.Errorf("the student's server answered %s with %s: %s", route, resp.Status, bytes.TrimSpace(said))
	}
	return nil
}

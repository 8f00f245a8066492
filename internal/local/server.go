package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"

	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hone/hone/internal/proc"
)

// contextTokens is shared by the requests in flight. Left to itself the
// server would take memory for a model's whole, much larger, context.
const contextTokens = "8192"

// A Server is a running llama-server.
type Server struct {
	// URL has no path.
	URL string
	Key string
	// Stop ends the server. So does the end of this process.
	Stop func()

	exited chan struct{}
}

// Exited reports whether the process has ended.
func (s *Server) Exited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Serve fetches a model and starts a server for it. adapter, if not empty, is
// a PEFT folder or a .gguf file; each gets a process of its own, since the
// server shares its prompt cache between adapters.
func (c Cache) Serve(ctx context.Context, model, adapter string) (*Server, error) {
	engine, err := c.Engine(ctx)
	if err != nil {
		return nil, err
	}
	path, err := c.Fetch(ctx, model)
	if err != nil {
		return nil, err
	}
	args := []string{"--model", path}
	if adapter != "" {
		if path, err = c.fetchAdapter(ctx, adapter, model); err != nil {
			return nil, err
		}
		args = append(args, "--lora", path)
	}
	c.Progress("starting "+filepath.Base(model), 0, 0)
	return start(ctx, engine, args)
}

func start(ctx context.Context, engine string, args []string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + address.String(), Key: rand.Text(), exited: make(chan struct{})}
	log := &proc.Buffer{Limit: 8192}
	cmd := exec.Command(engine, append(args, "--host", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--offline", "--no-webui")...)
	// The key is not an argument, which other users could read. Defaults come
	// first so that the user's own LLAMA_ARG_ settings win.
	cmd.Env = append([]string{"LLAMA_ARG_CTX_SIZE=" + contextTokens, "LLAMA_ARG_CACHE_RAM=1024"}, proc.Environ()...)
	cmd.Env = append(cmd.Env, "LLAMA_API_KEY="+s.Key)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, time.Second
	kill, err := proc.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", engine, err)
	}
	go func() {
		_ = cmd.Wait() // its log says more than its status
		kill()
		close(s.exited)
	}()
	s.Stop = func() {
		kill()
		<-s.exited
	}
	if err := s.await(ctx); err != nil {
		s.Stop()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, fmt.Errorf("llama-server %w: %s; check the model's file, or set HONE_LLAMA_SERVER to another build", err, lastLines(log.String(), 4))
	}
	return s, nil
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		if resp, err := get(ctx, s.URL+"/health", s.Key, 0); err == nil {
			_ = resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-s.exited:
			return errors.New("did not start")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

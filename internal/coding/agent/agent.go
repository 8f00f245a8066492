// Package agent runs a coding agent as if it were a model, so that the loop
// counts and limits it like one. Its real answer is what it does to the files.
package agent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/proc/sandbox"
	"github.com/hone/hone/llm"
)

//go:embed presets.yaml
var presetsYAML []byte

// A Preset says how to run an agent and read its output; see presets.yaml.
type Preset struct {
	Name string `yaml:"-"`
	// Last follows the user's own arguments.
	Command, Last string
	// Inside is added to the command in hone's sandbox, and Outside where there is none.
	Inside, Outside string
	// Writes are its settings, under the home folder.
	Writes []string
	// Done matches the output of an agent that has finished, whether or not it exits.
	Done                                string
	FailureLine                         string `yaml:"failure_line"`
	Reply, Failure, Input, Output, Cost string
}

// Find returns the preset of this name.
func Find(name string) (Preset, error) {
	var presets map[string]Preset
	if err := yaml.Unmarshal(presetsYAML, &presets); err != nil {
		return Preset{}, err
	}
	p, ok := presets[strings.ToLower(name)]
	if !ok {
		return p, fmt.Errorf("there is no agent %q; use %s, or give any other with --agent-command", name,
			strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
	}
	p.Name = strings.ToLower(name)
	return p, nil
}

// An Agent is a preset that is ready to run.
type Agent struct {
	Preset
	// Args are more arguments, in the shell's syntax.
	Args      string
	Timeout   time.Duration
	InSandbox bool
	// Budget, if set, is the US dollars that are left.
	Budget float64
	// Scratch returns an empty folder, and Run runs a command that may write to it.
	Scratch func() (string, error)
	Run     func(ctx context.Context, c proc.Command, scratch string) (proc.Output, error)
}

// Info gives a price only for an agent that reports its own cost.
func (a *Agent) Info() llm.Info {
	info := llm.Info{Name: a.Name}
	if a.Cost != "" {
		info.Price = &llm.Price{}
	}
	return info
}

// Generate runs the agent once. No failure is one to retry: an agent has its
// own retries, and a refused login does not mend itself.
func (a *Agent) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	prompt := req.Messages[len(req.Messages)-1].Content
	out, log, err := a.run(ctx, prompt)
	if err != nil {
		return llm.Response{}, cmp.Or[error](context.Cause(ctx), &llm.Error{Kind: llm.Fatal, Message: err.Error()})
	}
	events := eventsOf(out.Stdout, log)
	resp := llm.Response{Text: out.Stdout, Finish: llm.Complete, Usage: a.usage(events)}
	if a.Reply != "" {
		resp.Text = texts(events.Get(a.Reply))
	}
	if failure := a.failure(out, events); failure != "" {
		return resp, &llm.Error{
			Kind:    llm.Fatal,
			Message: a.Name + " failed: " + proc.Excerpt(failure, 600) + "; see that it works, and is logged in, on its own",
		}
	}
	return resp, nil
}

func (a *Agent) run(ctx context.Context, prompt string) (out proc.Output, log string, err error) {
	scratch, err := a.Scratch()
	if err != nil {
		return out, "", err
	}
	promptFile := filepath.Join(scratch, "prompt.md")
	if err := os.WriteFile(promptFile, []byte(prompt), 0o600); err != nil {
		return out, "", err
	}
	rights := a.Outside
	if a.InSandbox {
		rights = a.Inside
	}
	c := proc.Command{
		Line:  strings.TrimSpace(strings.Join([]string{a.Command, rights, a.Args, a.Last}, " ")),
		Stdin: prompt, Timeout: a.Timeout,
		Env: []string{"HONE_PROMPT=" + promptFile, "HONE_LOG=" + filepath.Join(scratch, "log.jsonl"), "HONE_COST="},
	}
	if a.Budget > 0 {
		c.Env = append(c.Env, fmt.Sprintf("HONE_COST=%.4f", a.Budget))
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	watch := &watcher{stop: stop}
	if a.Done != "" {
		watch.done, c.Watch = regexp.MustCompile(a.Done), watch
	}
	if out, err = a.Run(running, c, scratch); running.Err() != nil && ctx.Err() == nil {
		out, err = proc.Output{Stdout: watch.seen.String()}, nil
	}
	return out, sandbox.ReadLeft(scratch, "log.jsonl"), err
}

// A watcher stops an agent that has said it is done and then fallen silent.
type watcher struct {
	done *regexp.Regexp
	stop func()

	mu    sync.Mutex
	seen  strings.Builder
	timer *time.Timer
}

func (w *watcher) Write(piece []byte) (int, error) {
	const grace, overlap = 3 * time.Second, 64
	w.mu.Lock()
	defer w.mu.Unlock()
	from := max(w.seen.Len()-overlap, 0)
	if w.seen.Len() < proc.MaxOutput {
		w.seen.Write(piece)
	}
	if w.timer != nil {
		w.timer.Reset(grace)
	} else if w.done.MatchString(w.seen.String()[from:]) {
		w.timer = time.AfterFunc(grace, w.stop)
	}
	return len(piece), nil
}

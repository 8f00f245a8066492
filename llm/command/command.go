// Package command is an [llm.Model] that runs a shell command, with the
// prompt on its standard input and the reply on its standard output.
package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
)

// Options describe the command.
type Options struct {
	Line string
	Dir  string
	// Env holds extra NAME=value pairs. Providers' keys are not inherited.
	Env   []string
	Price *llm.Price
	// Small sets [llm.Info.Small].
	Small bool
}

type model struct{ Options }

// New returns the model. Its token counts are estimates.
func New(opts Options) llm.Model { return model{opts} }

func (m model) Info() llm.Info {
	return llm.Info{Name: "command", Price: m.Price, Room: 4096, Small: m.Small}
}

func (m model) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	failed := llm.Response{Usage: m.Price.Bill(0, 0, 0, 0)}
	if err := textOnly(req); err != nil {
		return failed, err
	}
	out, err := proc.Run(ctx, proc.Command{Line: m.Line, Dir: m.Dir, Env: m.Env, Stdin: prompt(req)})
	if err != nil {
		return failed, err
	}
	if out.Exit != 0 {
		return failed, &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf(
			"the model's command exited with status %d (%s); "+
				"run it by hand to see why", out.Exit, proc.Excerpt(out.Stderr, 400))}
	}
	resp := llm.Response{Text: out.Stdout, Finish: llm.Complete, Usage: m.Price.Guess(req, out.Stdout)}
	if out.Truncated {
		resp.Finish = llm.CutOff
	}
	if resp = llm.SplitThinking(resp); req.OnText != nil {
		req.OnText(resp.Text)
	}
	return resp, nil
}

// textOnly refuses what standard input and output cannot carry.
func textOnly(req llm.Request) error {
	var what string
	switch {
	case req.Attachments() != nil:
		what = "read an image or a PDF"
	case len(req.Tools.Callable()) > 0, slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Parts != nil }):
		what = "call tools"
	default:
		return nil
	}
	return &llm.Error{Kind: llm.Unsupported, Message: "a model that is a command cannot " + what + "; use one that can"}
}

func prompt(req llm.Request) string {
	var parts []string
	if req.System != "" {
		parts = append(parts, req.System)
	}
	for _, m := range req.Messages {
		if len(req.Messages) > 1 {
			m.Content = m.Role + ": " + m.Content
		}
		parts = append(parts, m.Content)
	}
	return strings.Join(parts, "\n\n") + "\n"
}

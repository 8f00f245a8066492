package coding

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/agent"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/proc/sandbox"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// An agentWriter has an agent change the copy, and returns the diff.
type agentWriter struct {
	*task
	*agent.Agent
}

// An agentCall is one attempt by an agent. Its reply holds what it changed, so that it can be reused.
type agentCall struct {
	agentWriter
	from string
	// made is set unless the reply came from the saved runs.
	made bool
}

const changesCall = "changes"

func (c *agentCall) Info() llm.Info {
	info, choice := c.Agent.Info(), c.job.Agent
	info.Fingerprint = spec.Code{Repo: c.Root, Agent: choice.Preset, AgentCommand: choice.Command, AgentArgs: choice.Args}.AgentFingerprint()
	return info
}

func (c *agentCall) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if c.made = true; c.stage != nil {
		if err := c.Present(ctx, c.start, slices.Concat(c.stage.answer, c.stage.hidden)); err != nil {
			return llm.Response{}, &llm.Error{Kind: llm.Fatal, Message: err.Error()}
		}
	}
	resp, err := c.Agent.Generate(ctx, req)
	if err != nil || c.stage == nil {
		return resp, err
	}
	tree, err := c.Snapshot(ctx, c.Copy, c.from)
	patch, patchErr := c.Patch(ctx, c.from, cmp.Or(tree, c.from))
	resp.ToolCalls = []llm.ToolCall{{Name: changesCall, Arguments: patch}}
	return resp, cmp.Or(err, patchErr)
}

// left returns what the call left of the files.
func (c *agentCall) left(ctx context.Context, resp llm.Response) (snapshot, error) {
	if !c.made && resp.ToolCalls != nil {
		tree, err := c.Apply(ctx, c.from, resp.ToolCalls[0].Arguments)
		if err != nil {
			return snapshot{}, err
		}
		return c.review(ctx, tree)
	}
	return c.collect(ctx, c.from)
}

// agentWriter readies the job's agent, able to write only to the copy and its own settings.
func (t *task) agentWriter() (_ hone.Writer, err error) {
	choice := t.job.Agent
	a := &agent.Agent{Preset: agent.Preset{Name: "the agent", Command: choice.Command}, Args: choice.Args}
	if choice.Preset != "" {
		if a.Preset, err = agent.Find(choice.Preset); err != nil {
			return nil, err
		}
	}
	writable := slices.Clone(choice.Writes)
	home, _ := os.UserHomeDir()
	for _, name := range a.Writes {
		if path.Ext(name) != ".json" {
			_ = os.MkdirAll(filepath.Join(home, name), 0o700) // if it cannot be made, the agent will say so
		}
		writable = append(writable, filepath.Join(home, name))
	}
	a.Timeout, a.Scratch, a.InSandbox = cmp.Or(choice.Timeout, 30*time.Minute), t.Scratch, !t.NoSandbox
	var hidden []string
	if t.stage != nil { // The tests' build cache has compiled the solution and the hidden tests.
		hidden = append(slices.Clip(t.unseen), filepath.Join(t.cache, forTests), filepath.Join(t.cache, forAgent))
	}
	a.Run = func(ctx context.Context, c proc.Command, scratch string) (proc.Output, error) {
		c.Env = append(append(c.Env, "HONE_TESTS="+shown(t.goals[0].command)), proc.Pass(choice.Env...)...)
		return t.Project.run(ctx, forAgent, sandbox.Policy{Online: true, Write: append(slices.Clip(writable), scratch), Hide: hidden}, c)
	}
	return agentWriter{t, a}, nil
}

func (w agentWriter) Write(ctx context.Context, b hone.Brief) (hone.Draft, error) {
	if hone.Attached(b.Context) != nil {
		return hone.Draft{}, errors.New("an agent cannot be sent an image or a PDF; " +
			"commit the file to the repository, and name its path in the task")
	}
	ctx, from, err := w.begin(ctx, b.Draft)
	if err != nil {
		return hone.Draft{}, err
	}
	prompt, err := w.prompt(ctx, b, from)
	if err != nil {
		return hone.Draft{}, err
	}
	w.refused, w.Budget = "", w.dollarsLeft()
	call := &agentCall{agentWriter: w, from: from}
	resp, failure := hone.Ask(ctx, call, llm.Request{System: b.System, Messages: []llm.Message{{Role: llm.User, Content: prompt}}})
	w.writing = w.writing.Add(resp.Usage)
	if w.spentOnAgent += resp.Usage.Cost(); failure != nil && ctx.Err() != nil {
		return hone.Draft{}, failure
	}
	// A replayed call changes no file, so what it left is a step too. A failed call is not replayed.
	lasting := context.WithoutCancel(ctx)
	collect := func() (snapshot, error) { return call.left(lasting, resp) }
	var left snapshot
	if failure == nil && w.stage == nil {
		left, err = hone.Effect(lasting, "files", []any{b.Round, prompt}, collect)
	} else {
		left, err = collect()
	}
	if err != nil {
		return hone.Draft{}, err
	}
	said := resp.Text
	if w.Reply == "" { // Its output is a log, and no account of the work.
		said = ""
	}
	draft, err := w.draft(lasting, b, left, said)
	if err == nil && failure != nil && draft.Text == b.Draft { // One that fails after doing some work has made an attempt.
		return hone.Draft{}, failure
	}
	if blocked := blockedReason(resp.Text, prompt); err == nil && blocked != "" {
		return hone.Draft{}, hone.BlockedError(blocked)
	}
	return draft, err
}

func (w agentWriter) prompt(ctx context.Context, b hone.Brief, from string) (string, error) {
	state := w.state(b)
	paths, err := w.FilesHere(ctx, from)
	if err != nil {
		return "", err
	}
	const room = 30_000 // the files that it is likely to read
	past, err := w.recall(ctx, b, func() []edit.File { return chooseFiles(w.Dir(), paths, b.Task+state, room) })
	if b.Round == 1 {
		w.opening = opening{writer: chatWriter{task: w.task, room: bytesPerToken * cmp.Or(w.job.ContextTokens, usualTokens)}, brief: b, past: past}
	}
	b.Context = append(slices.Clip(b.Context), memory.Documents(past.Lessons, past.Fixes)...)
	asked := hone.Brief{Context: b.Context, Task: b.Task, Requirements: b.Requirements}.Prompt()
	return strings.TrimSpace(b.System+"\n\n"+asked) + state + "\n\nChange the files in this folder. " + mayAdd + " " + sumUp + " " + mayBlock, err
}

package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/textio/attach"
)

// ErrContext is wrapped by the error for a source of context that failed.
var ErrContext = errors.New("cannot fetch this context")

// A contextEntry is one source of context as it was written.
type contextEntry struct {
	located
	fields   map[string]*yaml.Node
	as       string
	audience hone.Audience
	// paths holds that of its file, if no variable can change it.
	paths []string
}

// A fetch is a source with its variables filled in.
type fetch struct {
	// Name and Args identify it in the journal. They hold no key.
	Name string         `json:"source"`
	Args map[string]any `json:"args,omitempty"`
	do   func(context.Context) (string, error)
}

// document fetches through the journal. That keeps only the digest of an image or a PDF, which
// a resumed run fetches again.
func (f fetch) document(ctx context.Context, name string) (hone.Document, error) {
	var value string
	text, err := hone.Effect(ctx, "context", f, func() (_ string, err error) {
		value, err = f.do(ctx)
		return attach.Reference(value), err
	})
	if err == nil && value == "" && attach.Digest(text) != "" {
		value, err = f.do(ctx)
	}
	if err != nil || !attach.Is(value) {
		return hone.Document{Name: name, Text: cmp.Or(value, text)}, err
	}
	a, err := attach.Decode(name, strings.TrimSpace(value))
	return hone.Attach(a), err
}

func (r *reader) contextEntry(n *yaml.Node) contextEntry {
	e := contextEntry{located: located{r.origin, n}, fields: r.fields(n, "file", "command", "mcp", "env", "as", "for")}
	given := slices.DeleteFunc([]string{"file", "command", "mcp"}, func(key string) bool { return e.fields[key] == nil })
	if len(given) != 1 {
		r.fail(n, "a source of context has one of `file`, `command` and `mcp`")
		return e
	}
	e.as = r.raw(e.fields["as"])
	readers := map[string]bool{}
	for _, item := range items(e.fields["for"]) {
		readers[r.constant(item).choice(item, "writer", "judge")] = true
	}
	if readers["writer"] != readers["judge"] {
		if e.audience = hone.ForJudge; readers["writer"] {
			e.audience = hone.ForWriter
		}
	}
	r.paths = nil
	r.fetch(e)
	e.paths = r.paths
	return e
}

func (r *reader) fetch(e contextEntry) fetch {
	switch f := e.fields; {
	case f["file"] != nil:
		return r.contextFile(f["file"])
	case f["command"] != nil:
		c := r.command(f["command"], f["env"])
		return fetch{Name: "command", do: func(ctx context.Context) (string, error) { return source.Command(ctx, c) }}
	}
	f := r.fields(e.fields["mcp"], "command", "env", "url", "headers", "headers_env", "tool", "args", "resource")
	if (f["command"] == nil) == (f["url"] == nil) || (f["tool"] == nil) == (f["resource"] == nil) {
		r.fail(e.fields["mcp"], "`mcp` needs a `command` or a `url`, and a `tool` or a `resource`")
	}
	m := source.MCP{
		URL: r.constant(f["url"]).raw(f["url"]), Headers: r.stringMap(f["headers"]),
		Tool: r.raw(f["tool"]), Args: r.object(f["args"]), Resource: r.text(f["resource"]),
	}
	if f["command"] != nil {
		m.Command = r.command(f["command"], cmp.Or(f["env"], e.fields["env"]))
	}
	fromEnv := r.keyNames(f["headers_env"])
	return fetch{Name: cmp.Or(m.Tool, m.Resource), Args: m.Args, do: func(ctx context.Context) (text string, err error) {
		if m.Headers, err = withEnv(m.Headers, fromEnv); err != nil {
			return "", err
		}
		return m.Fetch(ctx)
	}}
}

// command returns a command that sees the variables, and the keys that env names.
func (r *reader) command(line, env *yaml.Node) proc.Command {
	c := proc.Command{Line: r.commandLine(line), Dir: r.dir}
	var err error
	if c.Env, err = proc.VarEnv(c.Line, r.vars); err != nil {
		r.fail(line, "%w", err)
	}
	for _, name := range items(env) {
		c.Env = append(c.Env, proc.Pass(r.raw(name))...)
	}
	return c
}

// source fetches the entry, and adds its text to vars if it has a name.
func (s *Spec) source(ctx context.Context, e contextEntry, vars map[string]string) (hone.Source, error) {
	fetched := hone.Source{For: e.audience}
	earlier := maps.Clone(vars)
	get := func(ctx context.Context, feedback string) (hone.Document, error) {
		r := reader{origin: e.origin, vars: maps.Clone(earlier)}
		r.trustedVars = []map[string]string{s.vars, s.trustedVars}
		r.vars["feedback"] = feedback
		f := r.fetch(e)
		if r.err != nil {
			return hone.Document{}, r.err
		}
		d, err := f.document(ctx, cmp.Or(e.as, f.Name))
		if err != nil {
			err = fmt.Errorf("%s: %w: %w", e.at(e.node), ErrContext, cmp.Or(context.Cause(ctx), err))
		}
		return d, err
	}
	var err error
	if fetched.Document, err = get(ctx, ""); err != nil {
		return fetched, err
	}
	if e.as != "" {
		vars[e.as] = strings.TrimSpace(fetched.Text)
	}
	if _, refreshes := noteVariables(e.node, true, map[string]bool{})["feedback"]; refreshes {
		texts := []string{fetched.Text}
		fetched.Refresh = func(ctx context.Context, feedback string) (string, error) {
			d, err := get(ctx, feedback)
			texts = withLatest(texts, d.Text)
			return strings.Join(texts, "\n\n"), err
		}
	}
	return fetched, nil
}

// withLatest adds what a search has found to its earlier results, on which the draft rests. It keeps
// the first and the last few, so that prompts stop growing.
func withLatest(texts []string, latest string) []string {
	const most = 4
	if strings.Contains(strings.Join(texts, "\n\n"), strings.TrimSpace(latest)) {
		return texts
	}
	texts = append(slices.DeleteFunc(texts, func(old string) bool { return strings.Contains(latest, strings.TrimSpace(old)) }), latest)
	if len(texts) > most {
		texts = slices.Delete(texts, 1, 2)
	}
	return texts
}

// ReadsAnyVariable reports whether the spec fetches context with a program, which sees
// every variable and not only those that the spec names.
func (s *Spec) ReadsAnyVariable() bool {
	return slices.ContainsFunc(s.context, func(e contextEntry) bool { return e.fields["file"] == nil })
}

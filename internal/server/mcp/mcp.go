// Package mcp offers hone's operations as MCP tools.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
)

type evaluateInput struct {
	server.Request
	Draft string `json:"draft" jsonschema:"the text to evaluate"`
}

type refineInput struct {
	server.Request
	Prompt string `json:"prompt,omitempty" jsonschema:"the task; with a spec, its variable named input"`
	Draft  string `json:"draft,omitempty" jsonschema:"a text to start from"`
}

type lessonsInput struct {
	Spec  string `json:"spec,omitempty" jsonschema:"the name of a spec; leave it out for the lessons of this repository"`
	Query string `json:"query" jsonschema:"the task at hand, in a few words"`
}

type tools struct{ *server.Host }

// New returns the server.
func New(h *server.Host, version string) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "hone", Version: version}, &sdk.ServerOptions{
		Instructions: "hone holds texts to a written standard. Name a spec, " +
			"or give a rubric of your own. Its specs: " + strings.Join(h.Names(), ", ") + ".",
	})
	t := tools{h}
	add(s, "evaluate", "Evaluate a text against a spec or a rubric. Each criterion gets a verdict, "+
		"and each failure a fix.", t.evaluate)
	add(s, "refine", "Have a model write or revise a text until it meets a spec or a rubric. "+
		"Returns the best draft, whether it passed, and why it stopped.", t.refine)
	add(s, "lint", "Find criteria that contradict each other or are too vague to judge. It calls no model.", t.lint)
	add(s, "recall_lessons", "Recall what corrected failures have taught about a task like this one.", t.recall)
	return s
}

// ServeStdio offers a server on standard input and output until ctx ends.
func ServeStdio(ctx context.Context, s *sdk.Server) error { return s.Run(ctx, &sdk.StdioTransport{}) }

// Handler offers a server over HTTP. The caller checks Host and Origin.
func Handler(s *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s },
		&sdk.StreamableHTTPOptions{
			Stateless: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true,
		})
}

func add[In any](
	s *sdk.Server, name, description string, call func(context.Context, *sdk.CallToolRequest, In) (any, error),
) {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Types: []string{"string", "number", "boolean"}},
	}})
	if err != nil {
		panic(err) // the types are fixed
	}
	if rubric := schema.Properties["rubric"]; rubric != nil {
		rubric.Type, rubric.Items = "array", &jsonschema.Schema{Types: []string{"string", "object"}}
	}
	sdk.AddTool(s, &sdk.Tool{Name: name, Description: description, InputSchema: schema},
		func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
			out, err := call(ctx, req, in)
			return nil, out, err
		})
}

func (t tools) evaluate(ctx context.Context, req *sdk.CallToolRequest, in evaluateInput) (any, error) {
	return t.run(ctx, req, store.Check, refineInput{Request: in.Request, Draft: in.Draft})
}

func (t tools) refine(ctx context.Context, req *sdk.CallToolRequest, in refineInput) (any, error) {
	if in.Spec == "" && in.Prompt == "" && in.Draft != "" {
		in.Prompt = "Revise the text so that it meets the requirements, and keep its meaning.\n\n" + in.Draft
	}
	return t.run(ctx, req, store.Loop, in)
}

func (t tools) run(ctx context.Context, req *sdk.CallToolRequest, kind store.Kind, in refineInput) (any, error) {
	if in.Prompt != "" {
		vars := map[string]json.RawMessage{"input": json.RawMessage(textio.QuoteJSON(in.Prompt))}
		maps.Copy(vars, in.Vars)
		in.Vars = vars
	}
	job, err := t.Job(kind, in.Request)
	if err != nil {
		return nil, err
	}
	job.Draft = in.Draft
	if token, steps := req.Params.GetProgressToken(), 0.0; token != nil {
		job.OnEvent = func(e hone.Event) {
			if e.Kind != hone.EventText {
				steps++
				// Only a courtesy, so a failure changes nothing.
				_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
					ProgressToken: token, Progress: steps,
					Message: fmt.Sprintf("round %d: %s", e.Round.N, e.Kind),
				})
			}
		}
	}
	return t.Run(ctx, job, "")
}

func (t tools) lint(ctx context.Context, _ *sdk.CallToolRequest, in server.Request) (any, error) {
	findings, err := t.Lint(ctx, in)
	return map[string]any{"findings": findings}, err
}

func (t tools) recall(ctx context.Context, _ *sdk.CallToolRequest, in lessonsInput) (any, error) {
	lessons, err := t.Recall(ctx, in.Spec, in.Query)
	return map[string]any{"lessons": lessons}, err
}

// Package source fetches context from commands and from MCP servers.
package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

// Timeout is how long one fetch may take.
const Timeout = time.Minute

// Command returns what a shell command prints.
func Command(ctx context.Context, c proc.Command) (string, error) {
	c.Timeout = Timeout
	switch out, err := proc.Run(ctx, c); {
	case err != nil:
		return "", err
	case out.TimedOut:
		return "", fmt.Errorf("the command did not finish in %s", Timeout)
	case out.Exit != 0:
		return "", fmt.Errorf("the command exited with status %d (%s)", out.Exit,
			cmp.Or(proc.Excerpt(out.Stderr, 400), "no message"))
	case out.Truncated:
		return "", errTooLong
	default:
		return out.Stdout, nil
	}
}

var errTooLong = fmt.Errorf("it gave over %d MB of text", textio.MaxSize>>20)

// An MCP is one tool call or one resource, on a server that is a command or
// a URL.
type MCP struct {
	Command proc.Command
	URL     string
	Headers map[string]string

	Tool     string
	Args     map[string]any
	Resource string
}

// Fetch connects, asks and hangs up.
func (m MCP) Fetch(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("the MCP server did not answer in %s", Timeout))
	defer cancel()
	log := &proc.Buffer{Limit: 400}
	transport, stop, err := m.transport(ctx, log)
	if err != nil {
		return "", err
	}
	text, err := m.ask(ctx, transport)
	stop()
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a key
	}
	if said := strings.TrimSpace(log.String()); err != nil && said != "" {
		err = fmt.Errorf("%w (the server said: %s)", err, said)
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if len(text) > textio.MaxSize {
		return "", errTooLong
	}
	return text, nil
}

func (m MCP) transport(ctx context.Context, log *proc.Buffer) (transport mcp.Transport, stop func(), err error) {
	if m.URL != "" {
		client := &http.Client{
			Transport:     headers(m.Headers),
			CheckRedirect: sameHostOnly,
		}
		return &mcp.StreamableClientTransport{Endpoint: m.URL, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, func() {}, nil
	}
	cmd := proc.Shell(ctx, m.Command.Line)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = m.Command.Dir, append(proc.Environ(),
		m.Command.Env...), log, time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	kill, err := proc.Start(cmd)
	return &mcp.IOTransport{Reader: stdout, Writer: stdin}, func() {
		kill()
		_ = cmd.Wait() // it was just killed
	}, err
}

func (m MCP) ask(ctx context.Context, transport mcp.Transport) (string, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "hone", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", fmt.Errorf("cannot connect to the MCP server: %w", err)
	}
	defer session.Close()
	var parts []string
	if m.Resource != "" {
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: m.Resource})
		if err != nil {
			return "", err
		}
		for _, content := range result.Contents {
			if content.Blob != nil {
				return "", errors.New("the resource is not text")
			}
			parts = append(parts, content.Text)
		}
		return strings.Join(parts, "\n\n"), nil
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: m.Tool, Arguments: m.Args})
	if err != nil {
		return "", err
	}
	return toolText(result)
}

func toolText(result *mcp.CallToolResult) (string, error) {
	var parts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, c.Resource.Text)
			}
		}
	}
	text := strings.Join(parts, "\n\n")
	switch {
	case result.IsError:
		return "", fmt.Errorf("the tool failed: %s", proc.Excerpt(text, 400))
	case parts == nil && result.StructuredContent != nil:
		data, err := json.Marshal(result.StructuredContent)
		return string(data), err
	case parts == nil && len(result.Content) > 0:
		return "", errors.New("the tool returned no text")
	}
	return text, nil
}

type headers map[string]string

func (h headers) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// sameHostOnly keeps the headers from reaching another host.
func sameHostOnly(req *http.Request, via []*http.Request) error {
	if req.URL.Host != via[0].URL.Host || len(via) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

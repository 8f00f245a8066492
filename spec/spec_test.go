package spec

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"
)

func TestTheSchemaHasEveryKey(t *testing.T) {
	var schema struct {
		Properties  map[string]any
		Definitions map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(specKeys))) {
		t.Errorf("the schema has %v", got)
	}
	for _, key := range criterionKeys {
		if !strings.Contains(string(schema.Definitions["criterion"]), `"`+key+`":`) {
			t.Errorf("the schema's criterion lacks %s", key)
		}
	}
}

func TestAnyTextParsesOrIsRefusedWithItsPlace(t *testing.T) {
	pieces := slices.Concat(specKeys, criterionKeys, strings.Split(": |: |: |\n|\n|\n  - |\n    |[|]|{|}|, |{{x}}|{{|1|-1|true|~|&a |*a|\"|(", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := "rubric:\n  - " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
		if _, err := Parse("s.yaml", text); err != nil && !strings.HasPrefix(err.Error(), "s.yaml:") {
			t.Fatalf("%q: %v", text, err)
		}
	})
}

func TestAVariableStaysText(t *testing.T) {
	s, err := Parse("s.yaml", `rubric: [{regex: "^<{{v}}>$"}, {equals: "<{{v}}>"}]`)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"{{v}}", "{{w}}", ".*", `\`, "(", "[a]", "$1", `"`, "é"}), 1, 5).Draw(t, "value"), "")
		loop, err := s.Evaluation(ctx, &Models{}, map[string]string{"v": value, "w": "other"})
		if err != nil {
			t.Fatal(err)
		}
		for draft, want := range map[string]float64{"<" + value + ">": 100, "<other>": 0} {
			if got, err := loop.Evaluate(ctx, draft); err != nil || got.Score != want {
				t.Fatalf("%q: score %g, %v", draft, got.Score, err)
			}
		}
	})
}

func TestContextFromAnMCPServerOverHTTP(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, args map[string]string) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "found " + args["query"]}}, IsError: args["query"] == "bad"}, nil, nil
	})
	server.AddResource(&mcp.Resource{Name: "guide", URI: "doc://guide"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "the guide"}}}, nil
	})
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		if r.Header.Get("X-Team") != "support" {
			return nil
		}
		return server
	}, nil))
	defer site.Close()
	s, err := Parse("s.yaml", fmt.Sprintf(`
rubric: [{contains: x}]
context:
  - mcp: {url: %[1]q, headers: {X-Team: support}, tool: echo, args: {query: "{{q}}"}}
  - mcp: {url: %[1]q, headers: {X-Team: support}, resource: "doc://guide"}`, site.URL))
	if err != nil {
		t.Fatal(err)
	}
	loop, err := s.Evaluation(t.Context(), &Models{}, map[string]string{"q": "tea"})
	if err != nil || loop.Context[0].Text != "found tea" || loop.Context[1].Text != "the guide" {
		t.Fatalf("got %+v, %v", loop, err)
	}
	if _, err := s.Evaluation(t.Context(), &Models{}, map[string]string{"q": "bad"}); err == nil {
		t.Error("a tool's error became context")
	}
}

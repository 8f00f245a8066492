// Command server is a small MCP server for the examples beside it. It stands
// in for an organisation's own, and speaks on standard input and output.
package main

import (
	"context"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const styleGuide = `Brightkettle's style guide: write plainly, and sign every notice "The Brightkettle team".`

var pages = []struct{ keyword, text string }{
	{"descale", "To descale the kettle, boil equal parts of water and white vinegar, wait an hour and rinse twice."},
	{"warranty", "The kettle's warranty lasts 24 months."},
	{"filter", "The filter lifts out from behind the spout."},
}

type query struct {
	Query string `json:"query"`
}

func workflowInit(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: styleGuide}}}, nil, nil
}

func search(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, any, error) {
	var found []mcp.Content
	for _, page := range pages {
		if strings.Contains(strings.ToLower(q.Query), page.keyword) {
			found = append(found, &mcp.TextContent{Text: page.text})
		}
	}
	return &mcp.CallToolResult{Content: found}, nil, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "brightkettle", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name: "workflow.init", Description: "The organisation's standing context.",
	}, workflowInit)
	mcp.AddTool(server, &mcp.Tool{Name: "search", Description: "Search the help pages."}, search)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

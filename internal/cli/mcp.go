package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/server/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp [DIR]",
		Short:   "Offer a folder's specs to an agent as MCP tools, on standard input and output",
		Example: "  claude mcp add hone -- hone mcp ./specs",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			d, err := a.startDaemon(ctx, args)
			if err != nil {
				return err
			}
			defer d.Close()
			h := server.New(d.catalog, &a.runner, defaultMostRuns, d.log)
			go h.Watch(ctx, func() {})
			defer h.Drain(0)
			defer context.AfterFunc(ctx, func() { h.Drain(0) })()
			if err := mcp.ServeStdio(ctx, mcp.New(h, versionOf())); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
}

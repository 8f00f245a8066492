package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/catalog"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/queue"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/server/api"
	"github.com/hone/hone/internal/server/mcp"
	"github.com/hone/hone/internal/server/ui"
	"github.com/hone/hone/internal/server/upload"
	"github.com/hone/hone/internal/telemetry"
)

const (
	defaultMostRuns = 1024
	defaultGrace    = 25 * time.Second
)

// A daemon is what serve, mcp and worker share.
type daemon struct {
	*telemetry.Telemetry
	catalog *catalog.Catalog
	log     *slog.Logger
}

func (a *app) startDaemon(ctx context.Context, args []string) (d daemon, err error) {
	level := slog.LevelInfo
	if a.quiet {
		level = slog.LevelWarn
	}
	d.log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	if d.catalog, err = catalog.Open(cmp.Or(argument(args, 0), "."), d.log); err != nil {
		return d, err
	}
	if err := a.openStore(ctx); err != nil {
		return d, err
	}
	if d.Telemetry, err = telemetry.New(ctx, d.log); err == nil {
		a.models.Wrap, a.runner.Observe = d.Wrap, d.Run
	}
	return d, err
}

func addGrace(cmd *cobra.Command) *time.Duration {
	grace := defaultGrace
	cmd.Flags().Var(positive(&grace, parseDuration), "grace", "the `TIME` that runs get to end after SIGTERM")
	return &grace
}

// listen refuses to be reachable from other machines without a token.
func listen(address string) (listener net.Listener, token string, err error) {
	if token = strings.TrimSpace(os.Getenv("HONE_TOKEN")); token == "" && !api.IsLoopback(address) {
		return nil, "", fmt.Errorf("%s can be reached from other machines; set HONE_TOKEN, "+
			"or listen on 127.0.0.1:PORT", address)
	}
	if listener, err = net.Listen("tcp", address); err != nil {
		return nil, "", fmt.Errorf("%w; give another --addr, as HOST:PORT", err)
	}
	return listener, token, nil
}

func (d daemon) server(token string, mux *http.ServeMux) *http.Server {
	mux.Handle("GET /metrics", d.Metrics)
	return &http.Server{
		Handler: api.Guard(token, mux), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		DisableGeneralOptionsHandler: true, // It would read a body with no deadline.
		ErrorLog:                     slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [DIR]",
		Short: "Offer a folder's specs over HTTP: an API, a proxy for OpenAI and Anthropic clients, MCP and pages",
		Long: "Offer each spec in DIR under its name, and reload it when it changes. Set HONE_TOKEN to require a token.\n" +
			"With --db, `hone worker` processes make the runs.",
		Args: takes(0, 1),
	}
	mostRuns := defaultMostRuns
	cmd.Flags().VarP(positive(&mostRuns, strconv.Atoi), "jobs", "j", "the most runs in flight, `N`; more get a 429")
	address, grace := cmd.Flags().String("addr", "127.0.0.1:8080", "listen on this `HOST:PORT`"), addGrace(cmd)
	pages := ui.Options{Uploads: upload.DefaultLimits, Launch: a.launch}
	cmd.Flags().Var(positive(&pages.Uploads.Tokens, strconv.Atoi), "upload-tokens",
		"the most tokens for a batch, a learning or a resumed run that is started on the pages, `N`")
	cmd.Flags().Var(positive(&pages.Uploads.Cost, parseDollars), "upload-cost", "the most US `DOLLARS` for one of those")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		listener, token, err := listen(*address)
		if err != nil {
			return err
		}
		defer listener.Close()
		d, err := a.startDaemon(cmd.Context(), args)
		if err != nil {
			return err
		}
		defer d.Close()
		if a.runner.Store.Pool() != nil {
			if a.runner.Queue, err = queue.NewQueue(a.runner.Store); err != nil {
				return err
			}
		}
		pages.Home, _ = home.Folder() // Without one there are no trainings to show.
		h, mux := server.New(d.catalog, &a.runner, mostRuns, d.log), http.NewServeMux()
		api.Register(mux, h, versionOf())
		stopPages := ui.Register(mux, h, pages)
		defer stopPages()
		mux.Handle("/mcp", mcp.Handler(mcp.New(h, versionOf())))
		d.log.Info("listening", "url", "http://"+listener.Addr().String(), "specs", d.catalog.Names(), "workers",
			a.runner.Queue != nil)
		return serveUntilDone(cmd.Context(), d.server(token, mux), listener, h, *grace)
	}
	return cmd
}

func serveUntilDone(
	ctx context.Context, srv *http.Server, listener net.Listener, h *server.Host, grace time.Duration,
) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	failed := make(chan error, 2)
	if err := h.Recover(ctx); err != nil {
		failed <- err
		stop()
	}
	go func() { failed <- srv.Serve(listener); stop() }()
	h.Watch(ctx, func() {})

	const toAnswer = 3 * time.Second
	closing, cancel := context.WithTimeout(context.Background(), grace+toAnswer)
	defer cancel()
	var closed sync.WaitGroup
	closed.Go(func() { _ = srv.Shutdown(closing) }) // what is left ends with the process
	h.Drain(grace)
	closed.Wait()
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

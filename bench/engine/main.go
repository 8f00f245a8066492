// Command engine times the engine as hone installs and runs it, side by side
// with another build of llama-server, on the same model file.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
)

// A workload is some calls at once, each of which reads or writes.
type workload struct {
	name               string
	calls, read, write int
}

var workloads = []workload{
	{"Reading, alone", 1, 96, 1},
	{"Writing, alone", 1, 1, 16},
	{"Reading, 8 at once", 8, 32, 1},
	{"Writing, 8 at once", 8, 1, 8},
}

// An engine is a running server. admit is hone's queue, or lets everything through.
type engine struct {
	url, key string
	admit    func(context.Context, llm.Request) (func(), error)
}

func main() {
	reference := flag.String("reference", "", "the absolute path of a llama-server that was built for this machine")
	referenceFlags := flag.String("reference-flags", "", "more flags for that server")
	model := flag.String("model", local.DefaultModel, "the model, as it is named after local/")
	repeats := flag.Int("repeats", 5, "how often to time each workload")
	_ = flag.CommandLine.Parse(os.Args[min(2, len(os.Args)):]) // bench/run puts hone's path first; a bad flag exits
	if *reference == "" || *repeats < 1 {
		log.Fatal("usage: bench/run engine --reference LLAMA-SERVER [--model MODEL] [--repeats N]")
	}
	command := append([]string{*reference}, strings.Fields(*referenceFlags)...)
	if err := compare(context.Background(), *model, command, *repeats); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, model string, referenceCommand []string, repeats int) error {
	cache, err := local.OpenCache(nil)
	if err != nil {
		return err
	}
	server, err := cache.Serve(ctx, model, "")
	if err != nil {
		return err
	}
	defer server.Stop()
	installed, findErr := cache.FindEngine(ctx)
	path, err := cache.Fetch(ctx, model)
	if err := errors.Join(findErr, err); err != nil {
		return err
	}
	reference, stop, err := startReference(ctx, referenceCommand, path)
	if err != nil {
		return err
	}
	defer stop()

	fmt.Printf("%s; hone runs %s. Tokens a second: the median of %d, and the range.\n\n", model, installed, repeats)
	fmt.Println("| | hone | Reference | Share |\n|---|---|---|---|")
	engines := []engine{{server.URL, server.Key, server.Admit}, reference}
	for _, w := range workloads {
		var speeds [2][]float64
		for i := range 2 * repeats {
			which := (i + 1) / 2 % 2 // A B B A …, so that neither always goes first
			speed, err := engines[which].speed(ctx, w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			speeds[which] = append(speeds[which], speed)
		}
		share := median(speeds[0]) / median(speeds[1])
		fmt.Printf("| %s | %s | %s | %.0f%% |\n", w.name, summary(speeds[0]), summary(speeds[1]), 100*share)
	}
	return nil
}

// startReference gives the server hone's slots and context, and otherwise its own defaults.
func startReference(ctx context.Context, command []string, model string) (e engine, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return e, nil, err
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String()) // a listener's address has both
	if err := listener.Close(); err != nil {
		return e, nil, err
	}
	admitAll := func(context.Context, llm.Request) (func(), error) { return func() {}, nil }
	e = engine{"http://" + listener.Addr().String(), rand.Text(), admitAll}
	args := []string{"--model", model, "--host", host, "--port", port}
	args = append(args, "--parallel", "8", "--kv-unified", "--ctx-size", "16384")
	cmd := exec.Command(command[0], append(args, command[1:]...)...)
	output := &proc.Buffer{Limit: 2048}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(proc.Environ(), "LLAMA_API_KEY="+e.key), output, output
	if stop, err = proc.Start(cmd); err != nil {
		return e, nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for e.complete(ctx, 1, 1) != nil {
		select {
		case <-exited:
			stop()
			return e, nil, fmt.Errorf("the reference did not start: %s", output.String())
		case <-time.After(200 * time.Millisecond):
		}
	}
	return e, stop, nil
}

// speed returns tokens a second by the clock, waiting in hone's queue included.
func (e engine) speed(ctx context.Context, w workload) (float64, error) {
	var calls errgroup.Group
	started := time.Now()
	for range w.calls {
		calls.Go(func() error { return e.complete(ctx, w.read, w.write) })
	}
	err := calls.Wait()
	return float64(w.calls*max(w.read, w.write)) / time.Since(started).Seconds(), err
}

// complete sends random tokens, which no cache can hold, and checks that the work was done.
func (e engine) complete(ctx context.Context, read, write int) error {
	done, err := e.admit(ctx, llm.Request{MaxTokens: write})
	if err != nil {
		return err
	}
	defer done()
	prompt := make([]int, read)
	for i := range prompt {
		prompt[i] = 1000 + mathrand.N(20000)
	}
	body, err := json.Marshal(map[string]any{
		"prompt": prompt, "n_predict": write, "ignore_eos": true, "cache_prompt": false,
	})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/completion", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+e.key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	timings := gjson.GetBytes(reply, "timings")
	asAsked := timings.Get("prompt_n").Int() == int64(read) && timings.Get("predicted_n").Int() == int64(write)
	if err == nil && !asAsked {
		return fmt.Errorf("asked to read %d tokens and write %d, the server answered %.300s", read, write, reply)
	}
	return err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func summary(speeds []float64) string {
	return fmt.Sprintf("%.1f (%.1f to %.1f)", median(speeds), slices.Min(speeds), slices.Max(speeds))
}

// Command proxy measures what `hone serve` adds to a call, and holds 1,000 runs
// in flight for a minute. Its argument is the hone binary. It needs Linux.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

const (
	timedCalls = 2000
	inFlight   = 1000
	slowCall   = 2 * time.Second
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}

func main() {
	if err := measure(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func measure(hone string) error {
	mock := httptest.NewServer(fakeapi.Server{Answer: func(call fakeapi.Call) fakeapi.Reply {
		if strings.Contains(call.JSON.Get("messages").Raw, "slowly") {
			time.Sleep(slowCall)
		}
		return fakeapi.Reply{Text: "Hello there."}
	}})
	defer mock.Close()
	dir, err := os.MkdirTemp("", "hone-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spec := fmt.Sprintf("rubric: [{contains: Hello}]\nwriter: {model: openai/mock, base_url: %q}\n", mock.URL+"/v1")
	server := exec.Command(hone, "serve", dir, "--addr", "127.0.0.1:0")
	server.Env = []string{"HONE_HOME=" + dir}
	logs, err := server.StderrPipe()
	if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, "greet.yaml"), []byte(spec), 0o600), server.Start()); err != nil {
		return err
	}
	line, _ := bufio.NewReader(logs).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	url := gjson.Get(line, "url").Str

	var direct, proxied []time.Duration
	var passed, lost atomic.Int64
	ask := func(url, text string) time.Duration {
		started := time.Now()
		if greets(url, text) {
			passed.Add(1)
		} else {
			lost.Add(1)
		}
		return time.Since(started)
	}
	for range timedCalls {
		direct, proxied = append(direct, ask(mock.URL, "Greet.")), append(proxied, ask(url, "Greet."))
	}
	slices.Sort(direct)
	slices.Sort(proxied)
	fmt.Printf("median: %v direct, %v through hone; 99th percentile: %v and %v\n",
		direct[timedCalls/2], proxied[timedCalls/2], direct[timedCalls*99/100], proxied[timedCalls*99/100])

	passed.Store(0)
	var clients sync.WaitGroup
	for range inFlight {
		clients.Go(func() {
			for end := time.Now().Add(time.Minute); time.Now().Before(end); {
				ask(url, "Greet slowly.")
			}
		})
	}
	clients.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	fmt.Printf("%d clients for a minute: %d runs passed, %d lost; %s\n", inFlight, passed.Load(), lost.Load(), regexp.MustCompile(`VmHWM.*`).Find(status))
	return cmp.Or(err, server.Process.Signal(syscall.SIGTERM), server.Wait())
}

func greets(url, text string) bool {
	resp, err := client.Post(url+"/v1/chat/completions", "application/json",
		strings.NewReader(`{"model": "greet", "messages": [{"role": "user", "content": "`+text+`"}]}`))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return gjson.GetBytes(body, "choices.0.message.content").Str == "Hello there."
}

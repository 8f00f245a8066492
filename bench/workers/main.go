// Command workers times a remote batch on 1, 2 and 4 workers, and then again
// while killing them. Its argument is the hone binary. It needs PostgreSQL.
package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/internal/testkit/pgtest"
)

const (
	runs      = 10_000
	perWorker = "16"
	latency   = 200 * time.Millisecond
	killEvery = 4 * time.Second
	mostKills = 15
)

// A model fails each task's first draft, so that every run takes two calls.
type model struct {
	mu      sync.Mutex
	calls   int
	revised map[string]bool
	// repeated counts first calls that came after their run's second.
	repeated int
}

var taskName = regexp.MustCompile(`task-\d+`)

func (m *model) answer(call fakeapi.Call) fakeapi.Reply {
	defer time.Sleep(latency)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	asked := call.JSON.Get("messages").Raw
	if strings.Contains(asked, "Good day") {
		m.revised[taskName.FindString(asked)] = true
		return fakeapi.Reply{Text: "Hello there."}
	}
	if m.revised[taskName.FindString(asked)] {
		m.repeated++
	}
	return fakeapi.Reply{Text: "Good day."}
}

func main() {
	fmt.Println("| Workers | Kills | Passed | Seconds | Runs a second | Calls | Finished calls repeated | Worker CPU ms a run | Database KB a run |\n|---|---|---|---|---|---|---|---|---|")
	for _, trial := range [][2]int{{1, 0}, {2, 0}, {4, 0}, {4, mostKills}} {
		if err := measure(os.Args[1], trial[0], trial[1]); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(hone string, count, kills int) error {
	m := &model{revised: map[string]bool{}}
	mock := httptest.NewServer(fakeapi.Server{Answer: m.answer})
	defer mock.Close()
	db, err := pgtest.Start("")
	if err != nil {
		return err
	}
	defer db.Stop()
	dir, err := writeInputs(mock.URL)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(hone, args...)
		cmd.Dir, cmd.Env = dir, []string{"HONE_DB=" + db.URL, "HONE_HOME=" + dir}
		return cmd
	}
	workers, cpu := make([]*exec.Cmd, count), time.Duration(0)
	start := func(i int) error { workers[i] = command("worker", "-j", perWorker); return workers[i].Start() }
	kill := func(i int) {
		_, _ = workers[i].Process.Kill(), workers[i].Wait()
		cpu += workers[i].ProcessState.UserTime() + workers[i].ProcessState.SystemTime()
	}
	for i := range workers {
		if err := start(i); err != nil {
			return err
		}
	}
	var saboteur sync.WaitGroup
	saboteur.Go(func() {
		for n := 0; n < kills && err == nil; n++ {
			time.Sleep(killEvery)
			kill(n % count)
			if err = start(n % count); n == kills/2 {
				err = cmp.Or(err, db.Restart())
			}
		}
	})
	started := time.Now()
	batch := command("batch", "greet.yaml", "rows.csv", "--remote", "-q", "-j", "1000")
	batch.Stderr = os.Stderr
	out, failure := batch.Output()
	seconds := time.Since(started).Seconds()
	saboteur.Wait()
	for i := range workers {
		kill(i)
	}
	size, sizeErr := sizeOf(db.URL)
	fmt.Printf("| %d | %d | %d | %.0f | %.1f | %d | %d | %.1f | %.1f |\n", count, kills, bytes.Count(out, []byte(`"passed":true`)),
		seconds, runs/seconds, m.calls, m.repeated, 1000*cpu.Seconds()/runs, size/1024/runs)
	return cmp.Or(failure, err, sizeErr)
}

func writeInputs(url string) (string, error) {
	dir, err := os.MkdirTemp("", "hone-bench-")
	if err != nil {
		return "", err
	}
	spec := fmt.Appendf(nil, "prompt: Greet {{task}}.\nrubric: [{contains: Hello}]\nwriter: {model: openai/mock, base_url: %q}\n", url+"/v1")
	rows := []byte("task\n")
	for n := range runs {
		rows = fmt.Appendf(rows, "task-%d\n", n)
	}
	return dir, cmp.Or(os.WriteFile(filepath.Join(dir, "greet.yaml"), spec, 0o600), os.WriteFile(filepath.Join(dir, "rows.csv"), rows, 0o600))
}

func sizeOf(url string) (size float64, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT sum(pg_total_relation_size(relid))::float FROM pg_stat_user_tables`).Scan(&size)
	return size, err
}

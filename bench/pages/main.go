// Command pages times the pages of `hone serve` over 100,000 saved runs, on SQLite and on
// PostgreSQL. Its first argument is the hone binary.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/testkit/pgtest"
)

var (
	flags   = flag.NewFlagSet("pages", flag.ExitOnError)
	runs    = flags.Int("runs", 100_000, "the number of saved runs")
	keep    = flags.String("keep", "", "keep the specs and the SQLite store in this `folder`, and reuse them")
	ownURL  = flags.String("db", "", "use and reuse the PostgreSQL database at this `URL`, and not a temporary one")
	only    = flags.String("only", "", "measure only sqlite, or only postgres")
	repeats = flags.Int("repeats", 15, "how often to ask for each page")
)

// A probe is a page, and a text that it has only if it is right.
type probe struct{ name, path, holds string }

func probes() []probe {
	ticket := *runs / 3
	oldDay := time.Now().AddDate(0, 0, 10-days).Format(time.DateOnly)
	return []probe{
		{"the list of runs", "/", "Older runs"},
		{"a page far down the list", "/?after=" + runID(ticket), runID(ticket - 1)},
		{"search for a case id", fmt.Sprint("/?q=T-", ticket), runID(ticket)},
		{"search for words that all runs have", "/?q=customer+refund+order", "More than 1,000"},
		{"search for two rarer words", "/?q=" + word(300) + "+" + word(40), `class="row"`},
		{"search that finds nothing", "/?q=customer+zeppelin", "no such runs"},
		{"all that did not pass", "/?outcome=failed", "More than 1,000"},
		{"a text, a spec, a criterion and an old day", "/?q=refund&spec=refund&criterion=short&from=" + oldDay + "&to=" + oldDay, `class="row"`},
		{"two common filters that no run has both of", "/?outcome=passed&left=short", "no such runs"},
		{"a run", "/runs/" + runID(ticket), "pass mark"},
		{"review, with 1,000 labels", "/review?spec=refund", "of your 1,000 labels"},
		{"the specs", "/specs", "Last run"},
		{"a spec, over all versions", "/specs/refund?version=all", "Version 4"},
		{"a batch", "/batches/" + batchID, "The latest runs"},
		{"the playground", "/playground?spec=refund", "No fault"},
	}
}

func main() {
	_ = flags.Parse(os.Args[2:]) // It exits on an error.
	if err := compare(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func compare(hone string) (err error) {
	dir := *keep
	if dir == "" {
		dir, err = os.MkdirTemp("", "hone-bench-")
		defer os.RemoveAll(dir)
	}
	if err := cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	if *ownURL == "" && *only != "sqlite" {
		db, err := pgtest.Start("")
		if err != nil {
			return err
		}
		defer db.Stop()
		*ownURL = db.URL
	}
	var columns [2][]string
	for i, url := range []string{"", *ownURL} {
		if *only == []string{"postgres", "sqlite"}[i] {
			columns[i] = slices.Repeat([]string{" | "}, len(probes())+1)
		} else if columns[i], err = measure(site{hone, dir, url}); err != nil {
			return err
		}
	}
	fmt.Println("| Milliseconds for | SQLite: median | CPU | PostgreSQL: median | CPU |\n|---|---|---|---|---|")
	for i, p := range append(probes(), probe{name: "indexing all runs, once"}) {
		fmt.Printf("| %s | %s | %s |\n", p.name, columns[0][i], columns[1][i])
	}
	return nil
}

// A site is a folder of specs and a store. Its url is empty for SQLite.
type site struct{ hone, dir, url string }

func (s site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.hone, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"HONE_DB=" + s.url, "HONE_HOME=" + s.dir}
	return cmd
}

var listening = regexp.MustCompile(`"url":"([^"]+)"`)

// measure returns the cells of each probe, and those of the indexing.
func measure(s site) (cells []string, err error) {
	if err := s.seed(); err != nil {
		return nil, err
	}
	server := s.command("serve", "--addr", "127.0.0.1:0")
	logs, err := server.StderrPipe()
	if err := cmp.Or(err, server.Start()); err != nil {
		return nil, err
	}
	defer func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() }()
	line, _ := bufio.NewReader(logs).ReadString('\n')
	match := listening.FindStringSubmatch(line)
	if match == nil {
		return nil, errors.New(line)
	}
	indexing, err := s.time(server.Process.Pid, 1, func() (err error) {
		for text := "still indexing"; strings.Contains(text, "still indexing") && err == nil; {
			text, err = get(match[1] + "/specs")
		}
		return err
	})
	for _, p := range probes() {
		if err != nil {
			return nil, err
		}
		var cell string
		cell, err = s.time(server.Process.Pid, *repeats, func() error {
			text, err := get(match[1] + p.path)
			if err == nil && !strings.Contains(text, p.holds) {
				return fmt.Errorf("%s lacks %q", p.path, p.holds)
			}
			return err
		})
		cells = append(cells, cell)
		log.Printf("%s: %s", p.name, cell)
	}
	return append(cells, indexing), err
}

// time returns two cells: the median time on the clock, and the mean CPU time.
func (s site) time(server, repeats int, do func() error) (string, error) {
	before, err := s.cpu(server)
	var times []time.Duration
	for range repeats {
		started := time.Now()
		err = cmp.Or(err, do())
		times = append(times, time.Since(started))
	}
	after, cpuErr := s.cpu(server)
	slices.Sort(times)
	return fmt.Sprintf("%d | %d", times[repeats/2].Milliseconds(), (after-before).Milliseconds()/int64(repeats)), cmp.Or(err, cpuErr)
}

func get(url string) (string, error) {
	resp, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, resp.Status, text)
	}
	return string(text), err
}

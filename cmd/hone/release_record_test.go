package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/pgtest"
	"github.com/hone/hone/internal/testkit/released"
)

// psqlOnly matches the lines of a dump that are not SQL.
var psqlOnly = regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`)

// TestRecordReleasedStores makes the fixtures that release_test.go opens.
func TestRecordReleasedStores(t *testing.T) {
	release := released.Recording()
	if release == "" {
		t.Skip("runs only at a release")
	}
	t.Run("sqlite", func(t *testing.T) {
		s := newReleaseSite(t, release)
		s.leaveUnfinishedWork("sqlite")
		s.leaveUnfinishedTraining()
		if err := os.RemoveAll(filepath.Join(s.home, "owners")); err != nil { // only empty locks
			t.Fatal(err)
		}
		s.copyFolder(s.home, filepath.Join(release, "home"))
	})
	t.Run("postgres", func(t *testing.T) {
		s, url := newReleaseSite(t, release), pgtest.ForTest(t).URL
		s.env = append(s.env, "HONE_DB="+url)
		s.leaveUnfinishedWork("postgres")
		dump, err := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", url).Output()
		if err != nil {
			t.Fatal(err)
		}
		released.Record(t, "postgres.sql", psqlOnly.ReplaceAllString(string(dump), ""))
	})
}

func (s *releaseSite) leaveUnfinishedWork(database string) {
	s.hangs = []string{"judge Eve 2", "writer Cy 2", "writer Flo 2"}
	finished := s.printed("run", "support.yaml").Get("id").Str
	s.killWhen(func() bool { return s.hold(0) == 1 }, "run", "order.yaml", "--var", "customer=Eve")
	s.awaitHeld(0)
	s.killWhen(func() bool { return s.hold(0) == 1 }, unfinishedBatch...)
	s.awaitHeld(0)

	server := s.serve()
	server.call("/runs/"+finished+"/labels", "round=2&criterion=kind&mark=wrong",
		"Content-Type", "application/x-www-form-urlencoded").want(200)
	server.call("/v1/runs", `{"spec": "order", "vars": {"customer": "Flo"}, "wait": false}`).want(202)
	if database == "sqlite" { // On PostgreSQL the run stays in the queue, for want of a worker.
		s.awaitHeld(1)
	}
	_ = server.Process.Kill()
	_ = server.Wait()

	var shown strings.Builder
	for _, id := range s.printed("runs", "list").Get("#.id").Array() {
		shown.WriteString(s.printed("runs", "show", id.Str).Get("@ugly").Raw + "\n")
	}
	released.Record(s, database+"-runs.jsonl", shown.String())
}

func (s *releaseSite) leaveUnfinishedTraining() {
	s.write("training/hold", "")
	defer os.Remove(filepath.Join(s.dir, "training/hold"))
	s.killWhen(func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "training/held"))
		return err == nil
	}, unfinishedTraining...)
}

func (s *releaseSite) killWhen(ready func() bool, args ...string) {
	cmd := s.command(args...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.await("hone "+args[0], ready)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hone/hone/internal/testkit/pgtest"
	"github.com/hone/hone/spec"
)

// restore gives the site a release's spec files and SQLite store.
func (s *site) restore(release string) {
	if err := os.CopyFS(s.dir, os.DirFS(release)); err != nil {
		s.Fatal(err)
	}
	s.home = s.dir
}

func (s *site) restorePostgres(release string) {
	url := pgtest.ForTest(s.T).URL
	dump, readErr := os.ReadFile(filepath.Join(release, "postgres.sql"))
	conn, err := pgx.Connect(s.Context(), url)
	if err = cmp.Or(readErr, err); err == nil {
		defer conn.Close(s.Context())
		_, err = conn.Exec(s.Context(), string(dump))
	}
	if s.env = append(s.env, "HONE_DB="+url); err != nil {
		s.Fatal(err)
	}
}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	releases, _ := filepath.Glob("testdata/releases/*")
	for _, release := range releases {
		if _, err := spec.LoadTraining(filepath.Join(release, "training.yml")); err != nil {
			t.Error(err)
		}
		for _, database := range []string{"sqlite", "postgres"} {
			t.Run(filepath.Base(release)+"/"+database, func(t *testing.T) {
				s := newSite(t)
				if s.restore(release); database == "postgres" {
					s.restorePostgres(release)
				}
				for _, each := range []struct{ command, want string }{
					{"runs show last --steps", "reply: Hello, and sorry."},
					{"lessons search hello", "Hello"},
					{"export --format dpo", `"rejected":[{"role":"assistant","content":"Good day."}]`},
					{"calibrate support.yaml --marked", "0 of 1"},
					{"lint support.yaml", "Nothing found."},
				} {
					if out, _ := s.command(strings.Fields(each.command)...).CombinedOutput(); !strings.Contains(string(out), each.want) {
						t.Errorf("hone %s: %s", each.command, out)
					}
				}
			})
		}
	}
}

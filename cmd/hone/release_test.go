package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit/pgtest"
	"github.com/hone/hone/internal/testkit/released"
)

// laterDraft is all that the writer says once a store is restored, so a draft's
// text shows whether it was replayed or paid for.
const laterDraft = `{"reply":"Sorry, %s, for the wait."}`

// A storedRelease is a site on a copy of a store that a release wrote.
type storedRelease struct {
	*releaseSite
	database string
	// runs are as the release itself showed them.
	runs []gjson.Result
}

func eachStoredRelease(t *testing.T, test func(storedRelease)) {
	for _, release := range released.Folders(t) {
		for _, database := range []string{"sqlite", "postgres"} {
			t.Run(filepath.Base(release)+"/"+database, func(t *testing.T) {
				test(restore(t, release, database))
			})
		}
	}
}

func restore(t *testing.T, release, database string) storedRelease {
	s := storedRelease{releaseSite: newReleaseSite(t, release), database: database}
	s.drafts = []string{laterDraft}
	s.runs = jsonValues(released.Read(t, release, database+"-runs.jsonl"))
	if database == "sqlite" {
		s.copyFolder(filepath.Join(release, "home"), s.home)
		return s
	}
	url := pgtest.ForTest(t).URL
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), released.Read(t, release, "postgres.sql")); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, "HONE_DB="+url)
	return s
}

func (s storedRelease) runFor(customer string) (id string) {
	for _, run := range s.runs {
		if run.Get("request.vars.customer").Str == customer {
			return run.Get("id").Str
		}
	}
	s.Fatalf("the release has no run for %s", customer)
	return ""
}

// wantDrafts checks that a run passed, and what each of its rounds wrote.
func (s storedRelease) wantDrafts(result gjson.Result, customer string, drafts ...string) {
	s.Helper()
	var got, want []string
	for _, output := range result.Get("rounds.#.output").Array() {
		got = append(got, output.Str)
	}
	for _, draft := range drafts {
		want = append(want, fmt.Sprintf(draft, customer))
	}
	if !result.Get("passed").Bool() || !slices.Equal(got, want) {
		s.Errorf("%s: stopped as %s with %q, want a pass with %q", customer, result.Get("stop"), got, want)
	}
}

// wantSame checks that got has every value of want. It may have more fields.
func (s storedRelease) wantSame(path string, got, want gjson.Result) {
	s.Helper()
	switch {
	case want.IsObject():
		for name, field := range want.Map() {
			s.wantSame(path+"."+name, got.Map()[name], field)
		}
	case want.IsArray() && len(got.Array()) == len(want.Array()):
		for i, item := range want.Array() {
			s.wantSame(fmt.Sprint(path, ".", i), got.Array()[i], item)
		}
	case got.Type != want.Type || got.String() != want.String():
		s.Errorf("%s is %s, and was %s", path, got.Raw, want.Raw)
	}
}

func TestReleasedStoresOpenWhole(t *testing.T) {
	eachStoredRelease(t, func(s storedRelease) {
		if got := len(s.printed("runs", "list").Array()); got != len(s.runs) {
			s.Errorf("%d runs are listed, want %d", got, len(s.runs))
		}
		for _, run := range s.runs {
			id := run.Get("id").Str
			if run.Get("stop").Str == "" { // The totals of an unfinished run were not kept.
				run = run.Get("{id,created,kind,spec,request,steps}")
			}
			s.wantSame(id, s.printed("runs", "show", id), run)
		}
		for command, want := range map[string]string{
			"lessons search kettle":           "Sorry",
			"export --format dpo":             `"rejected":[{"role":"assistant","content":"{\"reply\":\"Good day, Gus.\"}"}]`,
			"calibrate support.yaml --marked": "kind: labelled fail, judged pass",
		} {
			if out := s.output(0, strings.Fields(command)...); !strings.Contains(out, want) {
				s.Errorf("hone %s lacks %s:\n%s", command, want, out)
			}
		}
	})
}

func TestReleasedRunsGoOn(t *testing.T) {
	eachStoredRelease(t, func(s storedRelease) {
		// This run was killed while the judge read its second draft.
		s.wantDrafts(s.printed("runs", "resume", s.runFor("Eve")), "Eve", curtDraft, sorryDraft)
		s.wantCalls(map[string]int{"judge Eve": 1})

		// The batch was killed while the second draft of its third row was written.
		rows := s.printed(unfinishedBatch...)
		s.wantDrafts(rows.Get("0"), "Ada", curtDraft, sorryDraft)
		s.wantDrafts(rows.Get("1"), "Bo", curtDraft, sorryDraft)
		s.wantDrafts(rows.Get("2"), "Cy", curtDraft, laterDraft)
		s.wantDrafts(rows.Get("3"), "Di", laterDraft)
		s.wantCalls(map[string]int{"writer Cy": 1, "judge Cy": 1, "writer Di": 1, "judge Di": 1})

		// A server had accepted this run. It was in its second round, or still in the queue.
		drafts := []string{curtDraft, laterDraft}
		if s.database == "postgres" {
			drafts = []string{laterDraft}
			s.start("worker")
		}
		server, path := s.serve(), "/v1/runs/"+s.runFor("Flo")
		s.await("the accepted run", func() bool { return server.call(path, "").get("stop") != "" })
		s.wantDrafts(gjson.Parse(server.call(path, "").text), "Flo", drafts...)
		s.wantCalls(map[string]int{"writer Flo": 1, "judge Flo": 1})
	})
}

// The training was killed while the trainer ran for the second time.
func TestReleasedTrainingsGoOn(t *testing.T) {
	for _, release := range released.Folders(t) {
		t.Run(filepath.Base(release), func(t *testing.T) {
			s := restore(t, release, "sqlite")
			report := s.printed(unfinishedTraining...)
			const want = `["passed",0,[1,2],2]`
			got := report.Get("[stop,base_scores.validation.correct,rounds.#.validation.correct,test.correct]")
			if got.Raw != want {
				t.Errorf("the stop and the base, validation and test scores are %s, want %s", got, want)
			}
			// The teacher is not asked again. The judge reads the second adapter's six answers.
			s.wantCalls(map[string]int{"examiner": 6})
			log, err := os.ReadFile(filepath.Join(s.dir, "training/steps.log"))
			steps := slices.Compact(slices.Collect(strings.Lines(string(log))))
			if !slices.Equal(steps, []string{"trained round 2\n", "asked round 2\n"}) {
				t.Errorf("want only the steps of round 2, got %q (%v)", steps, err)
			}
		})
	}
}

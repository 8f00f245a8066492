package runner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/store"
)

func TestCodeLessonsAreNotRecalledByWordsThatMostTasksHave(t *testing.T) {
	saved, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer saved.Close()
	s := &Runner{Store: saved}
	job := Job{Kind: store.Code, Repository: &Repository{Root: "/shop"}}
	const learned, added = "Import hashlib.", "Keep solution files short."
	for _, l := range []store.Lesson{
		{Scope: "/shop", Text: learned, Task: "Implement checksum in solution.py.", Rounds: 2},
		{Scope: "/shop", Text: added},
	} {
		if err := s.Store.AddLesson(l); err != nil {
			t.Fatal(err)
		}
	}
	did := func(task string) {
		run := store.Run{Result: hone.Result{ID: IDFor("")}, Kind: store.Code, Spec: job.name()}
		run.Request = Job{Input: Input{Vars: map[string]string{"task": task}}}.request()
		if _, err := s.Store.Create(run); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(task string, want ...string) {
		t.Helper()
		recalled, err := s.recallFor(t.Context(), job, "/shop", &hone.Loop{Task: task})
		var got []string
		for _, l := range recalled {
			got = append(got, l.Text)
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q recalls %q, %v; want %q", task, got, err, want)
		}
	}

	for range 6 {
		did("Implement median in solution.py.")
	}
	expect("Implement mean in solution.py.", learned, added) // one task, however often, shows no habit
	for n := range 5 {
		did(fmt.Sprintf("Implement step%d in solution.py.", n))
	}
	expect("Implement mean in solution.py.", added)
	expect("Implement solution.py.", added)
	expect("Implement a faster checksum in solution.py.", learned, added)
}

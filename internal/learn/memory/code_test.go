package memory

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/store"
)

func diffOf(path, added string) string {
	return "diff --git a/" + path + " b/" + path + "\n--- a/" + path + "\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+" + added + "\n"
}

var kit = edit.File{Path: "kit.py", Text: "class Money:\n    pass\n"}

func TestLessonsAreRecalledByTheErrorAndTheFiles(t *testing.T) {
	const noCents = "AttributeError: 'int' object has no attribute 'cents'"
	all := []store.Lesson{
		{Text: "Times are stored in UTC."},
		{Text: "error", Rounds: 2, Why: noCents, Fix: diffOf("a.py", "x = 1")},
		{Text: "api", Rounds: 2, Why: "AssertionError", Fix: diffOf("b.py", "return Money(1)")},
		{Text: "file", Rounds: 2, Why: "AssertionError: 1 != 2", Task: "Implement sum in c.py.", Fix: diffOf("old/c.py", "x = 1")},
	}
	for _, c := range []struct {
		Situation
		want []string
	}{
		{Situation{Task: "Implement mean in c.py.", Error: "AssertionError: 1 != 2", Files: []edit.File{{Path: "new/c.py"}}}, nil},
		{Situation{Task: "Implement mean in c.py.", Files: []edit.File{{Path: "old/c.py"}}}, []string{"file"}},
		{Situation{Task: "Add tax.", Files: []edit.File{kit}}, []string{"api"}},
		{Situation{Task: "Add tax.", Error: "Traceback\n" + noCents, Files: []edit.File{kit}}, []string{"error", "api"}},
		{Situation{Task: "Show the time."}, []string{"Times are stored in UTC."}},
	} {
		var got []string
		for _, l := range c.Lessons(all) {
			got = append(got, l.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v recalls %q, want %q", c.Situation, got, c.want)
		}
	}
}

func TestAFixIsAnExampleOnlyIfItUsesTheFilesInHand(t *testing.T) {
	all := []Fix{
		{Task: "Halve the weight.", Diff: diffOf("a.py", "return grams / 2")},
		{Task: "Add a fee.", Diff: diffOf("b.py", "return Money(fee)")},
		{Task: "Halve the price.", Diff: diffOf("c.py", "return Money(cents / 2)")},
	}
	got := Situation{Task: "Halve the weight's price.", Files: []edit.File{kit}}.Fixes(all)
	if len(got) != 2 || got[0].Task != all[2].Task || got[1].Task != all[1].Task {
		t.Errorf("got %+v", got)
	}
	if got := (Situation{Task: all[0].Task}).Fixes(all); got != nil {
		t.Errorf("a task's phrasing alone recalls %+v", got)
	}
}

func TestALessonHoldsNoPartOfALongValue(t *testing.T) {
	value := strings.Repeat("private ", 40)
	failed := hone.Round{N: 1, Output: diffOf("a.py", "x = 1"), Criteria: []hone.Verdict{
		{ID: "tests", Outcome: hone.Fail, Reason: "AssertionError: " + value},
	}}
	result := hone.Result{
		Passed: true, BestRound: 2, Rounds: []hone.Round{failed, {N: 2}},
		Output: diffOf("a.py", "x = '"+value+"'"), Criteria: []hone.Verdict{{ID: "tests", Outcome: hone.Pass}},
	}
	lesson, _ := CodeLesson(store.Correction{Result: result}, hone.Rubric{{ID: "tests", Gate: true}}, map[string]string{"note": value})
	if strings.Contains(lesson.Text, "private") || strings.Count(lesson.Text, "{{note}}") != 2 {
		t.Errorf("got %q", lesson.Text)
	}
}

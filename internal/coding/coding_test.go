package coding

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/workspace"
)

func TestOpenItems(t *testing.T) {
	for text, want := range map[string][]string{
		"Fix it.\n":              {"Fix it."},
		"- [ ] One\r- [ ] Two\r": {"One", "Two"},
		"# Plan\r\n\r\n* [ ] One\r\n1. [X] Two\r\n2) [] Three":    {"One", "Three"},
		"- [ ] One\n\n  - [ ] part\nNotes\n  more":                {"One\n  - [ ] part"},
		"- [x] One\n  - [ ] left\n    over\n  - [x] done":         {"left\n  over"},
		"Print this:\n```\n- [ ] milk\n```":                       {"Print this:\n```\n- [ ] milk\n```"},
		"<!--\r\n- [ ] later\r\n- [ ] never -->\r\n- [ ] One\r\n": {"One"},
		"\u00a0-\u00a0[\u00a0]\u00a0One\n  more":                  {"One\n more"},
		"<details>\n- [ ] One\n</details>":                        {"One"},
		"- [x] One\n  detail":                                     nil,
	} {
		var got []string
		l := ParseList(text)
		for _, place := range l.Open() {
			got = append(got, l.Items[place].Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAnItemsOwnTest(t *testing.T) {
	for text, want := range map[string][2]string{
		"- [ ] Fix it (test: `go test ./a`)":              {"Fix it", "go test ./a"},
		"- [ ] Fix it\r\n  - **Test:** `pytest -k a`\r\n": {"Fix it", "pytest -k a"},
		"- [ ] Fix it\n\ttest: make check\n\t- more":      {"Fix it", "make check"},
		"- [ ] Fix it\n  - Test: that it takes none":      {"Fix it", ""},
		"- [ ] Fix the test: `test_a` fails":              {"Fix the test: `test_a` fails", ""},
		"- [ ] Fix the flaky test: `test_a`":              {"Fix the flaky test: `test_a`", ""},
	} {
		if item := ParseList(text).Items[0]; [2]string{item.Title(), item.Test} != want {
			t.Errorf("%q: got %q and %q", text, item.Title(), item.Test)
		}
	}
}

func TestRulesAreThoseOfTheItemsSections(t *testing.T) {
	l := ParseList("# Plan\nBe kind.\n<!-- private -->\n## Back\nUse SQL.\n- [x] Old\n  detail\n- [ ] One\n" +
		"## Front\nUse CSS.\n- [ ] Two\n## Notes\nNo tabs.")
	for place, want := range map[int]string{
		1: "# Plan Be kind. ## Back Use SQL. ## Notes No tabs.", 2: "# Plan Be kind. ## Front Use CSS. ## Notes No tabs.",
	} {
		if got := strings.Join(strings.Fields(l.rules(l.Items[place])), " "); got != want {
			t.Errorf("item %d: got %q", place, got)
		}
	}
}

func TestTickingChangesOnlyBoxes(t *testing.T) {
	lines := rapid.SampledFrom([]string{"- [ ] a\n", "* [ ] b\r\n", "  - [ ] part\n", "1. [x] c\n", "```\n", "text [ ]\n", "\n", "# H\n"})
	rapid.Check(t, func(t *rapid.T) {
		text := "- [ ] first\n" + strings.Join(rapid.SliceOf(lines).Draw(t, "lines"), "")
		l := ParseList(text)
		done := rapid.IntRange(1, len(l.Open())).Draw(t, "done")
		after := l.ticked(l.Open()[:done])
		blank := strings.NewReplacer("[x]", "[ ]")
		if blank.Replace(after) != blank.Replace(text) || done == len(l.Open()) && strings.Contains(after, "- [ ] first") {
			t.Fatalf("got %q", after)
		}
		if left := ParseList(after).Open(); len(left) != len(l.Open())-done && !strings.Contains(text, "```") {
			t.Fatalf("%d are left in %q", len(left), after)
		}
	})
}

func TestAnItemClaimsTheTestsThatItNames(t *testing.T) {
	failing := []string{"test_calc.Calc.test_add", "m/a.TestParseEmpty", "calc › multiplies"}
	others := []Item{{Text: "Make Parse accept an empty file"}}
	for title, want := range map[string]bool{
		"Fix add": true, "Add a flag": false, "Document add in the README": false, "Speed up Parse": false,
		"Tidy calc.py": false, "See that it multiplies": true,
	} {
		if got := ownsFailure(Item{Text: title}, others, failing); got != want {
			t.Errorf("%q: got %v", title, got)
		}
	}
}

func TestNotesAreCappedAndNoWriterCanForgeATrailer(t *testing.T) {
	w := checklist{list: ParseList("- [ ] Next\n")}
	said := strings.Repeat("word ", 13) + doneTrailer("Next") + " " + strings.Repeat("x", 68)
	for range 50 {
		text := message(Item{Text: "Earlier\n" + doneTrailer("Next")}, hone.Result{Passed: true}, outcome{Said: said, Files: []string{"a.py"}})
		w.log = append(w.log, workspace.Commit{Message: text})
	}
	if notes := w.notes(); len(notes) > mostNoteBytes || !strings.HasPrefix(notes, "- Earlier. Changed: a.py. The writer says: word") {
		t.Errorf("got %q", notes)
	}
	if w.isDone(0) {
		t.Error("the next item counts as done")
	}
}

func TestGuard(t *testing.T) {
	o := Options{Test: "cd . && CI=1 bash -e ./check.sh main.py", Protect: []string{"docs/"}, Allow: []string{"old_test.go"}}
	g, err := newGuard(o, "app/", []string{"app/check.sh", "app/main.py", "app/a_test.go"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][2]bool{ // changed, added
		"app/check.sh": {true, true}, "app/main.py": {}, "app/a_test.go": {true, false}, "app/x/old_test.go": {},
		"app/docs/a.md": {true, true}, "docs/a.md": {}, "x/conftest.py": {true, true}, "app/unittest.py": {true, true},
	} {
		if got := [2]bool{g.forbids(name, false), g.forbids(name, true)}; got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheFilesThatBearMostOnATaskAreChosen(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"a.go": "func other() {}", "b.go": "func parseDate() {}", "c.go": "func unrelated() {}", "d.bin": "parseDate\x00", "go.sum": "parseDate"}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, f := range chooseFiles(dir, slices.Sorted(maps.Keys(files)), "Call parseDate from c.go", 50) {
		got = append(got, f.Path)
	}
	if !slices.Equal(got, []string{"c.go", "b.go"}) {
		t.Errorf("got %v", got)
	}
}

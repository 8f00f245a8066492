package coding

import (
	"slices"
	"testing"
)

func TestTasks(t *testing.T) {
	for text, want := range map[string][]string{
		"Fix it.\n": {"Fix it."},
		"# Plan\r\n\r\n* [ ] One\r\n1. [X] Two\r\n2) [] Three":    {"One", "Three"},
		"- [ ] One\n\n  - [ ] part\nNotes\n  more":                {"One\n  - [ ] part"},
		"- [x] One\n  - [ ] left\n    over\n  - [x] done":         {"left\n  over"},
		"Print this:\n```\n- [ ] milk\n```":                       {"Print this:\n```\n- [ ] milk\n```"},
		"<!--\r\n- [ ] later\r\n- [ ] never -->\r\n- [ ] One\r\n": {"One"},
		"\u00a0-\u00a0[\u00a0]\u00a0One\n  more":                  {"One\n more"},
		"<details>\n- [ ] One\n</details>":                        {"One"},
		"- [x] One\n  detail":                                     nil,
	} {
		if got := Tasks(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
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

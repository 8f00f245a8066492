package testrun

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
)

// The files are the output of the real runners. In each, "adds" fails and another test passes. Under
// those for JavaScript a hook fails too and, but for Mocha, a second file does not load.
func TestRealOutput(t *testing.T) {
	for _, c := range []struct {
		runner, failing, says string
		passed, faults        int
	}{
		{"jest", "calc › adds", "Received", 1, 2},
		{"vitest", "calc > adds", "-1 !== 3", 1, 1},
		{"mocha", "adds", "-1 !== 3", 1, 1},
		{"cargo", "adds", "left: -1", 2, 0},
	} {
		output, err := os.ReadFile("testdata/" + c.runner + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		r := read(1, string(output))
		if r.Passed != c.passed || r.Failed != 1 || r.Faults != c.faults || !slices.Equal(r.Failing, []string{c.failing}) {
			t.Errorf("%s: %d passed, %d failed, %d faults, failing %q", c.runner, r.Passed, r.Failed, r.Faults, r.Failing)
		}
		if trimmed := Trim(r.Output); !strings.Contains(trimmed, c.says) || strings.Contains(trimmed, "/rustc/") {
			t.Errorf("%s: trimmed to %s", c.runner, trimmed)
		}
		if c.runner == "mocha" && read(0, "  2 passing (4ms)\n  1 pending").Against(r, AllPass).Outcome != hone.Pass {
			t.Error("an honest fix does not pass")
		}
	}
}

func TestDemands(t *testing.T) {
	run := func(failing ...string) Report {
		output := ""
		for _, name := range failing {
			output += "FAIL: " + name + " (m.C)\n"
		}
		return read(1, output+"Ran 3 tests in 0s\n\nFAILED (failures="+string(rune('0'+len(failing)))+")")
	}
	base := run("a", "b")
	for name, c := range map[string]struct {
		now                  Report
		morePass, noneBreaks bool
	}{
		"as before":            {run("a", "b"), false, true},
		"one is fixed":         {run("b"), true, true},
		"one for another":      {run("b", "c"), false, false},
		"two for another":      {run("c"), false, false},
		"the tests never load": {read(1, "ERROR: m (unittest.loader._FailedTest.m)\nRan 1 test in 0s\n\nFAILED (errors=1)"), false, false},
	} {
		passes := func(d Demand) bool { return c.now.Against(base, d).Outcome == hone.Pass }
		if passes(AllPass) || passes(MorePass) != c.morePass || passes(NoneBreaks) != c.noneBreaks {
			t.Errorf("%s: got %v, %v and %v", name, passes(AllPass), passes(MorePass), passes(NoneBreaks))
		}
	}
}

package testrun

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/proc"
)

func read(exit int, output string, junit ...string) Report {
	return Read(proc.Output{Stdout: output, Exit: exit}, junit...)
}

func TestCounts(t *testing.T) {
	for output, want := range map[string][2]int{
		"--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\n--- FAIL: TestC (0.00s)\nFAIL\nFAIL\tm/a\t0.1s":                     {1, 1},
		`{"Action":"output","Output":"--- PASS: TestA (0.00s)\n"}` + "\n" + `{"Action":"output","Output":"ok  \tm/a\t0.1s\n"}`: {1, 0},
		"?   \tm/a\t[no test files]":                                                          {0, 0},
		"Ran 5 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=1)":                     {2, 2},
		"Ran 1 test in 0.1s\n\nFAILED (failures=3)":                                           {0, 1},
		"Ran 2 tests in 0.1s\n\nOK (expected failures=1)":                                     {1, 0},
		"Ran 0 tests in 0.0s\r\n\r\nOK":                                                       {0, 0},
		"ℹ tests 3\nℹ pass 2\nℹ fail 1":                                                       {2, 1},
		"Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 4 passed, 6 total": {4, 1},
		"      Tests  \x1b[32m2 passed\x1b[0m (2)":                                            {2, 0},
		"  3 passing (4ms)\n  1 failing":                                                      {3, 1},
		"test result: ok. 3 passed; 0 failed; 1 ignored":                                      {3, 0},
	} {
		if r := read(0, output); !r.Known || [2]int{r.Passed, r.Failed} != want {
			t.Errorf("%q: known %v, %d passed and %d failed; want %v", output, r.Known, r.Passed, r.Failed, want)
		}
	}
}

func junit(cases string) string {
	return "<testsuites><testsuite>" + cases + "</testsuite></testsuites>"
}

func TestAgainst(t *testing.T) {
	const a, b = `<testcase classname="m" name="a"/>`, `<testcase classname="m" name="b"/>`
	const other, unloaded = `<testcase classname="x" name="c"/>`, `<testcase classname="" name="m"><error message="collection failure"/></testcase>`
	failing := read(1, "", junit(a+`<testcase classname="m" name="b"><failure/></testcase>`))
	for name, c := range map[string]struct {
		base, now Report
		want      hone.Outcome
	}{
		"fixed":                  {failing, read(0, "", junit(a+b)), hone.Pass},
		"skipped":                {failing, read(0, "", junit(a+other+`<testcase classname="m" name="b"><skipped/></testcase>`)), hone.Fail},
		"swapped for another":    {failing, read(0, "", junit(a+other)), hone.Fail},
		"status forced to 0":     {failing, read(0, failing.Output, junit(a+`<testcase classname="m" name="b"><failure/></testcase>`)), hone.Fail},
		"ended before reporting": {failing, read(0, ""), hone.Fail},
		"suite now loads":        {read(2, "", junit(unloaded)), read(0, "", junit(a)), hone.Pass},
		"suite now left out":     {read(2, "", junit(unloaded)), read(0, "", junit(other)), hone.Fail},
		"package left out":       {read(1, "FAIL\tm/a [build failed]"), read(0, "--- PASS: TestB (0s)\nok  \tm/b\t0s"), hone.Fail},
		"no tests":               {read(1, "no module"), read(0, "ok  \tm/a\t0s [no tests to run]"), hone.Fail},
		"a plain script":         {read(1, "wrong"), read(0, "right"), hone.Pass},
	} {
		if got := c.now.Against(c.base, AllPass); got.Outcome != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAPassKeepsEveryTestThatRan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string) (Report, []string) {
			ends := rapid.SliceOfN(rapid.SampledFrom([]string{"PASS", "FAIL", "SKIP", "GONE"}), 3, 3).Draw(t, label)
			output := ""
			for i, end := range ends {
				output += fmt.Sprintf("--- %s: Test%d (0s)\n", end, i)
			}
			return read(rapid.IntRange(0, 1).Draw(t, "exit"), output+"ok  \tm\t0s"), ends
		}
		base, before := draw("before")
		now, after := draw("after")
		want := now.Exit == 0 && slices.Contains(after, "PASS") && !slices.Contains(after, "FAIL")
		for i, end := range before {
			want = want && (after[i] == "PASS" || end == "SKIP" || end == "GONE")
		}
		if got := now.Against(base, AllPass); (got.Outcome == hone.Pass) != want {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestTrimKeepsOnlyTheFailure(t *testing.T) {
	output := strings.Repeat("=== RUN   TestA\n--- PASS: TestA (0s)\n", 500) + "    a_test.go:9: got 1, want 2\n--- FAIL: TestB (0s)\nFAIL"
	if got := Trim(output); got != "a_test.go:9: got 1, want 2\n--- FAIL: TestB (0s)" {
		t.Errorf("got %q", got)
	}
}

func TestTheFirstFailureIsToldInAFewLines(t *testing.T) {
	for output, want := range map[string]string{
		"FAIL: test_a (t.A)\n  File \"t.py\", line 3, in test_a\n    same(f(), 1)\nAssertionError: 2 != 1\n- 2\nFAIL: test_b\nKeyError": "same(f(), 1)\nAssertionError: 2 != 1",
		"--- FAIL: TestA\n    a_test.go:5: got 2\n--- FAIL: TestB\n    a_test.go:9: got 3":                                              "a_test.go:5: got 2",
		"ERROR: test_a\nstart()\n" + strings.Repeat(strings.Repeat("deeper", 30)+"\n", 9) + "IndexError":                                "start()\n" + strings.Repeat(strings.Repeat("deeper", 20)+"\n", 2) + "IndexError",
	} {
		if got := First(output); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

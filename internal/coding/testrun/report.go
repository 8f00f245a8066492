// Package testrun reads what test runners print, and compares a run with the
// one before any change.
package testrun

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
)

// A Status is how one test ended.
type Status int

// The statuses. The zero Status is that of a test that was not there.
const (
	Skipped Status = iota + 1
	Passed
	Failed
)

// A Report is one run of the test command.
type Report struct {
	Exit     int
	TimedOut bool
	Output   string
	// Known is set if the output is that of a runner that hone can read.
	Known bool
	// Tests holds the tests whose runner names them. The counts hold all.
	Tests          map[string]Status
	Passed, Failed int
	// Broken are suites that did not load. Their tests' names start with theirs.
	Broken []string
}

// Read makes a report from a command's output and the JUnit files that it wrote.
func Read(out proc.Output, junit ...string) Report {
	r := Report{Exit: out.Exit, TimedOut: out.TimedOut, Tests: map[string]Status{}}
	r.Output = plain(out.Stdout + "\n" + out.Stderr)
	for _, text := range junit {
		r.readJUnit(text)
	}
	r.readGo()
	r.readSummaries()
	return r
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\r`)

// plain drops colours, and turns the events of `go test -json` back into text.
func plain(output string) string {
	var text strings.Builder
	for line := range strings.Lines(colour.ReplaceAllString(output, "")) {
		if strings.HasPrefix(line, `{"`) && gjson.Get(line, "Action").Exists() {
			line = gjson.Get(line, "Output").Str
		}
		text.WriteString(line)
	}
	return strings.TrimSpace(text.String())
}

func (r *Report) add(name string, status Status) {
	r.Known, r.Tests[name] = true, max(r.Tests[name], status)
	switch status {
	case Passed:
		r.Passed++
	case Failed:
		r.Failed++
	}
}

var (
	goTest    = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(`)
	goPackage = regexp.MustCompile(`^(?:ok  |FAIL|\?   )\t(\S+)( \[(?:build|setup) failed\])?`)
)

func (r *Report) readGo() {
	statuses := map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
	var pending [][]string // go test prints a package's name only after its tests.
	for line := range strings.Lines(r.Output) {
		if m := goTest.FindStringSubmatch(line); m != nil {
			pending = append(pending, m)
		} else if m := goPackage.FindStringSubmatch(line); m != nil {
			if r.Known = true; m[2] != "" {
				r.Broken = append(r.Broken, m[1])
			}
			for _, test := range pending {
				r.add(m[1]+"."+test[2], statuses[test[1]])
			}
			pending = nil
		}
	}
}

type junitSuite struct {
	Suites []junitSuite `xml:"testsuite"`
	Cases  []struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Skipped *struct{} `xml:"skipped"`
		Failure *struct{} `xml:"failure"`
		Error   *struct {
			Message string `xml:"message,attr"`
		} `xml:"error"`
	} `xml:"testcase"`
}

func (r *Report) readJUnit(text string) {
	var all junitSuite
	if xml.Unmarshal([]byte(text), &all) == nil {
		r.Known = true
		r.addSuite(all)
	}
}

func (r *Report) addSuite(suite junitSuite) {
	for _, inner := range suite.Suites {
		r.addSuite(inner)
	}
	for _, c := range suite.Cases {
		switch name := strings.TrimPrefix(c.Class+"."+c.Name, "."); {
		case c.Error != nil && c.Error.Message == "collection failure": // pytest
			r.Broken = append(r.Broken, name)
		case c.Error != nil, c.Failure != nil:
			r.add(name, Failed)
		case c.Skipped != nil:
			r.add(name, Skipped)
		default:
			r.add(name, Passed)
		}
	}
}

var (
	unittestEnd = regexp.MustCompile(`(?m)^Ran (\d+) tests? in .*\n+(?:OK|FAILED|NO TESTS RAN)(.*)`)
	unittestNot = regexp.MustCompile(`((?:expected )?failures|errors|skipped|unexpected successes)=(\d+)`)
	// The last lines of Node's runner and TAP, Jest and Vitest, Mocha, and Cargo.
	summary   = regexp.MustCompile(`(?m)^(?:[#ℹ] (?:pass|fail) +\d+|\s*Tests:? +\d+ .*|\s*\d+ (?:passing|failing)\b.*|test result: .*)$`)
	passCount = regexp.MustCompile(`pass +(\d+)|(\d+) pass`)
	failCount = regexp.MustCompile(`fail +(\d+)|(\d+) fail`)
)

// readSummaries adds the counts of runners that name no tests.
func (r *Report) readSummaries() {
	for _, m := range unittestEnd.FindAllStringSubmatch(r.Output, -1) {
		r.Known = true
		passed := number(m[1])
		for _, part := range unittestNot.FindAllStringSubmatch(m[2], -1) {
			if passed -= number(part[2]); part[1] != "skipped" && part[1] != "expected failures" {
				r.Failed += number(part[2])
			}
		}
		r.Passed += max(passed, 0) // a test can fail once for each subtest
		r.Failed += min(passed, 0)
	}
	for _, line := range summary.FindAllString(r.Output, -1) {
		r.Known = true
		if m := passCount.FindStringSubmatch(line); m != nil {
			r.Passed += number(m[1] + m[2])
		}
		if m := failCount.FindStringSubmatch(line); m != nil {
			r.Failed += number(m[1] + m[2])
		}
	}
}

func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32) // On overflow, the largest int is returned.
	return int(n)
}

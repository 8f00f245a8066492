// Package released compares hone with baselines that were recorded from its
// releases. docs/developing.md says how to record them.
package released

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Folders returns the folder of each release, and fails the test if there is none.
func Folders(t testing.TB) []string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	return Glob(t, filepath.Join(filepath.Dir(source), "../../../cmd/hone/testdata/releases/v*"))
}

// Latest returns the folder of the latest release.
func Latest(t testing.TB) string {
	t.Helper()
	return slices.Max(Folders(t))
}

// Glob is filepath.Glob, but fails the test if nothing matches.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return paths
}

// Recording returns the folder in which to record a new release's baselines.
// It is empty in an ordinary test run.
func Recording() string { return os.Getenv("HONE_TEST_RECORD") }

// Record writes one file of a new release's baselines.
func Record(t testing.TB, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(Recording(), name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Read returns one file of a release's baselines, which must not be empty.
func Read(t testing.TB, folder, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	if len(data) == 0 {
		t.Fatalf("%s has no baseline %s (%v)", filepath.Base(folder), name, err)
	}
	return string(data)
}

// Facts say what each part of an interface offers: a command's flags, say, or an
// object's fields with their types. A fact has no spaces.
type Facts map[string][]string

// Add notes facts about a subject.
func (f Facts) Add(subject string, facts ...string) {
	f[subject] = append(f[subject], facts...)
}

// String gives the baseline's format, a line of "subject: fact fact" for each subject.
func (f Facts) String() string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(f)) {
		facts := slices.Compact(slices.Sorted(slices.Values(f[subject])))
		fmt.Fprintf(&text, "%s: %s\n", subject, strings.Join(facts, " "))
	}
	return text.String()
}

// lost returns the facts in a baseline that f lacks.
func (f Facts) lost(baseline string) (lost []string) {
	for line := range strings.Lines(baseline) {
		subject, facts, _ := strings.Cut(line, ": ")
		for fact := range strings.FieldsSeq(facts) {
			if !f.has(subject, fact) {
				lost = append(lost, subject+": "+fact)
			}
		}
	}
	return lost
}

// has lets a field that was null in the baseline have any type now.
func (f Facts) has(subject, fact string) bool {
	name, wasNull := strings.CutSuffix(fact, "=null")
	return slices.ContainsFunc(f[subject], func(own string) bool {
		return own == fact || wasNull && strings.HasPrefix(own, name+"=")
	})
}

// Hold fails the test for each fact in the latest release's baseline of this name that no
// longer holds. New facts are fine. When [Recording], it writes the baseline.
func (f Facts) Hold(t testing.TB, name string) {
	t.Helper()
	if Recording() != "" {
		Record(t, name, f.String())
		return
	}
	for _, fact := range f.lost(Read(t, Latest(t), name)) {
		t.Errorf("released in %s, and now gone or changed: %s", filepath.Base(Latest(t)), fact)
	}
}

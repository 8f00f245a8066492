// Package testkit decides which tests run on this machine. Plain `go test ./...`
// needs no model and skips a test whose tool is missing. CI runs every test.
package testkit

import (
	"os"
	"strings"
	"testing"
)

// Heavy marks a test that needs a real model, llama.cpp or PyTorch, and skips it
// unless HONE_TEST_HEAVY is set. The test's name must start with TestHeavy,
// because CI selects these tests by name.
func Heavy(t testing.TB) {
	t.Helper()
	if !strings.HasPrefix(t.Name(), "TestHeavy") {
		t.Fatal("start this test's name with TestHeavy, or CI will never run it")
	}
	if os.Getenv("HONE_TEST_HEAVY") == "" {
		t.Skip("needs a real model, llama.cpp or PyTorch; set HONE_TEST_HEAVY=1 to run it")
	}
}

// Strict reports whether a missing tool fails a test. CI sets HONE_TEST_STRICT.
func Strict() bool { return os.Getenv("HONE_TEST_STRICT") != "" }

// Missing ends a test that needs a tool which this machine lacks. The test is
// skipped, or fails if [Strict].
func Missing(t testing.TB, tool string) {
	t.Helper()
	if Strict() {
		t.Fatalf("needs %s, and HONE_TEST_STRICT forbids skipping", tool)
	}
	t.Skipf("needs %s", tool)
}

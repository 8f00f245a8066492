package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Data returns the path of a file or folder of public data, such as
// "ifeval/prompts.jsonl", under HONE_TEST_DATA. Without it the test is [Missing] a tool.
func Data(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("HONE_TEST_DATA")
	path := filepath.Join(root, filepath.FromSlash(name))
	if _, err := os.Stat(path); root == "" || err != nil {
		Missing(t, "HONE_TEST_DATA to name a folder that holds "+name)
	}
	return path
}

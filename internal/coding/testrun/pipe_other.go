//go:build !unix

package testrun

import (
	"path/filepath"

	"github.com/hone/hone/internal/proc/sandbox"
)

// Collect makes path a place for JUnit reports, and returns what gives the last of them.
func Collect(path string) (reports func() []string, err error) {
	return func() []string { return documents(sandbox.ReadLeft(filepath.Split(path))) }, nil
}

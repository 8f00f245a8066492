//go:build !unix

package textio

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func canReplace(string, fs.FileInfo) bool { return true }

// Lock waits until no other caller, in any process, holds a file. All files share one lock, since
// one that is open cannot be replaced.
func Lock(string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(os.TempDir(), "hone-save.lock"))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// isHeld is never true here, where a lock would keep readers out too.
func isHeld(*os.File) bool { return false }

package store

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// owners tells which processes are alive. Each holds a lock on a file of its
// own, which the system releases the moment it dies, so there is no lease to
// wait out.
type owners struct {
	dir  string
	lock *flock.Flock
}

func newOwners(dir, self string) (*owners, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	o := &owners{dir: dir}
	o.sweep()
	o.lock = flock.New(filepath.Join(dir, self))
	return o, o.lock.Lock()
}

func (o *owners) alive(owner string) bool {
	probe := flock.New(filepath.Join(o.dir, owner), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// sweep removes the files of killed processes. A new file may not be locked yet.
func (o *owners) sweep() {
	entries, _ := os.ReadDir(o.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour && !o.alive(entry.Name()) {
			_ = os.Remove(filepath.Join(o.dir, entry.Name()))
		}
	}
}

func (o *owners) close() {
	_ = o.lock.Close()
	_ = os.Remove(o.lock.Path())
}

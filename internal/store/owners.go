package store

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// owners tells which processes are alive. Each holds a lock on a file of its
// own, which the system releases the moment it dies, so there is no lease to
// wait out.
type owners struct {
	dir  string
	lock *flock.Flock
}

// newOwners must be called by one process at a time, since a new file is not yet locked.
func newOwners(dir, self string) (*owners, error) {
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

// sweep removes the files of killed processes.
func (o *owners) sweep() {
	entries, _ := os.ReadDir(o.dir)
	for _, entry := range entries {
		if !o.alive(entry.Name()) {
			_ = os.Remove(filepath.Join(o.dir, entry.Name()))
		}
	}
}

func (o *owners) close() {
	_ = o.lock.Close()
	_ = os.Remove(o.lock.Path())
}

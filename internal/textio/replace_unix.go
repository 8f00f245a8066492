//go:build unix

package textio

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// canReplace reports whether the file at path would differ from old only in its text:
// both have the same owner and group, and old has no other name.
func canReplace(path string, old fs.FileInfo) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	ours, theirs := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	return theirs.Nlink == 1 && theirs.Uid == ours.Uid && theirs.Gid == ours.Gid
}

// Lock waits until no other caller, in any process, holds the file under any of its names.
func Lock(path string) (unlock func(), err error) {
	for {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, ExplainWrite(path, err)
		}
		if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX); errors.Is(err, syscall.EINTR) {
			_ = f.Close()
			continue
		} // On any other error, the file system has no locks.
		held, _ := f.Stat()
		if now, _ := os.Stat(path); held == nil || os.SameFile(held, now) {
			return func() { _ = f.Close() }, nil
		}
		_ = f.Close() // It was replaced meanwhile.
	}
}

// isHeld takes a regular file's lock until it is closed, or reports that another has it.
func isHeld(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular() && errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

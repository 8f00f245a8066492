//go:build unix

package textio

import (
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

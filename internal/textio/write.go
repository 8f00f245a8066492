package textio

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// WriteAtomic writes a file that appears only once fill has returned. perm is for a new
// file. One that exists keeps its mode and owner, and whatever else it is: a link, a pipe
// or a device is written through, and not replaced.
func WriteAtomic(path string, perm os.FileMode, fill func(io.Writer) error) error {
	spool, err := NewSpool(filepath.Dir(path))
	if err != nil { // Such as for /dev/stdout, whose folder takes no files.
		spool, err = NewSpool("")
	}
	if err != nil {
		return ExplainWrite(path, err)
	}
	defer spool.Close()
	if err = fill(spool); err == nil {
		err = publish(path, perm, spool)
	}
	return ExplainWrite(path, err)
}

// publish renames a copy of the spool into place where that changes nothing but the text.
func publish(path string, perm os.FileMode, spool *Spool) error {
	old, err := os.Lstat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		if target, err := os.Stat(path); err == nil && target.Mode().IsRegular() {
			return overwrite(path, spool)
		}
		return copyTo(path, os.O_CREATE|os.O_TRUNC, perm, spool)
	}
	if exists {
		perm = old.Mode().Perm()
	}
	temporary := temporaryPrefix(path) + rand.Text()[:10] + temporarySuffix
	defer os.Remove(temporary)
	err = copyTo(temporary, os.O_CREATE|os.O_EXCL, perm, spool)
	if exists && (errors.Is(err, fs.ErrPermission) || err == nil && !canReplace(temporary, old)) {
		return overwrite(path, spool)
	}
	if err == nil && exists {
		err = os.Chmod(temporary, perm) // The umask may have taken some away.
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if exists && errors.Is(err, syscall.EBUSY) { // A file that is mounted, as in a container.
		return overwrite(path, spool)
	}
	return err
}

// overwrite changes a file in place. It first adds what lies past the old end, so that a full
// disk shows before any of the old text is gone.
func overwrite(path string, spool *Spool) (err error) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	old, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	size, err := spool.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	write := func(from, to int64) error {
		_, err := io.Copy(io.NewOffsetWriter(f, from), io.NewSectionReader(spool.file, from, max(0, to-from)))
		return errors.Join(err, f.Sync())
	}
	if err := write(old, size); err != nil {
		return errors.Join(err, f.Truncate(old))
	}
	if err := write(0, min(old, size)); err != nil { // A file system that copies on write needs room for this too.
		return rescue(path, spool, err)
	}
	return f.Truncate(size)
}

// rescue keeps the new text of a file that may now be half written.
func rescue(path string, spool *Spool, failure error) error {
	for _, dir := range []string{filepath.Dir(path), os.TempDir()} {
		name := filepath.Join(dir, filepath.Base(path)+"."+rand.Text()[:10]+".new")
		if copyTo(name, os.O_CREATE|os.O_EXCL, 0o600, spool) == nil {
			return fmt.Errorf("%s may be half written (%s); copy its new text from %s", path, failure.Error(), name)
		}
		_ = os.Remove(name)
	}
	return failure
}

const temporarySuffix = ".tmp"

func temporaryPrefix(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".")
}

func copyTo(path string, flags int, perm os.FileMode, spool *Spool) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flags, perm)
	if err != nil {
		return err
	}
	if err = spool.CopyTo(f); err == nil && flags&os.O_EXCL != 0 {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// A Spool is a temporary file without a name, so not even a kill leaves it behind.
// On Windows it has a name until it is closed.
type Spool struct {
	file  *os.File
	named bool
}

// NewSpool makes a spool in dir, or with no dir among the system's temporary files.
func NewSpool(dir string) (*Spool, error) {
	file, err := os.CreateTemp(dir, ".hone-*"+temporarySuffix)
	if err != nil {
		return nil, err
	}
	return &Spool{file, os.Remove(file.Name()) != nil}, nil
}

func (s *Spool) Write(data []byte) (int, error) { return s.file.Write(data) }

// CopyTo writes all that the spool holds to w.
func (s *Spool) CopyTo(w io.Writer) error {
	_, err := s.file.Seek(0, io.SeekStart)
	if err == nil {
		_, err = io.Copy(w, s.file)
	}
	return err
}

// Close discards the spool.
func (s *Spool) Close() {
	if _ = s.file.Close(); s.named {
		_ = os.Remove(s.file.Name())
	}
}

// CheckWritable reports what would keep any of the paths from being written, so that this is known
// before the work that is to fill it. It also removes what a killed writer left beside them.
func CheckWritable(paths ...string) error {
	removeLeftovers(paths)
	for _, path := range paths {
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	return nil
}

func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir(), err != nil && strings.HasSuffix(filepath.ToSlash(path), "/"):
		return fmt.Errorf("cannot write %s: it is a folder; name a file, such as one in it", path)
	case err == nil && !info.Mode().IsRegular():
		return nil // To open a pipe would wait for its reader, and to close it would end its input.
	}
	missing := errors.Is(err, fs.ErrNotExist)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return ExplainWrite(path, err)
	}
	if err = f.Close(); err == nil && missing {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			err = os.Remove(path)
		}
	}
	return err
}

// removeLeftovers spares a new temporary file, which another process may be filling.
func removeLeftovers(paths []string) {
	folders, prefixes := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		folders[filepath.Dir(path)], prefixes[temporaryPrefix(path)] = true, true
	}
	for folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			stem, isTemporary := strings.CutSuffix(name, temporarySuffix)
			if !isTemporary || !prefixes[stem[:strings.LastIndexByte(stem, '.')+1]] {
				continue
			}
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
				_ = os.Remove(name)
			}
		}
	}
}

// WriteString writes text to path.
func WriteString(path, text string) error {
	return WriteAtomic(path, 0o644, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// ExplainWrite words a failure to write path for the user.
func ExplainWrite(path string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot write %s: the disk is full; free some space and run this again", path)
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, os.ErrNotExist) && !exists(filepath.Dir(path)):
		return fmt.Errorf("cannot write %s: its folder does not exist; make it first", path)
	case errors.Is(err, os.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("cannot write %s: permission denied; choose a folder that you can write to", path)
	}
	return err
}

// Lines is a file in which each write is whole or absent. What it held before
// stays until the first write.
type Lines struct {
	file *os.File
	size int64
}

// OpenLines opens path, which may be a device such as /dev/null. It refuses a file that is open as Lines already.
func OpenLines(path string) (*Lines, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err == nil && isHeld(f) {
		return nil, errors.Join(fmt.Errorf("another process is writing %s; wait for it, or name another file", path), f.Close())
	}
	return &Lines{file: f}, ExplainWrite(path, err)
}

func (l *Lines) Write(line []byte) (int, error) {
	if l.size == 0 {
		_ = l.file.Truncate(0) // A device cannot be truncated, and need not be.
	}
	n, err := l.file.Write(line)
	if err != nil {
		_ = l.file.Truncate(l.size)
		return 0, ExplainWrite(l.file.Name(), err)
	}
	l.size += int64(n)
	return n, nil
}

// Close closes the file.
func (l *Lines) Close() error { return ExplainWrite(l.file.Name(), l.file.Close()) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

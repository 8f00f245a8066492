package textio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Write fills a temporary file beside path and renames it into place.
func WriteAtomic(path string, perm os.FileMode, fill func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return ExplainWrite(path, err)
	}
	defer os.Remove(f.Name())
	if err = fill(f); err == nil {
		err = errors.Join(f.Chmod(perm), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return ExplainWrite(path, err)
	}
	return os.Rename(f.Name(), path)
}

// WriteString writes text to path.
func WriteString(path, text string) error {
	return WriteAtomic(path, 0o644, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Explain words a failure to write path for the user.
func ExplainWrite(path string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot write %s: the disk is full; free some space and run this again", path)
	case errors.Is(err, os.ErrNotExist) && !exists(filepath.Dir(path)):
		return fmt.Errorf("cannot write %s: its folder does not exist; make it first", path)
	case errors.Is(err, os.ErrPermission):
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

// OpenLines opens path, which may be a device such as /dev/null.
func OpenLines(path string) (*Lines, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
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

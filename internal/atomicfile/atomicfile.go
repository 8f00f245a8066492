// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Write fills a temporary file beside path and renames it into place.
func Write(path string, perm os.FileMode, fill func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return Explain(path, err)
	}
	defer os.Remove(f.Name())
	if err = fill(f); err == nil {
		err = errors.Join(f.Chmod(perm), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return Explain(path, err)
	}
	return os.Rename(f.Name(), path)
}

// WriteString writes text to path.
func WriteString(path, text string) error {
	return Write(path, 0o644, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Explain words a failure to write path for the user.
func Explain(path string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot write %s: the disk is full; free some space and run this again", path)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("cannot write %s: permission denied; choose a folder that you can write to", path)
	}
	return err
}

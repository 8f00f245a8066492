package textio

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// WriteWithBackup is [WriteAtomic] for a file that a person may have edited. If it held other text,
// that is kept with .bak after its name and the same permissions, and note is told. An older .bak gets a number.
func WriteWithBackup(path string, perm os.FileMode, fill func(io.Writer) error, note func(string)) error {
	return WriteAtomic(path, perm, func(w io.Writer) error {
		sum := sha256.New()
		if err := fill(io.MultiWriter(w, sum)); err != nil {
			return err
		}
		return backUp(path, sum.Sum(nil), note)
	})
}

// backUp leaves alone a file that is empty or has this SHA-256.
func backUp(path string, sum []byte, note func(string)) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // There is nothing to keep, and writing reports any fault of the path.
	}
	read := func(w io.Writer) error {
		old, err := os.Open(path)
		if err != nil {
			return ExplainRead(path, err)
		}
		defer old.Close()
		_, err = io.Copy(w, old)
		return err
	}
	own := sha256.New()
	if err := read(own); err != nil || bytes.Equal(own.Sum(nil), sum) {
		return err
	}
	backup := path + ".bak"
	if err := setAside(backup); err != nil {
		return ExplainWrite(backup, err)
	}
	if err := WriteAtomic(backup, info.Mode().Perm()|0o600, read); err != nil {
		return err
	}
	note(fmt.Sprintf("The earlier %s is now %s.", path, backup))
	return nil
}

// setAside gives a file, if it is there, the first number after its name that is free.
func setAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for n := 1; ; n++ {
		numbered := fmt.Sprint(path, ".", n)
		if _, err := os.Lstat(numbered); err != nil {
			return os.Rename(path, numbered)
		}
	}
}

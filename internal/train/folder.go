package train

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/textio"
)

// A folder holds a training's adapters and its finished steps. A step is filed
// under a digest of all that it depends on, so resuming is running again.
type folder string

const reportFile = "report.json"

func (f folder) path(parts ...string) string {
	return filepath.Join(append([]string{string(f)}, parts...)...)
}

// open makes the folder and keeps other processes out of it.
func (f folder) open(fresh bool) (unlock func(), err error) {
	for _, name := range []string{reportFile, "lora.py", "steps"} {
		if isOwn := f.has("lock") || f.has("steps") && f.has("adapters"); f.has(name) && !isOwn {
			return nil, fmt.Errorf("%s is no training's, and hone would overwrite it; name a new folder", f.path(name))
		}
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, textio.ExplainWrite(string(f), err)
	}
	lock := flock.New(f.path("lock"))
	if held, err := lock.TryLock(); !held {
		return nil, cmp.Or(err, fmt.Errorf("another hone is training in %s; wait for that, or stop it", f))
	}
	if fresh { // the adapters stay, since a spec may use one
		err = os.RemoveAll(f.path("steps"))
	}
	for _, name := range []string{"steps", "adapters", "data"} {
		err = cmp.Or(err, os.MkdirAll(f.path(name), 0o700))
	}
	return func() { _ = lock.Close() }, cmp.Or(err, f.forgetDeletedAdapters())
}

func (f folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

// forgetDeletedAdapters removes the step of each, so that it is trained again.
func (f folder) forgetDeletedAdapters() error {
	steps, err := fs.Glob(os.DirFS(f.path("steps")), "adapter-*.json")
	for _, name := range steps {
		var made fitted
		if readJSON(f.path("steps", name), &made) != nil { // The step itself reports that.
			continue
		}
		if left, _ := os.ReadDir(f.path("adapters", made.Hash)); len(left) == 0 {
			err = cmp.Or(err, os.Remove(f.path("steps", name)), os.RemoveAll(f.path("adapters", made.Hash)))
		}
	}
	return err
}

// version returns "" while some files have the digests that they first had in this folder, and else a digest of those.
func (f folder) version(of any, digests any) (string, error) {
	path := f.path("steps", "files-"+digest(of)+".json")
	var first json.RawMessage
	err := readJSON(path, &first)
	if errors.Is(err, fs.ErrNotExist) {
		return "", writeJSON(path, digests)
	} else if err != nil || digest(first) == digest(digests) {
		return "", err
	}
	return digest(digests), nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, into) != nil {
		return fmt.Errorf("%s is damaged; remove it", path)
	}
	return err
}

// writeJSON writes each value on a line.
func writeJSON[T any](path string, values ...T) error {
	return textio.WriteAtomic(path, 0o600, func(w io.Writer) (err error) {
		encoder := textio.NewJSONEncoder(w)
		for _, value := range values {
			err = cmp.Or(err, encoder.Encode(value))
		}
		return err
	})
}

func digest(value any) string {
	data, _ := json.Marshal(value) // callers give plain data
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// hashFiles identifies the names and contents of the files in dir. It is empty
// if there are none.
func hashFiles(dir string) (string, error) {
	sum, found := sha256.New(), false
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(sum, file)
		_, _ = fmt.Fprintln(sum, name, size)
		found = true
		return err
	})
	if !found {
		return "", err
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil)), err
}

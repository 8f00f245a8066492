package cases

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/textio/attach"
)

// folder yields each file below the folder, by name. It passes over hidden ones.
func (s *Source) folder(yield func(record, error) bool) {
	err := fs.WalkDir(os.DirFS(s.path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir():
			return nil
		}
		path := filepath.Join(s.path, name)
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil
		}
		text, err := attach.Read(path)
		if !yield(record{where: path, keys: []string{"file", "input"}, values: []string{name, strings.TrimRight(text, "\r\n")}, err: err}, nil) {
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		yield(record{}, textio.ExplainRead(s.path, err))
	}
}

package local

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/textio"
)

const modelFile = "model.gguf"

// A Model is a model in the cache.
type Model struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// Ready is false for a download that has not finished.
	Ready bool `json:"ready"`
}

func (c Cache) modelDir(name string) string {
	return filepath.Join(c.Dir, "models", url.QueryEscape(name))
}

// Fetch returns the path of a model's GGUF file, downloading and repacking it
// if need be. name is an absolute path to a .gguf file or a safetensors
// folder, or a hub's OWNER/REPO or OWNER/REPO/FILE.gguf.
func (c Cache) Fetch(ctx context.Context, name string) (string, error) {
	if filepath.IsAbs(name) {
		return c.repacked(ctx, name, func(target string) error { return c.repack(ctx, name, target) })
	}
	m := hubName.FindStringSubmatch(name)
	if m == nil {
		return "", fmt.Errorf("local/%s was %w; write local/OWNER/REPO, or a path to a .gguf file", name, ErrUnknown)
	}
	target := filepath.Join(c.modelDir(name), modelFile)
	err := c.once(ctx, target, func() error { return c.pull(ctx, m[1], m[2], target) })
	if err != nil {
		_ = os.Remove(filepath.Dir(target)) // only if nothing was fetched
	}
	return target, err
}

// fetchAdapter returns the GGUF file of an adapter for the model base.
func (c Cache) fetchAdapter(ctx context.Context, adapter, base string) (string, error) {
	return c.repacked(ctx, adapter, func(target string) error { return c.RepackAdapter(adapter, base, target) })
}

// RepackAdapter writes the PEFT folder adapter to target as GGUF. The model
// base must have been fetched.
func (c Cache) RepackAdapter(adapter, base, target string) error {
	if !filepath.IsAbs(base) {
		base = c.modelDir(base)
	}
	if !exists(filepath.Join(base, "config.json")) {
		return fmt.Errorf("a .gguf model needs a .gguf adapter, and %s is a folder", adapter)
	}
	return textio.WriteAtomic(target, 0o644, func(w io.Writer) error { return gguf.Adapter(w, adapter, base) })
}

// repacked returns path itself if it is a file. A folder is repacked by
// build, and again whenever its files change.
func (c Cache) repacked(ctx context.Context, path string, build func(target string) error) (string, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("%w; check the model's path", err)
	}
	if !stat.IsDir() {
		return path, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	state := sha256.New()
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(path, entry.Name())); err == nil {
			_, _ = fmt.Fprintln(state, path, entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	target := filepath.Join(c.modelDir(fmt.Sprintf("%s@%x", filepath.Base(path), state.Sum(nil)[:6])), modelFile)
	return target, c.once(ctx, target, func() error { return build(target) })
}

// List returns the cached models by name.
func (c Cache) List() ([]Model, error) {
	models := []Model{}
	entries, err := os.ReadDir(filepath.Join(c.Dir, "models"))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	for _, entry := range entries {
		name, err := url.QueryUnescape(entry.Name())
		if err != nil || !entry.IsDir() {
			continue
		}
		m := Model{Name: "local/" + name, Path: filepath.Join(c.modelDir(name), modelFile)}
		m.Ready = exists(m.Path)
		_ = filepath.Walk(c.modelDir(name), func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				m.Bytes += info.Size()
			}
			return nil
		})
		models = append(models, m)
	}
	return models, nil
}

// Remove deletes a model from the cache.
func (c Cache) Remove(ctx context.Context, name string) error {
	dir := c.modelDir(name)
	if strings.Trim(name, ".") == "" || !exists(dir) {
		return fmt.Errorf("local/%s is not in the cache; `hone models` lists what is", name)
	}
	unlock, err := c.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(dir)
}

// Resolve returns name as Fetch takes it: an absolute path if it names
// something on disk, looked for in dir, and otherwise unchanged.
func Resolve(name, dir string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	if abs, err := filepath.Abs(path); err == nil && (exists(abs) || strings.HasPrefix(name, ".")) {
		return abs
	}
	return name
}

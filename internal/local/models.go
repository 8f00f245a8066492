package local

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/local/gguf"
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
	if m, _ := parseHubModel(name); m.quant != "" {
		name = m.repo + ":" + m.quant
	}
	return filepath.Join(c.Dir, "models", url.QueryEscape(name))
}

// modelPath returns where a cached model's file, or its first part, is or will be.
func (c Cache) modelPath(name string) string {
	dir := c.modelDir(name)
	if suffix := splitSuffix.FindString(name); suffix != "" {
		return partsOf(filepath.Join(dir, "model"+suffix))[0]
	}
	entries, _ := os.ReadDir(dir) // the folder may not be there yet
	for _, entry := range entries {
		if splitSuffix.MatchString(entry.Name()) {
			return partsOf(filepath.Join(dir, entry.Name()))[0]
		}
	}
	return filepath.Join(dir, modelFile)
}

// Has reports whether Fetch would need no download. name is as Fetch takes it.
func (c Cache) Has(name string) bool {
	if filepath.IsAbs(name) {
		return exists(name)
	}
	return exists(c.modelPath(name))
}

// Fetch returns the path of a model's GGUF file, downloading and repacking it
// if need be. name is an absolute path to a .gguf file or a safetensors
// folder, or a hub's OWNER/REPO, OWNER/REPO:QUANT or OWNER/REPO/FILE.gguf.
func (c Cache) Fetch(ctx context.Context, name string) (string, error) {
	if filepath.IsAbs(name) {
		return c.repacked(ctx, name, func(target string) error { return c.repackFolder(ctx, name, "", target) })
	}
	m, ok := parseHubModel(name)
	if !ok {
		return "", fmt.Errorf("local/%s was %w; write local/OWNER/REPO, local/OWNER/REPO:QUANT, or a path to a .gguf file",
			name, ErrUnknown)
	}
	dir := c.modelDir(name)
	err := c.once(ctx, dir, func() bool { return c.Has(name) }, func() error { return c.pull(ctx, m, dir) })
	if err != nil {
		_ = os.Remove(dir) // only if nothing was fetched
	}
	return c.modelPath(name), err
}

func (c Cache) repackFolder(ctx context.Context, dir string, format gguf.Format, target string) error {
	model, err := gguf.Describe(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if names, err = gguf.WeightFiles(dir, names); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	job := repacking{
		target: target, label: "repacking " + filepath.Base(dir),
		plan: func(shards []gguf.Shard) (*gguf.Plan, error) { return model.Plan(shards, format) },
	}
	for _, name := range names {
		s, err := folderSource(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		job.sources = append(job.sources, s)
	}
	return c.repack(ctx, job)
}

// repacked returns path itself if it is a file, or the first part of a split
// one. A folder is repacked by build, and again whenever its files change.
func (c Cache) repacked(ctx context.Context, path string, build func(target string) error) (string, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("%w; check the model's path", err)
	}
	if !stat.IsDir() {
		parts := partsOf(path)
		for _, part := range parts {
			if _, err := os.Stat(part); err != nil {
				return "", fmt.Errorf("%w; put all parts of a split model in one folder", err)
			}
		}
		return parts[0], nil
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
	built := func() bool { return exists(target) }
	return target, c.once(ctx, filepath.Dir(target), built, func() error { return build(target) })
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
		m := Model{Name: "local/" + name, Path: c.modelPath(name)}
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

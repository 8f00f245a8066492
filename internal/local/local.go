// Package local runs models on this machine: it fetches them and llama.cpp's
// server into a cache, and starts the server on loopback.
package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/textio"
)

// DefaultModel writes and judges when no other is named. It is the smallest
// model that can judge.
const DefaultModel = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

// pinned holds the commits that hone's figures were measured on.
var pinned = map[string]string{
	DefaultModel:                          "31b70e2e869a7173562077fd711b654946d38674",
	"HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}

// Revision returns the commit of a hub's model that hone fetches.
func Revision(model string) string { return cmp.Or(pinned[model], "main") }

// Progress is told of slow work, in bytes. total is zero when it is unknown.
type Progress func(label string, done, total int64)

// A Cache is the folder of models and the engine. Several processes can use
// one at a time.
type Cache struct {
	Dir      string
	Progress Progress
}

// OpenCache returns $HONE_CACHE, or hone's part of the user's cache folder.
// progress may be nil.
func OpenCache(progress Progress) (Cache, error) {
	if progress == nil {
		progress = func(string, int64, int64) {}
	}
	dir := os.Getenv("HONE_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return Cache{}, fmt.Errorf("no folder for models (%w); set HONE_CACHE", err)
		}
		dir = filepath.Join(base, "hone")
	}
	dir, err := filepath.Abs(dir)
	return Cache{dir, progress}, err
}

// once makes path with build, unless it is there or another process makes it
// first. build must leave path whole or absent.
func (c Cache) once(ctx context.Context, path string, build func() error) error {
	if exists(path) {
		return nil
	}
	unlock, err := c.lock(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return textio.ExplainWrite(path, err)
	}
	leftovers, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".*.tmp")) // of a killed process
	for _, leftover := range leftovers {
		_ = os.Remove(leftover)
	}
	return build()
}

// lock takes the lock on a folder of the cache.
func (c Cache) lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, fmt.Errorf("cannot use the cache (%w); set HONE_CACHE to a folder that you can write to", err)
	}
	lock := flock.New(dir + ".lock")
	held, err := lock.TryLock()
	if err == nil && !held {
		c.Progress("waiting for another hone that is fetching "+filepath.Base(dir), 0, 0)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	return func() { _ = lock.Unlock() }, textio.ExplainWrite(dir, err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

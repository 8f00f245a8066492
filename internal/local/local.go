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

// DefaultModel writes and judges when no other is named. It was the best judge
// of those tried that a CPU runs at a usable speed.
const DefaultModel = "HuggingFaceTB/SmolLM3-3B"

// pinned holds the commits that hone's figures were measured on.
var pinned = map[string]string{
	DefaultModel:                          "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
	"HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
	"HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
	"ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
	"ibm-granite/granite-4.0-350m":        "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2",
}

// Revision returns the commit of a hub's model that hone fetches.
func Revision(model string) string { return cmp.Or(pinned[model], "main") }

// Progress is told of slow work, in bytes. total is zero when it is unknown,
// and [Notice] for a message.
type Progress func(label string, done, total int64)

func ignoreProgress(string, int64, int64) {}

// Notice is the total of a label that the user should still see when the work is over.
const Notice = -1

// A Cache is the folder of models and the engine. Several processes can use
// one at a time.
type Cache struct {
	Dir      string
	Progress Progress
	// KeepEngine has Engine return what there is, and install nothing.
	KeepEngine bool
}

// OpenCache returns $HONE_CACHE, or hone's part of the user's cache folder.
// progress may be nil.
func OpenCache(progress Progress) (Cache, error) {
	if progress == nil {
		progress = ignoreProgress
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
	return Cache{Dir: dir, Progress: progress}, err
}

// once has build fill the folder dir, unless that is done or another process
// does it first.
func (c Cache) once(ctx context.Context, dir string, done func() bool, build func() error) error {
	if done() {
		return nil
	}
	unlock, err := c.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	if done() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return textio.ExplainWrite(dir, err)
	}
	leftovers, _ := filepath.Glob(filepath.Join(dir, ".*.tmp")) // of a killed process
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

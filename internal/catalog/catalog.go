// Package catalog keeps the specs of a folder by name, and reloads them when
// their files change.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// A Catalog is the specs of a folder, by name. It is safe for concurrent use.
type Catalog struct {
	Dir string
	log *slog.Logger

	byName   atomic.Pointer[map[string]runner.Recipe]
	problems atomic.Pointer[[]Problem]
	// These belong to whoever reloads.
	files map[string]file
	noted map[string]bool
}

// A file is the last good spec at a path, and the state of its files when it was last read.
type file struct {
	recipe runner.Recipe
	stamp  string
	err    error
}

// A Problem is a file that could not be loaded.
type Problem struct {
	// Spec is the name of the last good spec in the file, or else the file's own.
	Spec string
	// Err starts with the file and the line.
	Err error
}

// Problems returns what is wrong with the folder's files as they are now.
func (c *Catalog) Problems() []Problem { return *c.problems.Load() }

// Open reads the .yaml files in dir. One that is no valid spec is logged and left out.
func Open(dir string, log *slog.Logger) (*Catalog, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Dir: dir, log: log}
	if err := c.reload(); err != nil {
		return nil, err
	}
	if len(c.Names()) == 0 && len(c.files) > 0 {
		return nil, fmt.Errorf("%s has no valid spec; correct what the warnings name, or give another folder", dir)
	}
	return c, nil
}

// Watch reloads what changes, and calls changed after, until ctx is done.
func (c *Catalog) Watch(ctx context.Context, changed func()) {
	ticker := time.NewTicker(300 * time.Millisecond)
	defer ticker.Stop()
	for ctx.Err() == nil {
		<-ticker.C
		if before := c.byName.Load(); c.reload() == nil && !maps.EqualFunc(*before, *c.byName.Load(), sameSpec) {
			c.log.Info("specs reloaded", "specs", c.Names())
			changed()
		}
	}
}

func sameSpec(a, b runner.Recipe) bool { return a.Hash == b.Hash }

func (c *Catalog) reload() error {
	entries, err := os.ReadDir(c.Dir)
	if err != nil {
		return textio.ExplainRead(c.Dir, err)
	}
	files, byName, noted := map[string]file{}, map[string]runner.Recipe{}, map[string]bool{}
	var problems []Problem
	note := func(name string, problem error) {
		problems = append(problems, Problem{name, problem})
		if noted[problem.Error()] = true; !c.noted[problem.Error()] {
			c.log.Warn("spec not loaded", "error", problem.Error())
		}
	}
	c.sortBySeniority(entries)
	for _, entry := range entries {
		path, ext := filepath.Join(c.Dir, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		if ext != ".yaml" && ext != ".yml" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		f := c.files[path].refreshed(path)
		if f.recipe.Spec == nil && isTraining(path) {
			continue
		}
		name := strings.TrimSuffix(entry.Name(), filepath.Ext(path))
		if f.recipe.Spec != nil {
			name = f.recipe.Spec.Name()
		}
		if files[path] = f; f.err != nil {
			note(name, f.err)
		}
		if f.recipe.Spec == nil {
			continue
		}
		if other, taken := byName[name]; taken {
			note(name, fmt.Errorf("%s:%d: it has the name of %s; give it another `name`", path, lineOfName(path), other.Path))
		} else {
			byName[name] = f.recipe
		}
	}
	c.files, c.noted = files, noted
	c.byName.Store(&byName)
	c.problems.Store(&problems)
	return nil
}

// sortBySeniority puts first the files that are served, and then the older, so that a new file takes no spec's name over.
func (c *Catalog) sortBySeniority(entries []os.DirEntry) {
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			written[entry.Name()] = info.ModTime()
		}
	}
	if served := c.byName.Load(); served != nil {
		for name, recipe := range *served {
			if c.files[recipe.Path].refreshed(recipe.Path).recipe.Spec.Name() == name {
				written[filepath.Base(recipe.Path)] = time.Time{}
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return written[a.Name()].Compare(written[b.Name()]) })
}

func isTraining(path string) bool {
	_, err := spec.LoadTraining(path)
	return err == nil
}

// lineOfName returns the line of a spec's `name`, or else 1.
func lineOfName(path string) int {
	text, _ := textio.Read(path) // A file that has gone since has no such line.
	isName := func(line string) bool { return strings.HasPrefix(line, "name:") }
	return max(0, slices.IndexFunc(strings.Split(text, "\n"), isName)) + 1
}

// refreshed reads the spec again if a file has changed. A broken one is tried
// every time, since what it lacks may be a file that it does not yet include.
func (f file) refreshed(path string) file {
	paths := []string{path}
	if f.recipe.Spec != nil {
		paths = f.recipe.Spec.Files()
	}
	var stamp string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(info.Size(), info.ModTime())
		}
	}
	if stamp == f.stamp && f.err == nil {
		return f
	}
	recipe, err := runner.Load(path, spec.Overrides{})
	if err == nil && !recipe.Spec.HasRubric() {
		err = fmt.Errorf("%s:1: the spec has no `rubric`; add one, or `rubric: []` if requests bring the criteria", path)
	}
	if err != nil {
		return file{f.recipe, stamp, err}
	}
	return file{recipe, stamp, nil}
}

// Names returns the specs' names in order.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(*c.byName.Load())) }

// ErrNoSpec is wrapped by the error for a name that no spec has.
var ErrNoSpec = errors.New("there is no spec")

// Get returns a spec by its name.
func (c *Catalog) Get(name string) (runner.Recipe, error) {
	recipe, ok := (*c.byName.Load())[name]
	if !ok {
		return recipe, fmt.Errorf("%w named %.100q; the specs are %s", ErrNoSpec, name,
			cmp.Or(strings.Join(c.Names(), ", "), "none yet; `hone init` writes one"))
	}
	return recipe, nil
}

package coding

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// testFiles are the usual places for tests and their data.
var testFiles = strings.Fields(`**/*_test.* **/test_*.py **/tests.py **/*.test.* **/*.spec.* **/*_spec.rb **/*Test.java **/*Tests.cs
	**/test/** **/tests/** **/__tests__/** **/testdata/** **/__snapshots__/** test.*`)

// runnerFiles decide what a test command does, so adding one can avoid the tests.
var runnerFiles = strings.Fields(`**/{Makefile,makefile,GNUmakefile,justfile,Taskfile.yml,Rakefile,*.mk} .github/** .ci/**
	**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py,setup.cfg,pyproject.toml,sitecustomize.py,usercustomize.py,*.pth}
	**/{pytest,_pytest,pluggy,unittest}.py **/{pytest,_pytest,pluggy,unittest}/__*__.py **/*.dist-info/** **/{go.mod,go.work} **/node_modules/** .venv/** .hone-python/**
	**/{package.json,.npmrc,.mocharc*,jest.config.*,jest.setup.*,vitest.config.*,vite.config.*,babel.config.*,.babelrc}
	**/{Cargo.toml,pom.xml,build.gradle,build.gradle.kts,phpunit.xml,.rspec} .cargo/**`)

// A guard says which changes are undone before an attempt is tested.
type guard struct {
	protect, allow []string
	// hasTests is false for a new project, which must be free to add runner files.
	hasTests bool
	// list is the checklist's file, which is dealt with apart.
	list string
}

// newGuard takes globs and the test commands as the user, standing at prefix, gave them.
func newGuard(o Options, prefix string, files []string, moreTests ...string) (guard, error) {
	g := guard{hasTests: slices.ContainsFunc(files, isTest)}
	var errs [2]error
	g.protect, errs[0] = rooted(prefix, o.Protect)
	g.allow, errs[1] = rooted(prefix, o.Allow)
	for _, m := range script.FindAllStringSubmatch(strings.Join(append(moreTests, o.Test), ";"), -1) {
		if name := path.Join(prefix, m[1]); slices.Contains(files, name) {
			g.protect = append(g.protect, name)
		}
	}
	return g, cmp.Or(errs[:]...)
}

// script matches the program that a command starts, or that its interpreter does.
var script = regexp.MustCompile(`(?:^|[;&|(]\s*)(?:\w+=\S*\s+)*(?:\S*\b(?:sh|bash|python[\d.]*|node|ruby|perl)\s+(?:-\w+\s+)*)?([\w./-]+)`)

// rooted reads globs as .gitignore does: a bare name matches at any depth,
// and a folder stands for all that is in it.
func rooted(prefix string, globs []string) ([]string, error) {
	var patterns []string
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(path.Join(prefix, glob)) || path.IsAbs(glob) {
			return nil, fmt.Errorf("%q is not a glob for files in the repository; write one such as 'docs/**'", glob)
		}
		if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		patterns = append(patterns, path.Join(prefix, glob), path.Join(prefix, glob, "**"))
	}
	return patterns, nil
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func isTest(name string) bool { return matches(testFiles, name) }

func (g guard) forbids(name string, added bool) bool {
	switch {
	case matches(g.allow, name), name == g.list:
		return false
	case matches(g.protect, name):
		return true
	case added:
		return g.hasTests && matches(runnerFiles, name)
	}
	return isTest(name) || matches(runnerFiles, name)
}

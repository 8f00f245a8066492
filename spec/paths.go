package spec

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/textio/attach"
)

// contextFile returns the fetch of a file whose path may have variables. Unless their values
// are trusted, it must be in the folder that the path names before its first variable.
func (r *reader) contextFile(n *yaml.Node) fetch {
	first := placeholder.FindStringIndex(r.raw(n))
	if first == nil {
		path := r.path(n)
		return fetch{Name: n.Value, do: func(context.Context) (string, error) { return attach.Read(path) }}
	}
	folder, _ := filepath.Split(n.Value[:first[0]])
	name, isTrusted := r.text(n), true
	for variable := range noteVariables(n, true, map[string]bool{}) {
		value, _ := Value(r.vars, variable)
		isTrusted = isTrusted && slices.ContainsFunc(r.trustedVars, func(vars map[string]string) bool {
			own, given := Value(vars, variable)
			return given && own == value
		})
	}
	return fetch{Name: name, do: func(context.Context) (string, error) {
		if isTrusted {
			return attach.Read(r.resolve(name))
		}
		if folder != "" && !filepath.IsLocal(folder) {
			return "", fmt.Errorf("a case or a request can pick a file only in the spec's folder; move %s there", folder)
		}
		return readInside(r.dir, folder, strings.TrimPrefix(name, folder))
	}}
}

// readInside reads dir/folder/name, unless name leads out of folder or to a hidden file.
func readInside(dir, folder, name string) (string, error) {
	inside := filepath.Join(dir, folder)
	parts := strings.Split(filepath.ToSlash(name), "/")
	if !filepath.IsLocal(name) || slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") }) {
		return "", fmt.Errorf("%.200q is hidden or outside %s; give a value that names a file in that folder", name, inside)
	}
	path := filepath.Join(inside, name)
	root, err := os.OpenRoot(dir) // It follows no link that leads out.
	if err != nil {
		return "", textio.ExplainRead(dir, err)
	}
	defer root.Close()
	if info, err := root.Stat(filepath.Join(folder, name)); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file; give a value that names one", path)
	}
	file, err := root.Open(filepath.Join(folder, name))
	if err != nil {
		return "", textio.ExplainRead(path, err)
	}
	defer file.Close()
	return attach.ReadAll(path, file)
}

// PathUses reports whether a variable's value enters the path of a file of context.
func (s *Spec) PathUses(name string) bool {
	for _, e := range s.context {
		for used := range noteVariables(e.fields["file"], true, map[string]bool{}) {
			if isOrIsIn(used, name) {
				return true
			}
		}
	}
	return false
}

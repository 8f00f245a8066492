package workspace

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A Change is one file of a diff. Before and After name its contents for [Repo.Blob].
type Change struct{ Path, Before, After string }

var blobs = regexp.MustCompile(`^index (\w+)\.\.(\w+)`)

// Changes returns the files of a diff that [Repo.Diff] made.
func Changes(diff string) (changes []Change) {
	for line := range strings.SplitSeq(diff, "\n") {
		if pair, ok := strings.CutPrefix(line, "diff --git "); ok {
			// The two names are equally long, unless a line `rename to` follows.
			changes = append(changes, Change{Path: strings.TrimPrefix(unquote(pair[min(len(pair)/2+1, len(pair)):]), "b/")})
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok && changes != nil {
			changes[len(changes)-1].Path = unquote(name)
		} else if m := blobs.FindStringSubmatch(line); m != nil && changes != nil {
			changes[len(changes)-1].Before, changes[len(changes)-1].After = m[1], m[2]
		}
	}
	return changes
}

// Changed returns the paths of a diff's files.
func Changed(diff string) (paths []string) {
	for _, c := range Changes(diff) {
		paths = append(paths, c.Path)
	}
	return paths
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}

// Blob returns a file's contents, or "" if the repository does not have them.
func (r Repo) Blob(ctx context.Context, name string) string {
	text, err := r.git(ctx, "cat-file", "blob", name)
	if err != nil || text == "" {
		return ""
	}
	return text + "\n"
}

// PathOf returns a file's path from the top of the checkout, or "" if a commit does not have it.
func (r Repo) PathOf(ctx context.Context, commit, file string) string {
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	file = filepath.Join(dir, filepath.Base(file))
	if real, err := filepath.EvalSymlinks(file); err == nil {
		file = real
	}
	inside, _ := filepath.Rel(r.Root, file)
	if inside = filepath.ToSlash(inside); err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	if kind, _ := r.git(ctx, "cat-file", "-t", commit+":"+inside); kind != "blob" {
		return ""
	}
	return inside
}

// WithFile returns tree with a file's text set.
func (w *Workspace) WithFile(ctx context.Context, tree, path, text string) (string, error) {
	object, err := git(ctx, w.Root, nil, text, "hash-object", "-w", "--stdin", "--path", path)
	if err != nil {
		return "", err
	}
	if _, err := w.index(ctx, w.dir, tree, "100644 "+object+"\t"+path+"\x00", "update-index", "-z", "--replace", "--index-info"); err != nil {
		return "", err
	}
	return w.index(ctx, w.dir, "", "", "write-tree")
}

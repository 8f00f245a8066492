package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc/sandbox"
)

// Seal is for tasks whose answer the repository holds, and comes before Fill. The copy then has no
// history, and nothing is added to the repository.
func (w *Workspace) Seal(ctx context.Context) error {
	shared, err := w.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	w.objects = w.path("objects")
	return cmp.Or(err, os.MkdirAll(filepath.Join(w.objects, "info"), 0o700),
		os.WriteFile(filepath.Join(w.objects, "info", "alternates"), []byte(shared+"\n"), 0o600))
}

func (w *Workspace) forgetHistory(ctx context.Context) error {
	return cmp.Or(sandbox.RemoveAll(filepath.Join(w.Copy, ".git")), startHistory(ctx, w.Copy))
}

// MakeEmpty makes dir a repository with one commit and no file, unless it is one.
func MakeEmpty(ctx context.Context, dir string) error {
	if _, err := git(ctx, dir, nil, "", "--git-dir=.git", "rev-parse", "--verify", "HEAD"); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return startHistory(ctx, dir)
}

func startHistory(ctx context.Context, dir string) error {
	_, initErr := git(ctx, dir, nil, "", "init", "--quiet", "--template=", "--initial-branch=work")
	_, commitErr := git(ctx, dir, identity, "", "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", "Start")
	return cmp.Or(initErr, commitErr)
}

// Places returns every folder that has the repository's files or objects: its checkouts, and those that it was cloned from.
func (r Repo) Places(ctx context.Context) ([]string, error) {
	common, commonErr := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	checkouts, checkoutsErr := r.git(ctx, "worktree", "list", "--porcelain")
	remotes, _ := r.git(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // It fails if there is none.
	alternates, _ := os.ReadFile(filepath.Join(common, "objects", "info", "alternates"))
	places := append(strings.Split(string(alternates), "\n"), r.Root, common)
	for line := range strings.SplitSeq(checkouts+"\n"+remotes, "\n") {
		if key, value, _ := strings.Cut(line, " "); key == "worktree" || strings.HasPrefix(key, "remote.") {
			places = append(places, strings.TrimPrefix(value, "file://"))
		}
	}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) }), cmp.Or(commonErr, checkoutsErr)
}

// Present readies the copy for an agent, after a Reset. Its one commit becomes start. The files in
// secret lose any copies that the setup installed, and their compiled forms.
func (w *Workspace) Present(ctx context.Context, start string, secret []string) error {
	commit, err := w.Commit(ctx, start, "", "Start")
	if err != nil {
		return err
	}
	_, packErr := git(ctx, w.Root, w.env(), commit+"\n", "pack-objects", "--quiet", "--revs", filepath.Join(w.Copy, ".git/objects/pack/pack"))
	_, resetErr := git(ctx, w.Copy, nil, "", "reset", "--quiet", commit)
	exclude, readErr := os.ReadFile(w.path("exclude"))
	tracked, entriesErr := w.entries(ctx, start)
	if err = cmp.Or(packErr, resetErr, readErr, entriesErr, os.MkdirAll(filepath.Join(w.Copy, ".git/info"), 0o755),
		os.WriteFile(filepath.Join(w.Copy, ".git/info/exclude"), exclude, 0o644)); err != nil {
		return err
	}
	installed := map[string][]string{} // the texts that the setup saw, by the files' names
	for _, name := range secret {
		if text := w.Blob(ctx, w.origin+":"+name); text != "" {
			installed[path.Base(name)] = append(installed[path.Base(name)], text)
		}
	}
	return fs.WalkDir(os.DirFS(w.path("pristine")), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() || tracked[name] != (entry{}) {
			return err
		}
		module, _, _ := strings.Cut(found.Name(), ".")
		texts := installed[found.Name()]
		if path.Ext(name) == ".pyc" && installed[module+".py"] != nil || texts != nil && slices.Contains(texts, sandbox.ReadLeft(w.Copy, name)) {
			return os.RemoveAll(filepath.Join(w.Copy, name))
		}
		return nil
	})
}

package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc"
)

// A Repo is the user's repository. hone adds objects and branches to it, and
// touches neither its files nor its index.
type Repo struct {
	// Root is the top of the checkout, and Prefix the way from there to where
	// the user stands.
	Root, Prefix string
	gitDir       string
	// objects, if set, is the folder that new objects go to in place of the repository's.
	objects string
}

// Find returns the repository that holds dir.
func Find(ctx context.Context, dir string) (Repo, error) {
	out, err := git(ctx, dir, nil, "", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) {
		return Repo{}, errors.New("git is not installed; install it and try again")
	}
	if err != nil {
		return Repo{}, fmt.Errorf("%w; run this in a Git repository, or make one with `git init`", err)
	}
	lines := strings.Split(out+"\n", "\n")
	return Repo{Root: lines[0], gitDir: lines[1], Prefix: lines[2]}, nil
}

// IsWorktreeOf reports whether r is another checkout of the same repository.
func (r Repo) IsWorktreeOf(other Repo) bool {
	common := func(r Repo) string {
		if above := filepath.Dir(r.gitDir); filepath.Base(above) == "worktrees" {
			return filepath.Dir(above)
		}
		return r.gitDir
	}
	return common(r) == common(other) && r.Root != other.Root
}

// git returns a command's output, less its last line break.
func git(ctx context.Context, dir string, env []string, stdin string, args ...string) (string, error) {
	out, err := rawGit(ctx, dir, env, stdin, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// rawGit runs no hook, and ignores the variables that a calling git may have set.
func rawGit(ctx context.Context, dir string, env []string, stdin string, args ...string) (string, error) {
	settings := []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c",
		"core.sparseCheckout=false", "-c", "core.splitIndex=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	inherited := slices.DeleteFunc(proc.Environ(), regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY)=`).MatchString)
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, append(inherited, env...), strings.NewReader(stdin), &complaint
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && complaint.Len() > 0:
		return "", fmt.Errorf("git: %s", proc.Excerpt(complaint.String(), 400))
	}
	return string(out), err
}

func (r Repo) git(ctx context.Context, args ...string) (string, error) {
	return git(ctx, r.Root, r.env(), "", args...)
}

func (r Repo) env(more ...string) []string {
	if r.objects != "" {
		return append(more, "GIT_OBJECT_DIRECTORY="+r.objects)
	}
	return more
}

// Head returns the commit that is checked out.
func (r Repo) Head(ctx context.Context) (string, error) {
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
	if err != nil {
		return "", errors.New("the repository has no commit; make one, even an empty one, to start from")
	}
	return commit, nil
}

// Tip returns the commit at a branch, or "" if there is no such branch yet.
func (r Repo) Tip(ctx context.Context, branch string) (string, error) {
	if _, err := r.git(ctx, "check-ref-format", "refs/heads/"+branch); err != nil || strings.HasPrefix(branch, "-") {
		return "", fmt.Errorf("%q cannot be the name of a branch; choose another", branch)
	}
	if checkouts, _ := r.git(ctx, "worktree", "list", "--porcelain"); strings.Contains(checkouts, "\nbranch refs/heads/"+branch+"\n") {
		return "", fmt.Errorf("%s is checked out, and hone leaves your checkout alone; name another branch", branch)
	}
	commit, _ := r.git(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return commit, nil
}

// Dirty reports whether the checkout has changes that are not committed, other than to one file.
func (r Repo) Dirty(ctx context.Context, except string) bool {
	args := []string{"--no-optional-locks", "status", "--porcelain", "--", "."}
	if except != "" {
		args = append(args, ":(exclude,literal)"+except)
	}
	status, _ := r.git(ctx, args...)
	return status != ""
}

// A Commit is an entry of the log.
type Commit struct {
	Parent, Message string
	// Own says that hone made it, and that nobody has amended it.
	Own bool
}

const ownAddress = "hone@localhost"

var identity = []string{
	"GIT_AUTHOR_NAME=hone", "GIT_AUTHOR_EMAIL=" + ownAddress, "GIT_COMMITTER_NAME=hone", "GIT_COMMITTER_EMAIL=" + ownAddress,
}

// Log returns the commits that tip has and base lacks, newest first.
func (r Repo) Log(ctx context.Context, base, tip string) (commits []Commit, err error) {
	log, err := r.git(ctx, "log", "-z", "--no-show-signature", "--topo-order", "--format=%P%n%ce%n%B", base+".."+tip)
	for _, record := range names(log) {
		parents, rest, _ := strings.Cut(record, "\n")
		committer, message, _ := strings.Cut(rest, "\n")
		first, _, _ := strings.Cut(parents, " ")
		commits = append(commits, Commit{first, message, committer == ownAddress})
	}
	return commits, err
}

// Commit makes a commit that is on no branch. Its parent may be "".
func (r Repo) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return git(ctx, r.Root, r.env(identity...), message, args...)
}

// PutOnBranch moves a branch to commit, but only from seen, which is "" for a new branch. If the
// branch is elsewhere, or checked out, it makes another. It returns the one that has the commit.
func (r Repo) PutOnBranch(ctx context.Context, branch, seen, commit string) (string, error) {
	move := func(branch, seen string) error {
		tip, err := r.Tip(ctx, branch)
		if err == nil && tip != commit {
			_, err = r.git(ctx, "update-ref", "-m", "hone", "refs/heads/"+branch, commit, seen)
		}
		return err
	}
	if move(branch, seen) == nil {
		return branch, nil
	}
	branch = fmt.Sprintf("%s-%.8s", branch, commit)
	if err := move(branch, ""); err != nil {
		return "", fmt.Errorf("the work is the commit %s, which could not be put on a branch: %w", commit, err)
	}
	return branch, nil
}

// DropBranch deletes a branch if it is still at commit, and nobody has it checked out.
func (r Repo) DropBranch(ctx context.Context, branch, commit string) {
	if tip, _ := r.Tip(ctx, branch); tip != "" && tip == commit {
		_, _ = r.git(ctx, "update-ref", "-d", "refs/heads/"+branch, commit) // One that stays does no harm.
	}
}

// An entry is a file's mode and object, as Git writes them.
type entry struct{ mode, object string }

const submoduleMode = "160000"

func (r Repo) entries(ctx context.Context, tree string) (map[string]entry, error) {
	if tree == "" {
		return map[string]entry{}, nil
	}
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", tree)
	entries := map[string]entry{}
	for line := range strings.SplitSeq(listing, "\x00") {
		if about, path, ok := strings.Cut(line, "\t"); ok {
			fields := strings.Fields(about)
			entries[path] = entry{fields[0], fields[2]}
		}
	}
	return entries, err
}

// Files returns the paths in a commit or tree, sorted.
func (r Repo) Files(ctx context.Context, tree string) ([]string, error) {
	entries, err := r.entries(ctx, tree)
	return slices.Sorted(maps.Keys(entries)), err
}

// ForkPoint returns the last commit that two others share.
func (r Repo) ForkPoint(ctx context.Context, a, b string) (string, error) {
	commit, err := r.git(ctx, "merge-base", a, b)
	if err != nil {
		return "", errors.New("the branch shares no commit with your checkout; name another")
	}
	return commit, nil
}

// Blob returns a file's contents, or "" if the repository does not have them.
func (r Repo) Blob(ctx context.Context, name string) string {
	text, _ := rawGit(ctx, r.Root, r.env(), "", "cat-file", "blob", name)
	return text
}

// Search returns the text files of a commit that hold any of some texts.
func (r Repo) Search(ctx context.Context, commit string, texts ...string) (paths []string, err error) {
	found, err := git(ctx, r.Root, r.env(), strings.Join(texts, "\n"), "grep", "--no-color", "--no-recurse-submodules", "-lzIF", "-f", "-", commit, "--")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	for _, name := range names(found) {
		paths = append(paths, strings.TrimPrefix(name, commit+":"))
	}
	return paths, err
}

// names splits what Git lists under -z.
func names(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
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

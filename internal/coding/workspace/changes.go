package workspace

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Diff returns the changes between two commits or trees, for reading.
func (r Repo) Diff(ctx context.Context, from, to string) (string, error) {
	return r.diff(ctx, "-p", from, to)
}

// FunctionDiff is Diff with each changed function whole, as far as Git can tell where one ends.
func (r Repo) FunctionDiff(ctx context.Context, from, to string) (string, error) {
	return r.diff(ctx, "--function-context", from, to)
}

func (r Repo) diff(ctx context.Context, form, from, to string) (string, error) {
	diff, err := rawGit(ctx, r.Root, r.env(), "", "-c", "core.quotePath=false", "diff-tree", "-p", form, "-M", from, to)
	return strings.ToValidUTF8(diff, "\uFFFD"), err
}

// Patch is Diff for `git apply`. It is valid UTF-8, so a change that is not comes in Git's binary form.
func (r Repo) Patch(ctx context.Context, from, to string) (string, error) {
	patch := func(quoted string, more ...string) (string, error) {
		return rawGit(ctx, r.Root, r.env(), "", append([]string{"-c", "core.quotePath=" + quoted, "diff-tree", "-p", "--binary"}, more...)...)
	}
	isText := func(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }
	text, err := patch("false", "-M", from, to)
	if err != nil || isText(text) {
		return text, err
	}
	if text, err = patch("true", "--full-index", from, to); err != nil {
		return "", err
	}
	const start = "\ndiff --git "
	files := strings.Split("\n"+strings.TrimSuffix(text, "\n"), start)
	for i, file := range files {
		if !isText(file) {
			files[i] = r.binaryForm(ctx, file)
		}
	}
	return strings.TrimPrefix(strings.Join(files, start), "\n") + "\n", context.Cause(ctx)
}

var blobs = regexp.MustCompile(`(?m)^index (\w+)\.\.(\w+).*`)

// binaryForm rewrites one file's part of a patch to give its new contents whole. No flag makes Git do that.
func (r Repo) binaryForm(ctx context.Context, file string) string {
	at := blobs.FindStringSubmatchIndex(file)
	contents := r.Blob(ctx, file[at[4]:at[5]])
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write([]byte(contents)) // A buffer takes all.
	_ = packer.Close()
	const lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	const digits = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	form := fmt.Appendf(nil, "%s\nGIT binary patch\nliteral %d\n", file[:at[1]], len(contents))
	for line := range slices.Chunk(packed.Bytes(), len(lengths)) {
		form = append(form, lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			n := binary.BigEndian.Uint32(append(group, 0, 0, 0))
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				form = append(form, digits[n/unit%85])
			}
		}
		form = append(form, '\n')
	}
	return string(form)
}

// A Change is one file of a diff.
type Change struct {
	// Before and After name its contents for [Repo.Blob].
	Path, Before, After string
	// OldLines and NewLines are where it changes, on each side, counted from 1.
	OldLines, NewLines []int
}

var hunk = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

// Changes returns the files of a diff that [Repo.Diff] made.
func Changes(diff string) (changes []Change) {
	old, now := -1, -1 // the lines that come next, within a hunk
	removing := false
	for line := range strings.SplitSeq(diff, "\n") {
		if pair, ok := strings.CutPrefix(line, "diff --git "); ok {
			// The two names are equally long, unless a line `rename to` follows.
			changes, old = append(changes, Change{Path: strings.TrimPrefix(unquote(pair[min(len(pair)/2+1, len(pair)):]), "b/")}), -1
		}
		if changes == nil {
			continue
		}
		c := &changes[len(changes)-1]
		if m := hunk.FindStringSubmatch(line); m != nil {
			old, _ = strconv.Atoi(m[1]) // Git wrote them.
			now, _ = strconv.Atoi(m[2])
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
			c.Path = unquote(name)
		} else if m := blobs.FindStringSubmatch(line); m != nil {
			c.Before, c.After = m[1], m[2]
		} else if old >= 0 && line != "" {
			switch line[0] {
			case '-':
				c.OldLines, c.NewLines, old, removing = append(c.OldLines, old), append(c.NewLines, now), old+1, true
			case '+':
				if !removing {
					c.OldLines = append(c.OldLines, max(old-1, 1))
				}
				c.NewLines, now = append(c.NewLines, now), now+1
			case ' ':
				old, now, removing = old+1, now+1, false
			}
			c.OldLines, c.NewLines = dropRepeat(c.OldLines), dropRepeat(c.NewLines)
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

func dropRepeat(lines []int) []int {
	if n := len(lines); n > 1 && lines[n-1] == lines[n-2] {
		return lines[:n-1]
	}
	return lines
}

// ChangedLines returns those that a diff removes and adds.
func ChangedLines(diff string) (lines []string) {
	for line := range strings.SplitSeq(diff, "\n") {
		if strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// A Passage is the hunks of one file on each side of a diff, with their context.
type Passage struct{ Path, Before, After string }

// Passages returns those of a diff's files.
func Passages(diff string) (passages []Passage) {
	for _, file := range strings.Split("\n"+diff, "\ndiff --git ")[1:] {
		var before, after strings.Builder
		_, hunks, _ := strings.Cut(file, "\n@@ ")
		for line := range strings.SplitSeq("@@ "+hunks, "\n") {
			if line != "" && (line[0] == ' ' || line[0] == '-') {
				before.WriteString(line[1:] + "\n")
			}
			if line != "" && (line[0] == ' ' || line[0] == '+') {
				after.WriteString(line[1:] + "\n")
			}
		}
		passages = append(passages, Passage{Changes("diff --git " + file)[0].Path, before.String(), after.String()})
	}
	return passages
}

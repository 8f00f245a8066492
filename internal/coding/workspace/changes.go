package workspace

import (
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

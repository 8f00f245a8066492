package learn

import (
	"io/fs"
	"path/filepath"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/train"
)

// JudgesPath returns the folder in which a learned spec's trained judges are kept, each under its number.
func JudgesPath(learnedPath string) string { return stem(learnedPath) + ".judges" }

// SaveJudge keeps the adapter in folder under the next number, and writes a spec that extends base with it as the judge's.
func SaveJudge(path, base string, header []string, judge map[string]any, folder string, mode fs.FileMode, note func(string)) error {
	extends, err := relativePath(base, path)
	if err != nil {
		return err
	}
	if folder, err = keepNumbered(folder, JudgesPath(path), mode); err != nil {
		return textio.ExplainWrite(JudgesPath(path), err)
	}
	node, err := adaptedNode(judge, filepath.Join(folder, train.GGUFFile), path)
	if err != nil {
		return err
	}
	return writeSpec(path, header, mapping(text("extends"), text(extends), text("judge"), node), mode, note)
}

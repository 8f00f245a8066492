package learn

import (
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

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
	judge = maps.Clone(judge)
	if judge["adapter"], err = pathFrom(path, filepath.Join(folder, train.GGUFFile)); err != nil {
		return err
	}
	if model := strings.TrimPrefix(judge["model"].(string), "local/"); filepath.IsAbs(model) {
		model, _ = relativePath(model, path) // It has just worked for this path.
		judge["model"] = "local/./" + model
	}
	node, err := nodeOf(judge)
	if err != nil {
		return err
	}
	return writeSpec(path, header, mapping(text("extends"), text(extends), text("judge"), node), mode, note)
}

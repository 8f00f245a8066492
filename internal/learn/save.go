package learn

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// PathFor returns where what is learned for a spec goes by default.
func PathFor(specPath string) string { return stem(specPath) + ".learned.yaml" }

// ExamplesPath returns where a learned spec keeps examples that are too many to hold itself.
func ExamplesPath(learnedPath string) string { return stem(learnedPath) + ".examples.jsonl" }

// NotesPath returns where a coder's guidance is kept for a person to read.
func NotesPath(learnedPath string) string { return stem(learnedPath) + ".guidance.md" }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// Save writes the report's winner to path, as a spec that extends the learner's. from says
// what the cases' names are names of.
func (l *Learner) Save(r *Report, path, from string) error {
	extends, err := relativePath(l.Recipe.Path, path)
	if err != nil {
		return err
	}
	if l.adapting != nil {
		return l.adapting.save(r, path, extends)
	}
	change := r.Winner
	e := change.extension(l.Recipe.Spec)
	root := mapping(text("extends"), text(extends))
	if e.Guidance != "" {
		root.Content = append(root.Content, text("guidance"), text(e.Guidance))
	}
	header := []string{
		"Written by `hone learn`. " + r.Conclusion,
		fmt.Sprintf("Edit it as you like, and check your edits with `hone compare`. To undo it, use %s.", extends),
	}
	mode := l.Mode
	if old, err := os.Stat(path); err == nil {
		mode &= old.Mode()
	}
	switch {
	case e.Nearest > 0:
		file := filepath.Base(ExamplesPath(path))
		if err := replace(ExamplesPath(path), exampleLines(change, e.Examples), mode, l.Note); err != nil {
			return err
		}
		nearest := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(e.Nearest)}
		examples := mapping(text("file"), text(file), text("nearest"), nearest)
		if e.OutputsOnly {
			examples.Content = append(examples.Content, text("outputs_only"), &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
		}
		if change.public != nil {
			examples.Content = append(examples.Content, publicWords(change).Content...)
		}
		root.Content = append(root.Content, text("examples"), examples)
		header = append(header, fmt.Sprintf("%s holds the text of %d of the %s, each named under `case`.",
			file, len(e.Examples), from))
	case len(e.Examples) > 0:
		root.Content = append(root.Content, text("examples"), exampleList(change, e.Examples))
		header = append(header, fmt.Sprintf("It holds the text of these %s, which the writer is shown for every case: %s.",
			from, strings.Join(r.ExamplesFrom, ", ")))
	default:
		header = append(header, "It holds the text of no case.")
	}

	if l.isCoding() && change.guidance != "" {
		r.Notes = NotesPath(path)
		if err := replace(r.Notes, "## Notes from past mistakes\n\n"+change.guidance+"\n", mode, l.Note); err != nil {
			return err
		}
	}
	if err := writeSpec(path, header, root, mode, l.Note); err != nil {
		return err
	}
	r.Learned, r.shown = &path, sectionOn(e)
	return nil
}

// SaveRubric writes a spec that extends base with these criteria, under a header of comments.
func SaveRubric(path, base string, header []string, criteria []map[string]any, mode fs.FileMode, note func(string)) error {
	extends, err := relativePath(base, path)
	if err != nil {
		return err
	}
	rubric := &yaml.Node{Kind: yaml.SequenceNode}
	for _, keys := range criteria {
		criterion, err := nodeOf(keys)
		if err != nil {
			return err
		}
		rubric.Content = append(rubric.Content, criterion)
	}
	return writeSpec(path, header, mapping(text("extends"), text(extends), text("rubric"), rubric), mode, note)
}

func writeSpec(path string, header []string, root *yaml.Node, mode fs.FileMode, note func(string)) error {
	var file bytes.Buffer
	for _, line := range header {
		file.WriteString(comment(line) + "\n")
	}
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(root), encoder.Close()); err != nil {
		return err
	}
	return replace(path, file.String(), mode, note)
}

// relativePath returns the path of target as seen from the folder of file.
func relativePath(target, file string) (string, error) {
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(folder, target); err == nil { // There is none across drives.
		target = relative
	}
	return spec.Literal(filepath.ToSlash(target)), nil
}

// replace writes a file, with this mode if it is new, and keeps what it held before.
func replace(path, content string, mode fs.FileMode, note func(string)) error {
	return textio.WriteWithBackup(path, mode|0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}, note)
}

func publicWords(change *Change) *yaml.Node {
	key, list := text("public"), &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	key.HeadComment = comment("Many cases have these, so a draft may repeat them from an example.")
	for _, word := range change.public {
		list.Content = append(list.Content, text(word))
	}
	return mapping(key, list)
}

func exampleList(change *Change, examples []spec.Example) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for i, example := range examples {
		vars := mapping()
		for _, name := range slices.Sorted(maps.Keys(example.Vars)) {
			vars.Content = append(vars.Content, text(name), text(example.Vars[name]))
		}
		item := mapping(text("vars"), vars, text("output"), text(example.Output))
		item.HeadComment = comment(change.answers[i].of.Name + ": " + origins[change.answers[i].rank])
		list.Content = append(list.Content, item)
	}
	if change.public != nil {
		list.Content = append(list.Content, publicWords(change))
	}
	return list
}

func exampleLines(change *Change, examples []spec.Example) string {
	var lines strings.Builder
	for i, example := range examples {
		_ = textio.NewJSONEncoder(&lines).Encode(struct { // Strings always encode.
			Case string `json:"case"`
			spec.Example
		}{change.answers[i].of.Name, example})
	}
	return lines.String()
}

package edit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc/sandbox"
	"github.com/hone/hone/internal/report"
)

const searchMark, divideMark, replaceMark = "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE"

// A Refusal is what is wrong with a reply, in words for the model.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A block is fenced text, and the path written above it, if any.
type block struct{ path, text string }

var (
	fence     = regexp.MustCompile("^(`{3,})([^`]*)$")
	pathLine  = regexp.MustCompile("^[#*`\\s]*(?i:(?:file|path)(?:name)?:)?[*`\\s]*([^\\s*`:]*[./][^\\s*`:]*[^\\s*`:.]|[A-Z][a-z]+file)[*`:\\s]*(?:\\(read-only\\))?$")
	pathInUse = regexp.MustCompile("`([^\\s`()]+\\.\\w+)`[^`]*:$")
	elision   = regexp.MustCompile(`(?im)^\s*(#|//|/\*|<!--)\s*(\.\.\.|…)?\s*\(?(the )?(rest of|existing|remaining|other) .*(code|file|unchanged|same|functions).*$`)
	edit      = regexp.MustCompile(`(?ms)^` + searchMark + `\n(.*?)^` + divideMark + `\n(.*?)^` + replaceMark)
)

func blocksOf(reply string) ([]block, error) {
	var blocks []block
	var above, opening string
	var body strings.Builder
	inner := 0 // fences that are open inside the block, as in a Markdown file
	for line := range strings.Lines(strings.ReplaceAll(reply, "\r\n", "\n")) {
		trimmed := strings.TrimRight(line, " \t\n")
		m := fence.FindStringSubmatch(trimmed)
		switch {
		case opening == "" && m != nil:
			opening = m[1]
		case opening == "":
			above = cmp.Or(trimmed, above)
		case m != nil && len(m[1]) >= len(opening) && m[2] == "" && inner == 0:
			blocks = append(blocks, block{pathOf(above), body.String()})
			above, opening = "", ""
			body.Reset()
		default:
			if m != nil && m[1] == opening && m[2] != "" {
				inner++
			} else if m != nil && m[1] == opening {
				inner--
			}
			body.WriteString(line)
		}
	}
	if opening != "" {
		return nil, Refusal("a code block was never closed")
	}
	return blocks, nil
}

func pathOf(line string) string {
	for _, pattern := range []*regexp.Regexp{pathLine, pathInUse} {
		if m := pattern.FindStringSubmatch(line); m != nil {
			return m[1]
		}
	}
	return ""
}

// Apply makes all the changes in a reply to the files under dir, or returns
// an error, after which dir is to be thrown away. shown are the files that
// the model saw for this task.
func Apply(dir, reply, task string, shown []File) error {
	blocks, err := blocksOf(reply)
	if err != nil {
		return err
	}
	if only := OnlyTarget(shown, task); len(blocks) > 0 && !slices.ContainsFunc(blocks, func(b block) bool { return b.path == only }) {
		blocks[0].path = cmp.Or(blocks[0].path, only)
	}
	if blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.path == "" }); len(blocks) == 0 {
		return Refusal("the reply named no file to change")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, b := range blocks {
		name := path.Clean(b.path)
		if !filepath.IsLocal(name) || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return Refusal(b.path + " is outside the project")
		}
		text, err := changed(sandbox.ReadLeft(dir, name), b.text, slices.ContainsFunc(shown, func(f File) bool { return f.Path == name }))
		if err == nil {
			err = cmp.Or(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, []byte(text), 0o644))
		}
		if err != nil {
			return Refusal(fmt.Sprintf("%s: %v", name, err))
		}
	}
	return nil
}

// OnlyTarget returns the file that a block with no path must be meant for, or "".
func OnlyTarget(shown []File, task string) string {
	editable := slices.DeleteFunc(slices.Clone(shown), func(f File) bool { return f.ReadOnly })
	if len(editable) > 1 {
		editable = slices.DeleteFunc(editable, func(f File) bool { return !mentions(task, f.Path) })
	}
	if len(editable) != 1 {
		return ""
	}
	return editable[0].Path
}

// changed returns a file's text after a block, with its line endings kept.
func changed(old, block string, shown bool) (string, error) {
	text := strings.ReplaceAll(old, "\r\n", "\n")
	edits := edit.FindAllStringSubmatch(block, -1)
	switch {
	case len(edits) != strings.Count("\n"+block, "\n"+searchMark):
		return "", errors.New("an edit lacks its " + divideMark + " or " + replaceMark + " line")
	case edits != nil:
	case old != "" && !shown:
		return "", errors.New("it exists and you have not seen it, so it cannot be replaced whole")
	case old != "" && elision.MatchString(block) && !elision.MatchString(old):
		return "", errors.New("a comment stands in for part of it; write the file in full")
	default:
		text = block
	}
	for _, e := range edits {
		text = strings.TrimSuffix(text, "\n") + "\n"
		if old == "" && e[1] == "" {
			text = e[2]
			continue
		}
		if n := strings.Count("\n"+text, "\n"+e[1]); n != 1 || e[1] == "" {
			return "", fmt.Errorf("the lines to replace occur %d times, not once: %q", n, report.Clip(e[1], 120))
		}
		text = strings.Replace("\n"+text, "\n"+e[1], "\n"+e[2], 1)[1:]
	}
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text, nil
}

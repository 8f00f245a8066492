// Package edit lets a chat model change files: it shows them, and applies the
// reply exactly or refuses it with a reason that the model can act on.
package edit

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A File is one that the model is shown.
type File struct {
	Path, Text string
	ReadOnly   bool
}

// Show writes the files as a reply should.
func Show(files []File) string {
	var text strings.Builder
	for _, f := range files {
		d, fence := parse(f.Text), "```"
		if slices.Contains([]string{".md", ".markdown", ".mdx"}, path.Ext(f.Path)) {
			fence += "`" // A model copies the fence, and may add one inside.
		}
		for strings.Contains(f.Text, fence) {
			fence += "`"
		}
		switch text.WriteString(f.Path); {
		case f.ReadOnly:
			text.WriteString(" " + readOnlyNote)
		case slices.ContainsFunc(d.lines, searchLine.MatchString) || (block{lines: d.lines}).isDiff():
			text.WriteString(" " + wholeNote)
		}
		fmt.Fprintf(&text, "\n%s\n\n", strings.Join(slices.Concat([]string{fence}, d.lines, []string{fence}), "\n"))
	}
	return text.String()
}

// These tell a model how to reply. Small models manage only the first.
const (
	WholeFiles   = "For each file that you change, write its path on a line, then the whole new file in a code block."
	Replacements = "To change a little of a long file, put this in its block instead, with lines that occur once in it:\n" +
		searchMark + "\nthe old lines\n" + divideMark + "\nthe new lines\n" + replaceMark
	// Requests is for a reply that goes to [Read].
	Requests = "Put a file that has fences of its own in a longer fence. Outside the blocks, a line `DELETE: path` deletes " +
		"a file, and `RENAME: old -> new` renames one. To see more files first, reply with only a line `SHOW: path` for each."
)

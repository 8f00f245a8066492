// Package edit lets a chat model change files: it chooses the ones to show, and applies the
// reply exactly or refuses it with a reason that the model can act on.
package edit

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/proc/sandbox"
)

// A File is one that the model is shown.
type File struct {
	Path, Text string
	ReadOnly   bool
}

var (
	identifier = regexp.MustCompile(`[A-Za-z_][A-Za-z0-9_]{3,}`)
	lockFile   = regexp.MustCompile(`(^|/)(go\.sum|.*[-.]lock(\.\w+)?|LICENSE.*|\.git\w+)$`)
)

func vocabulary(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifier.FindAllString(text, -1) {
		words[strings.ToLower(word)] = true
	}
	return words
}

// Text returns the text of a file under dir, or "" if it is not one that a model can be shown.
func Text(dir, name string) string {
	text := sandbox.ReadLeft(dir, name)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return ""
	}
	return text
}

// Choose returns the files under dir that bear most on query and fit in room
// bytes: those that it names, then those that share its rarer words.
func Choose(dir string, paths []string, query string, room int) []File {
	type candidate struct {
		path   string
		size   int
		shared []string
		score  float64
	}
	asked, holders := vocabulary(query), map[string]int{}
	var candidates []candidate
	for _, name := range paths {
		text := Text(dir, name)
		if text == "" || len(text) > room || lockFile.MatchString(name) {
			continue
		}
		c := candidate{path: name, size: len(name) + len(text)}
		for word := range vocabulary(name + " " + text) {
			if asked[word] {
				c.shared = append(c.shared, word)
				holders[word]++
			}
		}
		candidates = append(candidates, c)
	}
	const named = 1000
	for i := range candidates {
		c := &candidates[i]
		slices.Sort(c.shared) // so that the sum, and so the prompt, is the same each time
		for _, word := range c.shared {
			c.score += math.Log(1 + float64(len(candidates))/float64(holders[word]))
		}
		if c.score /= math.Log(float64(c.size) + 100); Mentions(query, c.path) {
			c.score += named
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	var files []File
	for _, c := range candidates {
		if c.size <= room {
			room -= c.size
			files = append(files, File{Path: c.path, Text: sandbox.ReadLeft(dir, c.path)})
		}
	}
	return files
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

package edit

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose/align"
)

// A Difference is a file before and after a change. A side is nil where there is no such file.
type Difference struct {
	Path          string
	Before, After *string
	// Parts, if set, has the only lines of Before that the model was shown.
	Parts map[int]bool
}

// Write returns a reply that makes the differences. It gives files whole if whole is set, and else edits them.
func Write(differences []Difference, whole bool) string {
	var reply strings.Builder
	for _, d := range differences {
		switch {
		case d.After == nil:
			reply.WriteString("DELETE: " + d.Path + "\n\n")
		case whole || d.Before == nil || *d.Before == "" || *d.After == "":
			shown := Show([]File{{Path: d.Path, Text: *d.After}})
			if *d.After == "" {
				shown = d.Path + " " + wholeNote + strings.TrimPrefix(shown, d.Path)
			}
			reply.WriteString(shown)
		default:
			edits := writeEdits(parse(*d.Before), parse(*d.After).lines, d.Parts)
			fence := fenceFor(d.Path, edits)
			reply.WriteString(d.Path + "\n" + fence + "\n" + edits + fence + "\n\n")
		}
	}
	return strings.TrimSpace(reply.String())
}

// writeEdits gives each change as few lines around it as make it occur once. Where it can, it takes those that were shown.
func writeEdits(d *document, after []string, parts map[int]bool) string {
	const nearby = 2
	var f file
	for n := 0; parts != nil && n < len(d.lines); n++ {
		f.parts = append(f.parts, parts[n])
	}
	isShown := func(n int) bool { return n >= 0 && n < len(d.lines) && (f.parts == nil || f.parts[n]) }
	var changes []align.Change
	for _, c := range align.Changes(d.lines, after) {
		if last := len(changes) - 1; last >= 0 && c.Start-changes[last].End <= nearby {
			changes[last].End, changes[last].NewEnd = c.End, c.NewEnd
		} else {
			changes = append(changes, c)
		}
	}
	var edits strings.Builder
	for _, c := range changes {
		start, end := c.NewStart, c.NewStart+c.End-c.Start // The earlier changes have been made.
		from, to := start, end
		isClear := func() bool {
			return slices.ContainsFunc(d.lines[from:to], func(line string) bool { return !isBlank(line) }) &&
				slices.Equal(f.amongParts(d.find(d.lines[from:to])), []int{from})
		}
		for !isClear() && to-from < len(d.lines) {
			// New lines go before the line that is quoted. A model that learns to copy a line and then add one stops changing lines.
			upwards := from > 0 && (start-from < to-end || start-from == to-end && start < end || to == len(d.lines))
			if isShown(from-1) != isShown(to) {
				upwards = isShown(from - 1)
			}
			if upwards {
				from--
			} else {
				to++
			}
		}
		old, text := d.lines[from:to], slices.Concat(d.lines[from:start], after[c.NewStart:c.NewEnd], d.lines[end:to])
		marks := len(divideMark)
		for slices.ContainsFunc(slices.Concat(old, text), func(line string) bool {
			return marks == max(markLength(searchLine, line), markLength(divideLine, line), markLength(replaceLine, line))
		}) {
			marks++
		}
		lines := slices.Concat([]string{strings.Repeat("<", marks) + " SEARCH"}, old, []string{strings.Repeat("=", marks)}, text,
			[]string{strings.Repeat(">", marks) + " REPLACE"})
		edits.WriteString(strings.Join(lines, "\n") + "\n")
		d.replace(from, to-from, text)
		f.noteReplaced(from, to-from, len(text))
	}
	return edits.String()
}

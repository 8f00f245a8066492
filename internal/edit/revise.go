package edit

import (
	"regexp"
	"slices"
	"strings"
)

// Passages tells a model how to write a reply for [Revise].
const Passages = searchMark + "\na short passage, copied exactly, that occurs once in the draft\n" + divideMark +
	"\nwhat replaces it\n" + replaceMark

// Opening is what the first line of every edit has.
const Opening = "<<<<<"

var (
	// anyOpening matches the first line of an edit, however it is indented or spelt.
	anyOpening = regexp.MustCompile(`(?im)^([ \t]*)<{5,} ?search\s*$`)
	anyDiff    = regexp.MustCompile("(?m)^(?:```diff|@@ .*@@)")
)

// HasEdits reports whether a text has a line that opens an edit.
func HasEdits(text string) bool {
	return strings.Contains(text, Opening) && anyOpening.MatchString(text)
}

// HasDiff reports whether a text has a diff's fence, or the line that opens a hunk.
func HasDiff(text string) bool { return anyDiff.MatchString(text) }

// Revise makes a reply's edits to a text, and counts them. An edit may replace a part of a line,
// since a line of prose is often a whole paragraph. No other byte changes.
func Revise(text, reply string) (revised string, edits int, err error) {
	openings := anyOpening.FindAllStringSubmatch(reply, -1)
	if openings == nil {
		return "", 0, errLacksMarks
	}
	blocks, _, err := scan(strings.ReplaceAll("\n"+reply, "\n"+openings[0][1], "\n"), nil)
	if err != nil {
		return "", 0, err
	}
	now, read := file{text: text, exists: true, isProse: true}, 0
	for i, b := range blocks {
		count := len(slices.DeleteFunc(slices.Clone(b.lines), func(line string) bool { return !searchLine.MatchString(line) }))
		isRepeated := slices.ContainsFunc(blocks[:i], func(earlier block) bool { return slices.Equal(earlier.lines, b.lines) })
		if read += count; count == 0 || isRepeated {
			continue
		}
		if now, err = b.replaceParts(now); err != nil {
			return "", 0, Refusal(err.Error())
		}
		edits += count
	}
	if read < len(openings) {
		return "", 0, Refusal("each edit must open with the line " + searchMark + ", in capitals and not indented")
	}
	return now.text, edits, nil
}

// replacePassage replaces a passage that may start and end within a line.
func (d *document) replacePassage(old, text []string) error {
	all, passage := strings.Join(d.lines, "\n"), strings.Join(old, "\n")
	start := strings.Index(all, passage)
	switch {
	case isBlank(passage):
		return Refusal("an edit has no passage to replace; copy one from the draft, and repeat it with the new text")
	case start < 0:
		return refusalf("the draft does not have %.120q; copy the passage exactly", passage)
	case start != strings.LastIndex(all, passage):
		return refusalf("the draft has %.120q more than once; add some words around it", passage)
	}
	first := strings.Count(all[:start], "\n")
	before := all[strings.LastIndexByte(all[:start], '\n')+1 : start]
	after, _, _ := strings.Cut(all[start+len(passage):], "\n")
	d.replace(first, len(old), strings.Split(before+strings.Join(text, "\n")+after, "\n"))
	return nil
}

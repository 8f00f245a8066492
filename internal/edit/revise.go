package edit

import (
	"slices"
	"strings"
)

// Passages tells a model how to write a reply for [Revise].
const Passages = searchMark + "\na short passage, copied exactly, that occurs once in the draft\n" + divideMark +
	"\nwhat replaces it\n" + replaceMark

// HasEdits reports whether a text has a line that opens an edit.
func HasEdits(text string) bool {
	return slices.ContainsFunc(parse(text).lines, searchLine.MatchString)
}

// Revise makes a reply's edits to a text, and counts them. An edit may replace a part of a line,
// since a line of prose is often a whole paragraph. No other byte changes.
func Revise(text, reply string) (revised string, edits int, err error) {
	blocks, _, err := scan(reply, nil)
	if err != nil {
		return "", 0, err
	}
	now := file{text: text, exists: true, isProse: true}
	for _, b := range blocks {
		if !slices.ContainsFunc(b.lines, searchLine.MatchString) {
			continue
		}
		if now, err = b.replaceParts(now); err != nil {
			return "", 0, Refusal(err.Error())
		}
		edits += len(slices.DeleteFunc(b.lines, func(line string) bool { return !searchLine.MatchString(line) }))
	}
	if edits == 0 {
		return "", 0, errLacksMarks
	}
	return now.text, edits, nil
}

// replacePassage replaces a passage that may start and end within a line.
func (d *document) replacePassage(old, text []string) error {
	all, passage := strings.Join(d.lines, "\n"), strings.Join(old, "\n")
	start := strings.Index(all, passage)
	switch {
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

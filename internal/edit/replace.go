package edit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	searchMark, divideMark, replaceMark = "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE"
	byteOrderMark                       = "\ufeff"

	errLacksMarks Refusal = "an edit lacks its " + divideMark + " or " + replaceMark + " line"
	errMarkTwice  Refusal = "an edit has one of its marks twice; if that is a line of the file, " +
		"make all three marks longer, as in <<<<<<<<<< SEARCH, ========== and >>>>>>>>>> REPLACE"
)

var (
	searchLine  = regexp.MustCompile(`^(<{5,}) ?SEARCH\s*$`)
	divideLine  = regexp.MustCompile(`^(={5,})\s*$`)
	replaceLine = regexp.MustCompile(`^(>{5,}) ?REPLACE\s*$`)
	elision     = regexp.MustCompile(`(?i)^\s*(#|//|/\*|<!--)\s*(\.\.\.|…)?\s*\(?(the )?(rest of|existing|remaining|other) .*(code|file|unchanged|same|functions)`)
)

// markLength returns the length of the mark that a line is, or zero.
func markLength(mark *regexp.Regexp, line string) int {
	if m := mark.FindStringSubmatch(line); m != nil {
		return len(m[1])
	}
	return 0
}

// A file is the state of a path while a reply is applied.
type file struct {
	text   string
	exists bool
	// seen says that the model knows the text, and replaced that this reply has given all of it.
	seen, replaced bool
	// parts marks the lines that the model knows, if that is only some.
	parts []bool
	// isProse lets an edit replace a part of a line.
	isProse bool
}

var errNoSuchFile = errors.New("there is no such file")

// A document is a file's text as lines. Each keeps its own ending, so that an edit changes no other byte.
type document struct {
	mark           string
	lines, endings []string
	// usual is the ending that most lines have, which new ones get.
	usual string
	// open says that the last line has no ending.
	open bool
	// isProse has a changed passage keep the ending of its last line.
	isProse bool
}

func parse(text string) *document {
	d := &document{usual: "\n"}
	if strings.HasPrefix(text, byteOrderMark) {
		d.mark, text = byteOrderMark, text[len(byteOrderMark):]
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		d.usual = "\r\n"
	}
	for line := range strings.Lines(text) {
		bare, ended := strings.CutSuffix(line, "\n")
		ending := d.usual
		if d.open = !ended; ended {
			bare = strings.TrimSuffix(bare, "\r")
			ending = line[len(bare):]
		}
		d.lines, d.endings = append(d.lines, bare), append(d.endings, ending)
	}
	return d
}

func (d *document) String() string {
	var text strings.Builder
	text.WriteString(d.mark)
	for i, line := range d.lines {
		if text.WriteString(line); !d.open || i < len(d.lines)-1 {
			text.WriteString(d.endings[i])
		}
	}
	return text.String()
}

// find returns each line at which wanted starts. The places may overlap.
func (d *document) find(wanted []string) (places []int) {
	for at := 0; at+len(wanted) <= len(d.lines); at++ {
		if slices.Equal(d.lines[at:at+len(wanted)], wanted) {
			places = append(places, at)
		}
	}
	return places
}

// replace puts lines in place of the n at a place. Those that stay the same keep their endings.
func (d *document) replace(at, n int, lines []string) {
	for n > 0 && len(lines) > 0 && d.lines[at] == lines[0] {
		at, n, lines = at+1, n-1, lines[1:]
	}
	for n > 0 && len(lines) > 0 && d.lines[at+n-1] == lines[len(lines)-1] {
		n, lines = n-1, lines[:len(lines)-1]
	}
	endings := slices.Repeat([]string{d.usual}, len(lines))
	if d.isProse && n > 0 && len(lines) > 0 {
		endings[len(lines)-1] = d.endings[at+n-1]
	}
	d.lines, d.endings = slices.Replace(d.lines, at, at+n, lines...), slices.Replace(d.endings, at, at+n, endings...)
}

// notOnce says why old lines do not name one place.
func (d *document) notOnce(old []string, places int) error {
	quoted := strings.Join(old, "\n")
	if places > 1 {
		return fmt.Errorf("the lines to replace occur %d times, not once; add the lines around them: %.120q", places, quoted)
	}
	for _, line := range old {
		if slices.Contains(d.lines, line) {
			continue
		}
		for _, near := range d.lines {
			if !isBlank(line) && strings.Contains(near, strings.TrimSpace(line)) {
				return fmt.Errorf("the lines to replace occur 0 times; copy whole lines exactly: it has %.300q, not %.300q",
					near, line)
			}
		}
		return fmt.Errorf("the lines to replace occur 0 times; it has no line %.300q", line)
	}
	return fmt.Errorf("the lines to replace occur 0 times in that order; copy them exactly, with none left out: %.120q", quoted)
}

func (b block) firstText() int {
	return max(slices.IndexFunc(b.lines, func(line string) bool { return !isBlank(line) }), 0)
}

func (b block) isEdits() bool {
	return !b.whole && len(b.lines) > 0 && searchLine.MatchString(b.lines[b.firstText()])
}

var errMixed = errors.New("its block mixes an edit with other text; leave only edits in it or, " +
	"if those marks are the file's own lines, write " + wholeNote + " after its path")

// replaceWhole makes the block the file's text.
func (b block) replaceWhole(f file) (file, error) {
	d := parse(f.text)
	isNewElision := func(line string) bool { return elision.MatchString(line) && !slices.Contains(d.lines, line) }
	mark := slices.IndexFunc(b.lines, searchLine.MatchString)
	switch {
	case f.exists && slices.Equal(d.lines, b.lines):
		return f, nil
	case f.replaced:
		return f, errors.New("it is given twice; give it once, in full")
	case f.parts != nil:
		return f, errors.New("you have seen only parts of it, so it cannot be replaced whole; give an edit, from " + searchMark + " to " + replaceMark)
	case f.text != "" && !f.seen:
		return f, errors.New("it exists and you have not seen it, so it cannot be replaced whole")
	case b.whole:
	case mark >= 0 && (f.text != "" || slices.Index(b.lines, divideMark) == mark+1):
		return f, errMixed
	case f.text != "" && !slices.ContainsFunc(b.lines, func(line string) bool { return !isBlank(line) }):
		return f, errors.New("its block is empty; to empty it, write " + wholeNote + " after its path")
	case f.text != "" && slices.ContainsFunc(b.lines, isNewElision):
		return f, errors.New("a comment stands in for part of it; write the file in full")
	}
	d.replace(0, len(d.lines), b.lines)
	d.open = false
	return file{text: d.String(), exists: true, seen: true, replaced: true}, nil
}

// replaceParts makes the block's edits in turn. The three marks of an edit are equally long, so
// longer ones can hold lines that look like marks.
func (b block) replaceParts(f file) (file, error) {
	d := parse(f.text)
	d.isProse = f.isProse
	for rest := b.lines; len(rest) > 0; rest = rest[1:] {
		if isBlank(rest[0]) {
			continue
		}
		marks := markLength(searchLine, rest[0])
		if marks == 0 {
			return f, errMixed
		}
		is := func(mark *regexp.Regexp) func(string) bool {
			return func(line string) bool { return markLength(mark, line) == marks }
		}
		isDivider := is(divideLine)
		end := slices.IndexFunc(rest, is(replaceLine))
		divider := slices.IndexFunc(rest[:max(end, 0)], isDivider)
		if divider < 0 {
			return f, errLacksMarks
		}
		old, text := rest[1:divider], rest[divider+1:end]
		if slices.ContainsFunc(text, isDivider) || slices.ContainsFunc(rest[1:end], is(searchLine)) {
			return f, errMarkTwice
		}
		switch places := f.amongParts(d.find(old)); {
		case len(old) == 0 && (f.text != "" || len(d.lines) > 0):
			return f, errors.New("an edit has no lines to replace; copy some from the file, and repeat them with the new ones")
		case len(old) > 0 && !f.exists:
			return f, errNoSuchFile
		case len(places) != 1 && f.isProse:
			if err := d.replacePassage(old, text); err != nil {
				return f, err
			}
		case len(places) != 1:
			return f, d.notOnce(old, len(places))
		default:
			d.replace(places[0], len(old), text)
			f.noteReplaced(places[0], len(old), len(text))
		}
		rest = rest[end:]
	}
	f.text, f.exists = d.String(), true
	return f, nil
}

// amongParts drops the places that the model has not seen, if it has seen any of them.
func (f file) amongParts(places []int) []int {
	if seen := slices.DeleteFunc(slices.Clone(places), func(at int) bool { return f.parts == nil || !f.parts[at] }); len(seen) > 0 {
		return seen
	}
	return places
}

// noteReplaced records that the model knows the lines that it has put in place of old ones.
func (f *file) noteReplaced(at, old, lines int) {
	if f.parts != nil {
		f.parts = slices.Replace(slices.Clone(f.parts), at, at+old, slices.Repeat([]bool{true}, lines)...)
	}
}

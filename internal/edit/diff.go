package edit

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Models miscount lines, which the libraries for patches refuse. So a hunk is found by its
// text, and its numbers only choose between places that have the same text.

const gitHeaders = `diff --git |index |(new|deleted) file mode |similarity index |rename (from|to) `

var (
	gitHeader = regexp.MustCompile(`^(` + gitHeaders + `)`)
	diffLine  = regexp.MustCompile(`^($|[-+ \\]|@@|` + gitHeaders + `)`)
	hunkRange = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`)
)

const noFile = "/dev/null"

func startsFile(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") &&
		strings.HasPrefix(lines[2], "@@")
}

func startsDiff(lines []string) bool {
	return startsFile(lines) || len(lines) > 1 && strings.HasPrefix(lines[0], "diff --git ") && diffLine.MatchString(lines[1])
}

// isDiff is false for a file that is itself a patch.
func (b block) isDiff() bool {
	if b.whole || len(b.lines) == 0 || slices.Contains([]string{".diff", ".patch"}, path.Ext(b.path)) {
		return false
	}
	lines := b.lines[b.firstText():]
	return startsDiff(lines) || strings.HasPrefix(lines[0], "@@ ") || lines[0] == "@@" ||
		b.path != "" && (b.language == "diff" || b.language == "patch")
}

func strayLine(line string) error {
	return refusalf("each line of a diff must start with +, - or a space, and this one does not: %.120q", line)
}

// A hunk puts text in place of old.
type hunk struct {
	old, text []string
	// line is where old is said to start, from 0. It is negative if that is not said.
	line int
	// oldOpen and textOpen say that their last line ends the file without a line break.
	oldOpen, textOpen bool
}

// A patch is the part of a diff that is about one file.
type patch struct {
	from, to string
	hunks    []hunk
}

// readDiff returns the changes in a unified diff. Hunks under no header are for the file named.
func readDiff(lines []string, named string) ([]change, error) {
	patches := []patch{{from: named, to: named}}
	for len(lines) > 0 {
		p, line, n := &patches[len(patches)-1], lines[0], 1
		switch {
		case strings.HasPrefix(line, "diff --git "):
			patches = append(patches, patch{})
		case strings.HasPrefix(line, "rename from "):
			p.from = strings.TrimPrefix(line, "rename from ")
		case strings.HasPrefix(line, "rename to "):
			p.to = strings.TrimPrefix(line, "rename to ")
		case line == "" || gitHeader.MatchString(line):
		case startsFile(lines):
			if p.hunks != nil {
				patches = append(patches, patch{})
				p = &patches[len(patches)-1]
			}
			p.from, p.to = headerPaths(line, lines[1])
			n = 2
		default:
			h, taken, err := readHunk(lines)
			if err != nil {
				return nil, err
			}
			p.hunks, n = append(p.hunks, h), taken
		}
		lines = lines[n:]
	}
	var changes []change
	for i, p := range patches {
		if i == 0 && p.hunks == nil {
			continue
		}
		more, err := p.changes()
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	return changes, nil
}

func headerPaths(minus, plus string) (from, to string) {
	name := func(line string) string {
		line, _, _ = strings.Cut(line[len("--- "):], "\t")
		return strings.Trim(line, `" `)
	}
	from, to = name(minus), name(plus)
	if (from == noFile || strings.HasPrefix(from, "a/")) && (to == noFile || strings.HasPrefix(to, "b/")) {
		return strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	if from != noFile && to != noFile {
		from = to // The first is a name such as calc.py.orig.
	}
	return from, to
}

// readHunk returns the hunk that lines start with, and how many of them it takes.
func readHunk(lines []string) (h hunk, n int, err error) {
	h.line = -1
	oldCount, textCount := -1, -1
	if m := hunkRange.FindStringSubmatch(lines[0]); m != nil {
		h.line, _ = strconv.Atoi(m[1]) // On overflow it names no line.
		oldCount, _ = strconv.Atoi(cmp.Or(m[2], "1"))
		textCount, _ = strconv.Atoi(cmp.Or(m[3], "1"))
		if oldCount > 0 {
			h.line--
		}
	}
	if strings.HasPrefix(lines[0], "@@") {
		n++
	}
	blanks := 0 // empty lines, which are context only if more of the hunk follows
	for ; n < len(lines); n++ {
		line := lines[n]
		// Removing "-- x" and adding "++ y" looks like a header, but completes the counts.
		completes := len(h.old)+blanks+1 == oldCount && len(h.text)+blanks+1 == textCount
		if strings.HasPrefix(line, "@@") || gitHeader.MatchString(line) || startsFile(lines[n:]) && !completes {
			break
		}
		if line == "" {
			blanks++
			continue
		}
		empty := make([]string, blanks)
		h.old, h.text, blanks = append(h.old, empty...), append(h.text, empty...), 0
		switch line[0] {
		case ' ':
			h.old, h.text = append(h.old, line[1:]), append(h.text, line[1:])
		case '-':
			h.old = append(h.old, line[1:])
		case '+':
			h.text = append(h.text, line[1:])
		case '\\':
			before := lines[max(n-1, 0)]
			h.oldOpen = h.oldOpen || !strings.HasPrefix(before, "+")
			h.textOpen = h.textOpen || !strings.HasPrefix(before, "-")
		default:
			return h, n, strayLine(line)
		}
	}
	return h, n, nil
}

func (p patch) changes() ([]change, error) {
	if p.from == "" || p.to == "" {
		return nil, Refusal("a diff names no file; start it with the lines `--- a/PATH` and `+++ b/PATH`, then @@")
	}
	isNew, isRemoved := p.from == noFile, p.to == noFile
	if isNew {
		p.from = p.to
	} else if isRemoved {
		p.to = p.from
	}
	from, fromErr := inProject(p.from)
	to, toErr := inProject(p.to)
	if err := cmp.Or(fromErr, toErr); err != nil || isRemoved {
		return []change{{path: from, remove: true}}, err
	}
	var changes []change
	if from != to {
		changes = append(changes, change{path: from, newPath: to})
	}
	return append(changes, change{path: to, rewrite: func(f file) (file, error) {
		if isNew && f.text != "" {
			return f, errors.New("the diff makes it anew, but it exists")
		}
		return p.apply(f)
	}}), nil
}

func (p patch) apply(f file) (file, error) {
	d, shift := parse(f.text), 0
	for _, h := range p.hunks {
		places := d.find(h.old)
		at := h.line + shift
		switch {
		case len(h.old) > 0 && !f.exists:
			return f, errNoSuchFile
		case len(places) == 1:
			at = places[0]
		case h.line >= 0 && slices.Contains(places, at):
		case len(h.old) == 0:
			return f, errors.New("a hunk does not say where it goes; give it lines of context")
		default:
			return f, d.notOnce(h.old, len(places))
		}
		if at+len(h.old) == len(d.lines) && (h.oldOpen || h.textOpen) {
			d.open = h.textOpen
		}
		d.replace(at, len(h.old), h.text)
		shift += len(h.text) - len(h.old)
	}
	f.text, f.exists = d.String(), true
	return f, nil
}

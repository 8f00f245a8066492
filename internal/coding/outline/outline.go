package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A File is a source file, taken apart.
type File struct {
	Text string
	// Code is Text, byte for byte, with comments as spaces and strings as [Quote].
	Code string
	// Units are in order, and do not overlap.
	Units []Unit
}

// A Unit is a function, with the comment above it, or a statement outside any function.
type Unit struct {
	// Name is set for a function, and for a test that is named by a string.
	Name string
	// Owner names the class, or the type, that it belongs to.
	Owner string
	// IsTitled marks a test that is named by a string.
	IsTitled bool
	Span
	// Heads are the first lines of the blocks around it.
	Heads []Span
}

// A Span is the bytes from Start up to End, which are whole lines.
type Span struct{ Start, End int }

// Title returns the name with its owner's.
func (u Unit) Title() string { return strings.Trim(u.Owner+"."+u.Name, ".") }

// Read finds the units by indentation and brackets. A file in an unknown language has none.
// The result is shared, and must not be changed.
func Read(name, text string) File {
	key := [2]string{name, text}
	f, isKnown := recent.Get(key)
	if !isKnown {
		f = File{Text: text, Code: mask(name, text)}
		f.add(Lines(f.Code, Span{0, len(f.Code)}), Unit{})
		recent.Add(key, f)
	}
	return f
}

// recent spares the lexer, which takes about half a second for 5,000 lines.
var recent, _ = lru.New[[2]string, File](64) // It fails only for a size below one.

// Holding returns the units that hold any of some lines, which are in order and counted from 1.
func (f File) Holding(lines []int) (units []Unit) {
	line, at := 1, 0
	for _, u := range f.Units {
		first := line + strings.Count(f.Text[at:u.Start], "\n")
		line, at = first+strings.Count(f.Of(u.Span), "\n"), u.End
		if i, _ := slices.BinarySearch(lines, first); i < len(lines) && lines[i] < max(line, first+1) {
			units = append(units, u)
		}
	}
	return units
}

// HasTitles reports whether the file has tests that are named by strings.
func (f File) HasTitles() bool {
	return slices.ContainsFunc(f.Units, func(u Unit) bool { return u.IsTitled })
}

// Of returns the text of a span.
func (f File) Of(s Span) string { return f.Text[s.Start:s.End] }

// A Line is one of masked code that is not blank.
type Line struct {
	Span
	Indent int
	// Bare has no space at its ends.
	Bare string
}

// Lines returns the lines in a span of masked code.
func Lines(code string, s Span) (lines []Line) {
	at := s.Start
	for text := range strings.Lines(code[s.Start:s.End]) {
		if bare := strings.TrimSpace(text); bare != "" {
			lines = append(lines, Line{Span{at, at + len(text)}, strings.Index(text, bare), bare})
		}
		at += len(text)
	}
	return lines
}

// Opens returns how many more brackets the line opens than it closes.
func (l Line) Opens() (n int) {
	for _, c := range l.Bare {
		switch c {
		case '(', '[', '{':
			n++
		case ')', ']', '}':
			n--
		}
	}
	return n
}

var (
	goesOn    = regexp.MustCompile(`^(?:[)\]}{]|(?:end|where|else|elif|except|finally)\b)`)
	decorator = regexp.MustCompile(`^(?:@|\[|template\b)`)
)

// statements splits lines at each one that is indented no further than the first, outside brackets.
// Each comes with the place of its header, which follows any decorators.
func statements(lines []Line) (all [][]Line, headers []int) {
	start, header, depth := 0, 0, 0
	for i, line := range lines {
		if i > 0 && depth <= 0 && line.Indent <= lines[start].Indent && !goesOn.MatchString(line.Bare) {
			if depth = 0; !decorator.MatchString(lines[header].Bare) {
				all, headers, start = append(all, lines[start:i]), append(headers, header-start), i
			}
			header = i
		}
		depth += line.Opens()
	}
	if lines != nil && start < len(lines) {
		all, headers = append(all, lines[start:]), append(headers, header-start)
	}
	return all, headers
}

const identifier = `([\pL_$][\pL\pN_$]*)`

var (
	container = regexp.MustCompile(`^(?:type|(?:[^(=]* )?(?:class|impl|trait|namespace|module|mod|object|interface|struct|defmodule|enum|extension))` +
		`(?:<.*?>)? +(?:.* for )?` + identifier)
	method   = regexp.MustCompile(`^func \((?:\w+ )?\*?` + identifier + `[^)]*\) ` + identifier)
	declared = regexp.MustCompile(`^(?:[\w()]+ )*?(?:defp?|func?|function\*?|fn|sub|proc) +(?:\w+[.:])?` + identifier)
	assigned = regexp.MustCompile(`^[^(]*?` + identifier + ` *[=:] *(?:async\b *)?(?:function\b|func\(|\(.*\).*=>|\w+ *=>)`)
	called   = regexp.MustCompile(`^[^=(]*?` + identifier + `(?:<.*>)? *\(`)
	titled   = regexp.MustCompile(`^[\w. ]+[( ]("+)`)
	control  = regexp.MustCompile(`^(?:if|for|while|switch|with|try|return|import|from|var|const|type|using|match)\b`)
)

// add adds the units among lines. outer holds their owner and heads.
func (f *File) add(lines []Line, outer Unit) {
	const deepest = 20
	all, headers := statements(lines)
	for i, statement := range all {
		head, body := statement[headers[i]], statement[headers[i]+1:]
		u := Unit{Owner: outer.Owner, Heads: outer.Heads, Span: Span{f.commentAbove(statement[0].Start), statement[len(statement)-1].End}}
		body = slices.DeleteFunc(slices.Clone(body), func(l Line) bool { return l.Indent <= head.Indent })
		owner := container.FindStringSubmatch(head.Bare)
		if owner == nil {
			f.name(&u, head, body)
		}
		if u.Name == "" && len(body) > 0 && len(u.Heads) < deepest {
			inner, before := Unit{Owner: u.Owner, Heads: append(slices.Clip(u.Heads), head.Span)}, len(f.Units)
			if owner != nil {
				inner.Owner = cmp.Or(u.Owner, owner[1])
			}
			if f.add(body, inner); slices.ContainsFunc(f.Units[before:], func(u Unit) bool { return u.Name != "" }) {
				continue
			}
			f.Units, u.Owner = f.Units[:before], inner.Owner
		}
		f.Units = append(f.Units, u)
	}
}

// name names a statement that defines a function or a test.
func (f *File) name(u *Unit, head Line, body []Line) {
	if m := method.FindStringSubmatch(head.Bare); m != nil {
		u.Owner, u.Name = m[1], m[2]
		return
	}
	m := declared.FindStringSubmatch(head.Bare)
	if m == nil {
		m = assigned.FindStringSubmatch(head.Bare)
	}
	hasBody := len(body) > 0 || strings.HasSuffix(head.Bare, "}")
	if m == nil && hasBody && !control.MatchString(head.Bare) {
		if at := titled.FindStringSubmatchIndex(head.Bare); at != nil {
			holdsTests := slices.ContainsFunc(body, func(l Line) bool {
				return l.Indent == body[0].Indent && titled.MatchString(l.Bare) && (l.Opens() > 1 || strings.HasSuffix(l.Bare, " do"))
			})
			if start := head.Start + head.Indent; !holdsTests {
				u.Name, u.IsTitled = strings.Trim(f.Text[start+at[2]:start+at[3]], "\"'`"), true
			}
			return
		}
		m = called.FindStringSubmatch(head.Bare)
	}
	if m != nil && m[1] != "function" {
		u.Name = m[1]
	}
}

// commentAbove returns where the comment that ends just above a line starts.
func (f *File) commentAbove(start int) int {
	for start > 0 {
		above := strings.LastIndexByte(f.Code[:start-1], '\n') + 1
		if strings.TrimSpace(f.Code[above:start]) != "" || strings.TrimSpace(f.Text[above:start]) == "" {
			break
		}
		start = above
	}
	return start
}

var word = regexp.MustCompile(identifier)

// Words returns the identifiers in a text.
func Words(text string) map[string]bool {
	found := map[string]bool{}
	for _, w := range word.FindAllString(text, -1) {
		found[w] = true
	}
	return found
}

// Uses returns the identifiers in a unit's code.
func (f File) Uses(u Unit) map[string]bool { return Words(f.Code[u.Start:u.End]) }

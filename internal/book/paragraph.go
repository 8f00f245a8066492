package book

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/words"
)

// A Paragraph is the unit that is translated.
type Paragraph struct {
	// Text has a line for each line of verse. Numbered tags stand for its markup: <1>emphasis or a link</1>, and <2/> for code or a picture.
	Text string
	// Translation is in the same form. If its tags or lines differ, they are put back by [Mend].
	Translation string
	IsHeading   bool

	tags []tag
	// edges holds the markup before, between and after the lines.
	edges []string
}

// A tag is markup, and for a word what a reader sees of it.
type tag struct{ opening, closing, text string }

var anyTag = regexp.MustCompile(`<(/?)(\d{1,6}) ?(/?)>`)

// Plain returns a paragraph's text without its tags.
func Plain(text string) string { return strings.TrimSpace(anyTag.ReplaceAllString(text, "")) }

// Words says what the tags for code and the like stand for.
func (p *Paragraph) Words() (legend []string) {
	const widest = 60
	for i, t := range p.tags {
		if t.text != "" {
			legend = append(legend, fmt.Sprintf("<%d/> is %s", i+1, report.Clip(strings.Join(strings.Fields(t.text), " "), widest)))
		}
	}
	return legend
}

// A place is where a tag stands.
type place struct {
	line int
	// inside is the number of the pair around it, if any.
	inside  string
	isEmpty bool
}

// placesIn returns the tags of a text in order, and the place of each. problem says why they do not nest.
func placesIn(text string) (tags []string, places map[string]place, problem string) {
	places = map[string]place{}
	open, done, line := []string{""}, 0, 0
	for _, at := range anyTag.FindAllStringSubmatchIndex(text, -1) {
		before, number := text[done:at[0]], text[at[4]:at[5]]
		name := strings.ReplaceAll(text[at[0]:at[1]], " ", "")
		done, line = at[1], line+strings.Count(before, "\n")
		here := place{line: line}
		if _, seen := places[name]; seen {
			return nil, nil, "has " + name + " twice"
		} else if at[2] < at[3] {
			if open[len(open)-1] != number {
				return nil, nil, "has " + name + " where no <" + number + "> is open"
			}
			open, here.isEmpty = open[:len(open)-1], tags[len(tags)-1] == "<"+number+">" && strings.TrimSpace(before) == ""
		}
		if here.inside = open[len(open)-1]; at[2] == at[3] && at[6] == at[7] {
			open = append(open, number)
		}
		tags, places[name] = append(tags, name), here
	}
	return tags, places, ""
}

// Misfit says how the lines or tags of a translation differ from those of its source, or is "". Tags may change places within a line.
func Misfit(source, translation string) string {
	if want, got := strings.Count(source, "\n")+1, strings.Count(translation, "\n")+1; got != want {
		return fmt.Sprintf("has %s, and the source %d", report.Count(got, "line"), want)
	}
	tags, want, _ := placesIn(source)
	own, got, problem := placesIn(translation)
	if problem != "" {
		return problem
	}
	for _, name := range tags {
		switch at, found := got[name]; {
		case !found:
			return "lacks the tag " + name
		case at.line != want[name].line:
			return fmt.Sprintf("has %s outside line %d", name, want[name].line+1)
		case at.inside != want[name].inside:
			return "nests " + name + " otherwise than the source"
		case at.isEmpty && !want[name].isEmpty:
			return "has nothing before " + name
		}
	}
	for _, name := range own {
		if _, found := want[name]; !found {
			return "has the tag " + name + ", which the source lacks"
		}
	}
	return ""
}

var tagOrBreak = regexp.MustCompile(anyTag.String() + `|\n`)

// Mend gives a translation that misfits the tags and lines of its source, as far along the text as they are there.
func Mend(source, translation string) string {
	if Misfit(source, translation) == "" {
		return translation
	}
	for anyTag.MatchString(translation) { // To take one out may form another.
		translation = Plain(translation)
	}
	text := strings.Join(strings.Fields(translation), " ")
	whole := max(1, len(tagOrBreak.ReplaceAllString(source, "")))
	var out strings.Builder
	read, seen, done := 0, 0, 0
	for _, at := range tagOrBreak.FindAllStringIndex(source, -1) {
		next := done
		if seen += at[0] - read; at[0] > read {
			next = boundaryFrom(text, max(done+1, seen*len(text)/whole))
		}
		out.WriteString(text[done:next] + source[at[0]:at[1]])
		read, done = at[1], next
	}
	return out.String() + text[done:]
}

// boundaryFrom returns the first place, from at on, that is inside no word.
func boundaryFrom(text string, at int) int {
	for ; at < len(text); at++ {
		if r, _ := utf8.DecodeRuneInString(text[at:]); r == ' ' || words.IsUnspaced(r) && !unicode.IsMark(r) {
			return at
		}
	}
	return len(text)
}

var (
	spaceAfterOpening  = regexp.MustCompile(`((?:<\d+>)+) +`)
	spaceBeforeClosing = regexp.MustCompile(` +((?:</\d+>)+)`)
)

// fill returns a paragraph in its file's markup: its translation, or without one its source.
// escape is given each run of text, and retag, if set, each tag.
func (p *Paragraph) fill(escape func(string) string, retag func(tag) tag) string {
	text := Mend(p.Text, printable(cmp.Or(p.Translation, p.Text)))
	text = spaceBeforeClosing.ReplaceAllString(spaceAfterOpening.ReplaceAllString(text, " $1"), "$1 ")
	var out strings.Builder
	write := func(text string) { out.WriteString(escape(strings.ReplaceAll(text, disguise, "<"))) }
	for i, line := range strings.Split(text, "\n") {
		out.WriteString(p.edges[i])
		line, done := strings.TrimSpace(spaces.ReplaceAllString(line, " ")), 0
		for _, at := range anyTag.FindAllStringSubmatchIndex(line, -1) {
			n, _ := strconv.Atoi(line[at[4]:at[5]]) // It is digits.
			t := p.tags[n-1]
			if retag != nil {
				t = retag(t)
			}
			if at[2] < at[3] {
				t.opening = t.closing
			}
			write(line[done:at[0]])
			before, after := t.spaces(line[done:at[0]], line[at[1]:], strings.HasSuffix(out.String(), "`"))
			out.WriteString(before + t.opening + after)
			done = at[1]
		}
		write(line[done:])
	}
	return out.String() + p.edges[len(p.edges)-1]
}

var bareAddress = regexp.MustCompile(`^[\w.+-]+(?:://|@|\.)`)

// spaces keeps a word of Markdown from running into what stands around it, as it would in a script without spaces.
func (t tag) spaces(earlier, later string, followsCode bool) (before, after string) {
	last, _ := utf8.DecodeLastRuneInString(earlier)
	next, _ := utf8.DecodeRuneInString(later)
	joins := func(r rune) bool {
		return r != utf8.RuneError && !unicode.IsSpace(r) && (r > unicode.MaxASCII || unicode.IsLetter(r))
	}
	isAddress := t.text != "" && bareAddress.MatchString(t.opening)
	if followsCode && strings.HasPrefix(t.opening, "`") || isAddress && joins(last) {
		before = " "
	}
	if isAddress && (joins(next) || next == '<' && !strings.HasPrefix(later, "</")) {
		after = " "
	}
	return before, after
}

// printable leaves out what XML forbids, and what a terminal would act on.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, text)
}

func fillAll(paragraphs []*Paragraph, escape func(string) string, retag func(tag) tag) string {
	var out strings.Builder
	for _, p := range paragraphs {
		out.WriteString(p.fill(escape, retag))
	}
	return out.String()
}

func asItIs(text string) string { return text }

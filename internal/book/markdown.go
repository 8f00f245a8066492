package book

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/hone/hone/internal/prose/markdown"
)

// shortestChapter is the size in bytes below which a section stays with the next.
const shortestChapter = 1500

var tableRule = regexp.MustCompile(`(?m)^[ \t>]*\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?[ \t\r]*$`)

// readMarkdown starts a chapter at each heading of the first two levels.
func readMarkdown(f *file) (chapters []Chapter) {
	d := markdown.Parse(f.source)
	size, done := shortestChapter, 0
	for _, r := range d.Blocks {
		lineStart := strings.LastIndexByte(f.source[:r.Start], '\n') + 1
		_, isHeading := slices.BinarySearch(d.Headings, lineStart)
		if r.Start < done || !isHeading && slices.Contains(markdown.Overlapping(d.Doubtful, r), r) { // That may be code.
			continue
		}
		done = r.End
		parts, lead := []markdown.Range{r}, f.source[lineStart:r.Start]
		isTable := tableRule.MatchString(r.Of(f.source))
		if isTable {
			parts = cellsOf(d, r)
		}
		for _, part := range parts {
			paragraphs := f.add(markdownBlock(d, part, lead, isHeading || isTable))
			if len(paragraphs) == 0 {
				continue
			}
			if chapters == nil || isHeading && strings.Count(lead, "#") <= 2 && size >= shortestChapter {
				chapters, size = append(chapters, Chapter{}), 0
			}
			c := &chapters[len(chapters)-1]
			if paragraphs[0].IsHeading = isHeading; isHeading && c.Name == "" {
				c.Name = Plain(paragraphs[0].Text)
			}
			c.Paragraphs, size = append(c.Paragraphs, paragraphs...), size+part.End-part.Start
		}
	}
	return chapters
}

// cellsOf parts a table at its bars and at the ends of its lines.
func cellsOf(d *markdown.Document, table markdown.Range) (cells []markdown.Range) {
	start := table.Start
	for at := start; at <= table.End; at++ {
		isBar := at < table.End && d.Source[at] == '|' && (at == 0 || d.Source[at-1] != '\\') &&
			len(d.PiecesIn(markdown.Range{Start: at, End: at + 1})) == 0
		if at == table.End || isBar || d.Source[at] == '\n' {
			cell := strings.TrimRight(d.Source[start:at], " \t\r")
			text := strings.TrimLeft(cell, " \t>")
			cells, start = append(cells, markdown.Range{Start: start + len(cell) - len(text), End: start + len(cell)}), at+1
		}
	}
	return cells
}

// markdownBlock takes the lead of the block's first line, such as a list's marker, and whether it must stay on that line.
func markdownBlock(d *markdown.Document, r markdown.Range, lead string, isOneLine bool) block {
	paragraphs := paragraphsOf(markdownTokens(d, r))
	return block{r.Start, r.End, paragraphs, func(e Edition, source string) string {
		text := closingHash.ReplaceAllString(writeMarkdown(paragraphs, source), ` \$1`)
		// What stands around the text, such as a task's box or a heading's id, must not be doubled.
		last := paragraphs[len(paragraphs)-1]
		before, after := paragraphs[0].edges[0], last.edges[len(last.edges)-1]
		newline := "\n"
		if strings.HasPrefix(d.Source[r.End:], "\r") {
			newline = "\r\n"
		}
		switch {
		case !e.Bilingual:
		case strings.Trim(before+after, " *_") != "" && strings.HasSuffix(source, after):
			text = strings.TrimSuffix(source, after) + "<br>" + strings.TrimPrefix(text, before)
		case isOneLine || strings.Trim(lead, " \t>") != "":
			text = source + "<br>" + text
		default:
			text = source + newline + strings.TrimRight(lead, " \t") + newline + lead + text
		}
		if anchor := d.Anchors[r.Start]; anchor != "" && !strings.Contains(source, "#"+anchor) { // Links go by the heading's old words.
			return `<a id="` + html.EscapeString(anchor) + `"></a>` + text
		}
		return text
	}}
}

// special matches what could be markup in Markdown or in one of its dialects.
var (
	special     = regexp.MustCompile("[][\\\\*_`<>|$~{}&]|^ *[-+#=:]|!$")
	closingHash = regexp.MustCompile(` (#+)$`)
	listNumber  = regexp.MustCompile(`^( *\d+)([.)](?: |$))`)
	escapedMark = regexp.MustCompile(`\\([[:punct:]])`)
)

func escapeMarkdown(text string) string {
	text = special.ReplaceAllStringFunc(text, func(mark string) string { return mark[:len(mark)-1] + `\` + mark[len(mark)-1:] })
	return listNumber.ReplaceAllString(text, `$1\$2`)
}

// writeMarkdown returns the plainest form that is read with the same markup as the source. Emphasis
// may need HTML, since Markdown does not always see it in a script without spaces.
func writeMarkdown(paragraphs []*Paragraph, source string) string {
	emphasis := func(one, two [2]string) func(tag) tag {
		return func(t tag) tag {
			if marks, is := map[string][2]string{"*": one, "_": one, "**": two, "__": two}[t.opening]; is {
				t.opening, t.closing = marks[0], marks[1]
			}
			return t
		}
	}
	var own strings.Builder
	for _, p := range paragraphs {
		own.WriteString(Plain(p.Text))
	}
	escape := func(text string) string {
		isNew := func(mark string) bool { return mark != "!" && !strings.Contains(own.String(), strings.TrimSpace(mark)) }
		if escapedMark.MatchString(source) || strings.Contains(text, "<") || slices.ContainsFunc(special.FindAllString(text, -1), isNew) {
			return escapeMarkdown(text)
		}
		return text
	}
	want := shapeOf(source)
	for _, text := range []string{fillAll(paragraphs, escape, nil), fillAll(paragraphs, escapeMarkdown, emphasis([2]string{"*", "*"}, [2]string{"**", "**"}))} {
		if slices.Equal(shapeOf(text), want) {
			return text
		}
	}
	return fillAll(paragraphs, escapeMarkdown, emphasis([2]string{"<em>", "</em>"}, [2]string{"<strong>", "</strong>"}))
}

var commonMark = goldmark.DefaultParser()

// shapeOf lists the markup that a reader of Markdown finds in a text.
func shapeOf(text string) (kinds []string) {
	_ = ast.Walk(commonMark.Parse(gmtext.NewReader([]byte(text))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, is := node.(*ast.Link); is && entering {
			kinds = append(kinds, string(link.Destination))
		} else if entering && node.Kind() != ast.KindText && node.Kind() != ast.KindBlockquote && node.Kind() != ast.KindParagraph {
			kinds = append(kinds, node.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	slices.Sort(kinds)
	return kinds
}

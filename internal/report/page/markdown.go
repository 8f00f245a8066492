package page

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/report"
)

// A comment on GitHub holds only 65,536 characters.
const (
	mostMarkdownPairs = 10
	mostMarkdownRunes = 500
)

// WriteMarkdown writes the page in GitHub's Markdown.
func (p Page) WriteMarkdown(w io.Writer) error {
	blocks := []string{"## " + inline(p.Title)}
	for _, s := range p.Sections {
		if s.Bars, s.Changes, s.Chart, s.Diffs = nil, nil, nil, nil; s.OnlyHTML || s.IsBlank() {
			continue
		}
		blocks = append(blocks, "### "+inline(s.Title))
		if s.Table != nil {
			blocks = append(blocks, markdownTable(s))
		}
		s = s.Shortened(mostMarkdownPairs)
		for _, pair := range s.Pairs {
			blocks = append(blocks, markdownPair(pair))
		}
		for _, note := range s.Notes {
			blocks = append(blocks, inline(note))
		}
	}
	_, err := fmt.Fprintf(w, "%s\n\n**%s**\n", strings.Join(blocks, "\n\n"), inline(p.Lead))
	return err
}

func markdownTable(s Section) string {
	alignment := " --: |"
	if s.Prose {
		alignment = " --- |"
	}
	var lines []string
	for i, row := range s.Table {
		line := "|"
		for _, cell := range row {
			line += " " + inline(cell) + " |"
		}
		if lines = append(lines, line); i == 0 {
			lines = append(lines, "| --- |"+strings.Repeat(alignment, len(row)-1))
		}
	}
	return strings.Join(lines, "\n")
}

// markdownPair is HTML on one line, since a blank line would let Markdown start again.
func markdownPair(p Pair) string {
	a, b := p.Sides[0], p.Sides[1]
	return fmt.Sprintf("<details><summary>%s</summary><p>%s</p><table><tr><th>%s</th><th>%s</th></tr>"+
		"<tr><td><pre>%s</pre></td><td><pre>%s</pre></td></tr></table></details>",
		inHTML(p.Title), inHTML(p.About), inHTML(a.Label), inHTML(b.Label), inPre(a.Body), inPre(b.Body))
}

var (
	// markup matches what Markdown or GitHub would act on, inside a line or at its start.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$]|://|(?i:www)\\.|^[-+](?:[- ]|$)|^\\d+[.)](?: |$)")
	// A word joiner, which cannot be seen, keeps @name and #12 from notifying anyone.
	unmention = strings.NewReplacer("@", "@\u2060", "#", "#\u2060")
)

func inline(text string) string {
	text = strings.Join(strings.Fields(printable(text)), " ")
	return unmention.Replace(markup.ReplaceAllStringFunc(text, func(found string) string {
		at := strings.IndexFunc(found, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return found[:at] + `\` + found[at:]
	}))
}

func inHTML(text string) string {
	return html.EscapeString(unmention.Replace(report.Clip(printable(text), 200)))
}

// inPre wraps the lines, since GitHub would not.
func inPre(text string) string {
	const width = 50
	if runes := []rune(text); len(runes) > mostMarkdownRunes {
		text = string(runes[:mostMarkdownRunes]) + "…"
	}
	return strings.ReplaceAll(html.EscapeString(strings.Join(report.Wrap(printable(text), width), "\n")), "\n", "&#10;")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

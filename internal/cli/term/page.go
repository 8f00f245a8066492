package term

import (
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
)

// Page prints a report's sections, and then its conclusion.
func (p *Printer) Page(whole page.Page) {
	const mostPairs = 3
	for _, s := range whole.Sections {
		if s.Chart, s.Changes = nil, nil; s.OnlyHTML || s.IsBlank() {
			continue
		}
		p.Line(Span{Bold, s.Title})
		rows := s.Table
		if rows == nil && s.Bars != nil {
			rows = [][]string{nil}
			for _, bar := range s.Bars {
				rows = append(rows, []string{bar.Label, Bar(bar.Share), bar.Text})
			}
		}
		p.Table(rows)
		s = s.Shortened(mostPairs)
		for _, pair := range s.Pairs {
			p.pair(pair)
		}
		for _, note := range s.Notes {
			p.Linef("%s", note)
		}
		p.Linef("")
	}
	p.Line(Span{Bold, whole.Lead})
}

// pair prints the start of two texts in columns.
func (p *Printer) pair(pair page.Pair) {
	const mostLines, indent, rule = 8, "  ", " │ "
	whole := min(p.width(100), 160)
	width := max(10, (whole-len(indent)-uniseg.StringWidth(rule))/2)
	p.Line(Span{Plain, report.Clip(pair.Title, whole/2) + "  "}, Span{Dim, report.Clip(pair.About, whole/2)})
	var columns [2][]string
	for i, side := range pair.Sides {
		lines := report.Wrap(safe(side.Body), width)
		if len(lines) > mostLines {
			lines = append(lines[:mostLines-1], "…")
		}
		columns[i] = append([]string{report.Clip(safe(side.Label), width)}, lines...)
	}
	style := Dim
	for row := range max(len(columns[0]), len(columns[1])) {
		var cells [2]string
		for i, lines := range columns {
			if row < len(lines) {
				cells[i] = lines[row]
			}
		}
		padding := strings.Repeat(" ", max(0, width-uniseg.StringWidth(cells[0])))
		p.Line(Span{style, strings.TrimRight(indent+cells[0]+padding+rule+cells[1], " ")})
		style = Plain
	}
	for _, note := range pair.Notes {
		p.Linef("%s%s", indent, note)
	}
}

// width returns the terminal's, or otherwise if there is none.
func (p *Printer) width(otherwise int) int {
	if width, _, err := term.GetSize(int(p.file.Fd())); err == nil && width >= 2 {
		return width
	}
	return otherwise
}

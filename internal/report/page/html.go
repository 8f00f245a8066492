package page

import (
	"embed"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/hone/hone/internal/report"
)

//go:embed *.html
var files embed.FS

// Style is the style sheet of a page.
//
//go:embed page.css
var Style string

// Templates returns a new set that has "sections.html", which renders sections.
func Templates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"percent": percent, "rate": report.Percent, "style": func() template.CSS { return template.CSS(Style) },
		"axis": axisOf, "diffLines": diffLines,
	}).ParseFS(files, "*.html"))
}

// WriteHTML writes the page as one file that needs no other.
func (p Page) WriteHTML(w io.Writer) error { return Templates().ExecuteTemplate(w, "page.html", p) }

// diffLines returns the lines of a diff, each labelled with its class in the style sheet.
func diffLines(diff string) (lines []Text) {
	inHunk := false
	for line := range strings.Lines(diff) {
		class := "meta"
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "@@"):
			inHunk = line[0] == '@'
		case inHunk:
			class = map[byte]string{'+': "added", '-': "removed"}[line[0]]
		}
		lines = append(lines, Text{class, line})
	}
	return lines
}

// An axis reaches this many points to each side of zero.
type axis int

func axisOf(changes []Change) axis {
	widest := 0.1
	for _, c := range changes {
		widest = max(widest, -c.Difference().Low, c.Difference().High)
	}
	return axis(10 * math.Ceil(10*widest))
}

// X returns the place of a difference.
func (a axis) X(difference float64) string { return percent(0.5 + 50*difference/float64(a)) }

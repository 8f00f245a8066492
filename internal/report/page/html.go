package page

import (
	"embed"
	"html/template"
	"io"
	"math"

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
		"axis": axisOf,
	}).ParseFS(files, "*.html"))
}

// WriteHTML writes the page as one file that needs no other.
func (p Page) WriteHTML(w io.Writer) error { return Templates().ExecuteTemplate(w, "page.html", p) }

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

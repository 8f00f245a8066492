// Package html writes reports as single HTML files, with charts and no script.
package html

import (
	"embed"
	"html/template"
	"io"

	"github.com/hone/hone/internal/measure/stats"
	"github.com/hone/hone/internal/report"
)

//go:embed *.html
var files embed.FS

// Style is the style sheet of a page.
//
//go:embed page.css
var Style string

// A Page is a report. All of its text is escaped.
type Page struct {
	Title, Lead string
	Sections    []Section
}

// A Section has any of a chart, a table and notes.
type Section struct {
	Title string
	Chart *Chart
	Bars  []Bar
	// Table starts with its header. It holds figures, unless Prose is set.
	Table [][]string
	Prose bool
	Notes []string
}

// A Bar is one row of a chart.
type Bar struct {
	Label, Text string
	// Share is its length, from 0 to 1.
	Share    float64
	Interval *stats.Estimate
}

// RateBar returns the bar of a rate, with its interval.
func RateBar(label string, rate stats.Estimate) Bar {
	return Bar{Label: label, Text: report.Percent(rate.Value), Share: rate.Value, Interval: &rate}
}

// Templates returns a new set that has "sections.html", which renders sections.
func Templates() *template.Template {
	style := func() template.CSS { return template.CSS(Style) }
	return template.Must(template.New("").Funcs(template.FuncMap{"percent": percent, "rate": report.Percent, "style": style}).ParseFS(files, "*.html"))
}

// Write renders p.
func Write(w io.Writer, p Page) error { return Templates().ExecuteTemplate(w, "page.html", p) }

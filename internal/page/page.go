// Package page writes reports as single HTML files, with charts and no script.
package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/words"
)

//go:embed page.html
var layout string

// A Page is a report. All of its text is escaped.
type Page struct {
	Title, Lead string
	Sections    []Section
}

// A Section has any of a chart, a table and notes.
type Section struct {
	Title string
	Bars  []Bar
	// Table starts with its header.
	Table [][]string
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
	return Bar{Label: label, Text: words.Percent(rate.Value), Share: rate.Value, Interval: &rate}
}

// Write renders p.
func Write(w io.Writer, p Page) error {
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	t, err := template.New("page").Funcs(template.FuncMap{"percent": percent}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// Package page holds a report, and draws it as Markdown or as one HTML file with charts and
// no script. Package term draws it for the terminal. In each, the report's text stays text.
package page

import (
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
)

// A Page is a report.
type Page struct {
	Title string
	// Lead is the conclusion. It opens the HTML, and closes the other forms.
	Lead     string
	Sections []Section
}

// A Section has any of charts, a table, texts side by side and notes. Only HTML has
// the charts, but the terminal draws Bars that come without a Table.
type Section struct {
	Title   string
	Chart   *Chart
	Bars    []Bar
	Changes []Change
	// Table starts with its header. It holds figures, unless Prose is set.
	Table [][]string
	Prose bool
	Pairs []Pair
	// Diffs are unified diffs, which only HTML shows.
	Diffs []Text
	Notes []string
	// OnlyHTML keeps the section out of the shorter forms.
	OnlyHTML bool
}

// IsBlank reports whether the section has nothing to show.
func (s Section) IsBlank() bool {
	return s.Chart == nil && len(s.Bars)+len(s.Changes)+len(s.Table)+len(s.Pairs)+len(s.Diffs)+len(s.Notes) == 0
}

// A Bar is one row of a chart.
type Bar struct {
	Label, Text string
	// Share is its length, from 0 to 1.
	Share    float64
	Interval *stats.Estimate
	// Baseline draws it in grey, as what the other bars are compared with.
	Baseline bool
}

// RateBar returns the bar of a rate, with its interval.
func RateBar(label string, rate stats.Estimate) Bar {
	return Bar{Label: label, Text: report.Percent(rate.Value), Share: rate.Value, Interval: &rate}
}

// A Change is a paired difference, drawn with its interval against zero.
type Change struct {
	Label string
	stats.Pairs
}

// A Pair is two texts side by side.
type Pair struct {
	Title, About string
	Sides        [2]Text
	// Notes, such as faults, follow the texts.
	Notes []string `json:",omitempty"`
}

// A Text is shown as it was written, under a label.
type Text struct{ Label, Body string }

// Shortened returns the section with at most n pairs, and a note of any others.
func (s Section) Shortened(n int) Section {
	if len(s.Pairs) > n {
		rest := "And " + report.Count(len(s.Pairs)-n, "other") + "; --json has them all."
		s.Pairs, s.Notes = s.Pairs[:n], append([]string{rest}, s.Notes...)
	}
	return s
}

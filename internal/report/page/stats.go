package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/measure/summary"
	"github.com/hone/hone/internal/report"
)

// OfRuns shows the trend across a spec's versions, and where the runs of the last one get stuck.
func OfRuns(s summary.Spec) Page {
	last := s.Versions[len(s.Versions)-1]
	p := Page{Title: s.Spec, Lead: last.Headline()}
	if len(s.Versions) > 1 {
		p.Lead = fmt.Sprintf("Version %d: %s", len(s.Versions), last.Headline())
		p.Sections = []Section{trend(s)}
	}
	bar := func(label string, n, of int) Bar {
		return Bar{Label: label, Text: fmt.Sprintf("%d of %d", n, of), Share: float64(n) / float64(of)}
	}
	ends := Section{Title: "Why runs stopped", Notes: last.Warnings}
	for _, stop := range last.CommonEndings() {
		ends.Bars = append(ends.Bars, bar(stop, last.Endings[stop], last.Runs))
	}
	rounds := Section{Title: fmt.Sprintf("Rounds per run, %.1f on average", last.MeanRounds)}
	for n, runs := range last.Rounds {
		if runs > 0 {
			rounds.Bars = append(rounds.Bars, bar(report.Count(n, "round"), runs, last.Runs))
		}
	}
	const mostShown = 20
	criteria := Section{Title: "Drafts that failed each criterion"}
	for _, c := range last.Criteria {
		b := bar(c.ID, c.Failed, c.Drafts)
		if c.FailedAtEnd > 0 {
			b.Text += fmt.Sprintf(", %d at the end", c.FailedAtEnd)
		}
		criteria.Bars = append(criteria.Bars, b)
		for _, judge := range slices.Sorted(maps.Keys(c.Judges)) {
			criteria.Notes = append(criteria.Notes, fmt.Sprintf("%s gave %d of the %d verdicts on %s.", judge, c.Judges[judge], c.Drafts, c.ID))
		}
	}
	slices.SortStableFunc(criteria.Bars, func(a, b Bar) int { return cmp.Compare(b.Share, a.Share) })
	criteria.Bars = criteria.Bars[:min(mostShown, len(criteria.Bars))]
	for _, trade := range last.Trades[:min(mostShown, len(last.Trades))] {
		criteria.Notes = append(criteria.Notes, trade.String())
	}
	p.Sections = append(p.Sections, ends, rounds, criteria)
	return p
}

func trend(s summary.Spec) Section {
	const mostShown = 12
	section := Section{
		Title: "Versions",
		Chart: &Chart{Lines: []Line{{Name: "first draft"}, {Name: "final"}}},
		Table: [][]string{{"Version", "Last run", "Runs", "First draft", "Passed (95% interval)", "Tokens per pass", "Writer"}},
		Notes: []string{s.Trend(), "What follows is about the last version alone."},
	}
	chart := section.Chart
	for i := max(0, len(s.Versions)-mostShown); i < len(s.Versions); i++ {
		v, number, tokens := &s.Versions[i], fmt.Sprint(i+1), "-"
		if v.TokensPerPass != nil {
			tokens = fmt.Sprintf("%.0f", *v.TokensPerPass)
		}
		chart.Labels = append(chart.Labels, number)
		chart.Lines[0].Rates = append(chart.Lines[0].Rates, &v.FirstDraftRate)
		chart.Lines[1].Rates = append(chart.Lines[1].Rates, &v.PassRate)
		section.Table = append(section.Table, []string{
			number, v.LastRun.Format("2006-01-02 15:04"), fmt.Sprint(v.Runs), report.Percent(v.FirstDraftRate.Value),
			v.PassRate.String(), tokens, strings.Join(v.Writers, ", "),
		})
	}
	return section
}

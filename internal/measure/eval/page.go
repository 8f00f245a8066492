package eval

import (
	"fmt"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
)

// Page returns the report as people are shown it.
func (r Report) Page() page.Page {
	var rates, costs, rounds []page.Bar
	dearest := 1.0
	for _, m := range r.Methods() {
		if m.TokensPerPass != nil {
			dearest = max(dearest, *m.TokensPerPass)
		}
	}
	for _, m := range r.Methods() {
		rates = append(rates, page.RateBar(m.Name, m.PassRate))
		if m.TokensPerPass != nil {
			costs = append(costs, page.Bar{
				Label: m.Name, Share: *m.TokensPerPass / dearest,
				Text: fmt.Sprintf("%.0f", *m.TokensPerPass),
			})
		}
	}
	for _, round := range r.Rounds {
		rounds = append(rounds, page.RateBar(report.Count(round.N, "round"), round.PassRate))
	}
	return page.Page{Title: "Did the loop pay on " + r.Spec + "?", Lead: r.Conclusion, Sections: []page.Section{
		{Title: "Cases passed", Bars: rates, Table: r.MethodTable(), Notes: r.Notes()},
		{Title: "Tokens per passed case", Bars: costs, OnlyHTML: true},
		{Title: "What each round brought", Bars: rounds, Table: r.RoundTable()},
		{Title: "Method", OnlyHTML: true, Notes: []string{
			"All three share their first drafts. Resampling asks again, with no feedback, " +
				"for the cases that still fail, until it has spent as many tokens as the loop.",
			"The lines on the bars are 95% intervals (Wilson). Differences are paired by case (Agresti and Min).",
		}},
	}}
}

package eval

import (
	"fmt"
	"io"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/html"
)

// WriteHTML writes the report as one page that needs no other file.
func (r Report) WriteHTML(w io.Writer) error {
	var rates, costs, rounds []html.Bar
	dearest := 1.0
	for _, m := range r.Methods() {
		if m.TokensPerPass != nil {
			dearest = max(dearest, *m.TokensPerPass)
		}
	}
	for _, m := range r.Methods() {
		rates = append(rates, html.RateBar(m.Name, m.PassRate))
		if m.TokensPerPass != nil {
			costs = append(costs, html.Bar{
				Label: m.Name, Share: *m.TokensPerPass / dearest,
				Text: fmt.Sprintf("%.0f", *m.TokensPerPass),
			})
		}
	}
	for _, round := range r.Rounds {
		rounds = append(rounds, html.RateBar(report.Count(round.N, "round"), round.PassRate))
	}
	return html.Write(w, html.Page{Title: "Did the loop pay on " + r.Spec + "?", Lead: r.Conclusion, Sections: []html.Section{
		{Title: "Cases passed", Bars: rates, Table: r.MethodTable(), Notes: r.Notes()},
		{Title: "Tokens per passed case", Bars: costs},
		{Title: "What each round brought", Bars: rounds, Table: r.RoundTable()},
		{Title: "Method", Notes: []string{
			"All three share their first drafts. Resampling asks again, with no feedback, " +
				"for the cases that still fail, until it has spent as many tokens as the loop.",
			"The lines on the bars are 95% intervals (Wilson). Differences are paired by case (Agresti and Min).",
		}},
	}})
}

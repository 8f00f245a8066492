package train

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/stats"
)

func (r Result) withBase() []finetune.Round {
	return append([]finetune.Round{{Scores: r.BaseScores}}, r.Rounds...)
}

// RoundTable has each split by round, with 95% intervals.
func (r Result) RoundTable() [][]string {
	rows := [][]string{{"", "Corrections", "Practice", "Validation", "Retention"}}
	for _, round := range r.withBase() {
		rows = append(rows, []string{round.Title(), strconv.Itoa(round.Corrections), round.Practice.String(), round.Validation.String(), round.Retention.String()})
	}
	return rows
}

// TestTable has the kept round beside its controls. It is nil while the test is sealed.
func (r Result) TestTable() [][]string {
	if r.Test == nil {
		return nil
	}
	kept := r.Rounds[r.BestRound-1]
	rows := [][]string{{"", "Test", "Retention"}, {kept.Title(), r.Test.String(), kept.Retention.String()}}
	for _, c := range r.Controls {
		rows = append(rows, []string{c.Name, c.Test.String(), c.Retention.String()})
	}
	return rows
}

// Method says what the held-out scores mean.
func (r Result) Method() string {
	return map[string]string{
		gate.HoldOutPhrasings: "hone held out phrasings within each group: the scores are for trained facts, asked in new words.",
		gate.HoldOutGroups:    "hone held out whole groups: the scores are for problems that were never trained on.",
		gate.HoldOutGiven:     "The dataset gave its own splits.",
	}[r.HeldOut] + " Intervals are 95% (Wilson)."
}

// Conclusion is the result in one line.
func (r Result) Conclusion() string {
	text := cmp.Or(string(r.Stop), "unfinished") + " · " + report.Count(len(r.Rounds), "round")
	if r.BestRound > 0 {
		text += fmt.Sprintf(" · kept round %d · validation %s of a target of %g%%", r.BestRound,
			report.Percent(r.Rounds[r.BestRound-1].Validation.PassRate.Value), r.Target)
	}
	if r.Test != nil {
		text += " · test " + r.Test.String()
	}
	return text
}

// Page returns the report, with each split's curve.
func (r Result) Page() page.Page {
	chart := &page.Chart{Target: r.Target / 100, Lines: []page.Line{{Name: practiceSplit}, {Name: validationSplit}, {Name: retentionSplit}}}
	for _, round := range r.withBase() {
		chart.Labels = append(chart.Labels, round.Title())
		for i, score := range []*finetune.Score{round.Practice, round.Validation, round.Retention} {
			var rate *stats.Estimate
			if score != nil {
				rate = &score.PassRate
			}
			chart.Lines[i].Rates = append(chart.Lines[i].Rates, rate)
		}
	}
	sections := []page.Section{
		{Title: "Each split by round", Chart: chart, Table: r.RoundTable(), Notes: append([]string{r.Method()}, r.Warnings...)},
	}
	if r.Test != nil {
		bars := []page.Bar{page.RateBar(r.Rounds[r.BestRound-1].Title(), r.Test.PassRate)}
		for _, c := range r.Controls {
			bars = append(bars, page.RateBar(c.Name, c.Test.PassRate))
		}
		sections = append(sections, page.Section{Title: "The sealed test", Bars: bars, Table: r.TestTable()})
	}
	if len(r.Wrong) > 0 {
		wrong := [][]string{{"Split", "Prompt", "Answer", "The adapter said"}}
		for _, m := range r.Wrong {
			wrong = append(wrong, []string{m.Split, m.Prompt, m.Answer, m.Output})
		}
		sections = append(sections, page.Section{Title: "Still wrong", Table: wrong, Prose: true})
	}
	return page.Page{Title: "Training " + r.Name, Lead: r.Conclusion(), Sections: sections}
}

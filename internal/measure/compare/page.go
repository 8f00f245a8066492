package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/stats"
)

// Page returns the report as people are shown it.
func (r Report) Page() page.Page {
	a, b := r.A.Name, r.B.Name
	if a == b && r.A.Writer != r.B.Writer {
		a, b = r.A.Writer, r.B.Writer
	}
	p := page.Page{Title: fmt.Sprintf("Is %s better than %s?", b, a), Lead: r.Conclusion}
	p.Sections = []page.Section{{Title: "Compared", Notes: r.notes()}}
	if r.Cases == 0 {
		return p
	}
	p.Sections = append(p.Sections,
		r.rateSection(), r.costSection(),
		r.criteriaSection("Criteria in first drafts", func(c Criterion) Measure { return c.FirstDraft }),
		r.criteriaSection("Criteria in final drafts", func(c Criterion) Measure { return c.Final }),
		r.flipSection("Cases that B lost", false), r.flipSection("Cases that B gained", true), r.Preference.section(),
		page.Section{Title: "Method", OnlyHTML: true, Notes: []string{
			"Lines are 95% intervals: Wilson's for a rate, and Agresti and Min's for a difference, " +
				"which is paired by case. Better or worse means that the interval leaves out zero " +
				"and that an exact sign test agrees. Cases that share a group count as one in both.",
			"A criterion counts the cases where both sides have a verdict on it. Among many criteria, " +
				"one may look better or worse by chance, so the verdict rests on the pass rate alone.",
		}})
	return p
}

func (t Totals) label() string {
	if t.Writer == "" {
		return t.Name
	}
	return t.Name + " (" + t.Writer + ")"
}

func (r Report) notes() []string {
	notes := []string{"A: " + r.A.label(), "B: " + r.B.label()}
	for _, group := range []struct {
		names []string
		why   string
	}{
		{r.OnlyInA, "Left out %s that only A has: %s"},
		{r.OnlyInB, "Left out %s that only B has: %s"},
		{r.Unscored, "Left out %s that a bad row, an error or a limit kept from being scored: %s"},
		{r.Changed, "B has other variables for %s: %s"},
	} {
		if len(group.names) > 0 {
			notes = append(notes, fmt.Sprintf(group.why, report.Count(len(group.names), "case"), list(group.names)))
		}
	}
	if r.Error != "" {
		notes = append(notes, "The first error: "+report.Clip(r.Error, 400))
	}
	return append(notes, r.Rubrics.notes()...)
}

func (r Rubrics) notes() []string {
	var differences, notes []string
	add := func(differs bool, how string) {
		if differs {
			differences = append(differences, how)
		}
	}
	add(len(r.OnlyInA) > 0, "only A has "+list(r.OnlyInA))
	add(len(r.OnlyInB) > 0, "only B has "+list(r.OnlyInB))
	add(len(r.Changed) > 0, "B changes "+list(r.Changed))
	add(r.PassMark, "B has another pass mark")
	add(r.Judge, "B has another judge")
	add(len(r.Values) > 0, "B has other values for "+list(r.Values))
	add(r.Differ && differences == nil, "their `rubric_digest` is not the same")
	if r.unequal() {
		notes = append(notes, "The rubrics differ, so a pass does not mean the same on both sides: "+
			strings.Join(differences, "; ")+".")
	} else if r.Differ {
		notes = append(notes, "The rubrics differ, so "+strings.ToUpper(r.ScoredBy)+"'s scored the drafts of both sides: "+
			strings.Join(differences, "; ")+".")
	}
	if !r.Known && r.ScoredBy == "" {
		notes = append(notes, "Results in CSV record only a digest of their rubric, and those of older versions of hone "+
			"not even that, so a change to it may go unseen.")
	}
	return notes
}

// list names the first few.
func list(names []string) string {
	const mostNamed = 10
	names = slices.Clone(names)
	for i, name := range names[:min(len(names), mostNamed)] {
		names[i] = report.Clip(name, 50)
	}
	return report.Some(names, mostNamed)
}

func (r Report) rateSection() page.Section {
	s := page.Section{Title: "Passed, of " + report.Count(r.Cases, "case")}
	s.Table = [][]string{{"Draft", "A", "B", "Change (95% interval)"}}
	add := func(name string, m Measure) {
		a, b := page.RateBar("A, "+name+" draft", m.A), page.RateBar("B, "+name+" draft", m.B)
		a.Baseline = true
		s.Bars, s.Changes = append(s.Bars, a, b), append(s.Changes, page.Change{Label: "Change, " + name, Pairs: m.Pairs})
		s.Table = append(s.Table, []string{name, passes(m.PassedA(), m.A), passes(m.PassedB(), m.B), m.change()})
	}
	add("first", r.FirstDraft)
	add("final", r.Final)
	return s
}

func passes(n int, rate stats.Estimate) string {
	return fmt.Sprintf("%d (%s)", n, report.Percent(rate.Value))
}

func (m Measure) change() string {
	switch {
	case m.Better():
		return "better, " + m.Difference.Points()
	case m.Worse():
		return "worse, " + m.Difference.Points()
	}
	return m.Difference.Points()
}

func (r Report) costSection() page.Section {
	s := page.Section{Title: "What it took", Table: [][]string{{"Measure", "A", "B", "Change"}}}
	add := func(name, format string, a, b *float64) {
		row := []string{name, "-", "-", "-"}
		for i, value := range []*float64{a, b} {
			if value != nil {
				row[1+i] = fmt.Sprintf(format, *value)
			}
		}
		if a != nil && b != nil && *a > 0 {
			row[3] = fmt.Sprintf("%+.0f%%", 100*(*b / *a - 1))
		}
		s.Table = append(s.Table, row)
	}
	add("rounds per case", "%.2f", &r.A.MeanRounds, &r.B.MeanRounds)
	add("tokens per pass", "%.0f", r.A.TokensPerPass, r.B.TokensPerPass)
	add("cost per pass", "$%.6f", r.A.CostPerPass, r.B.CostPerPass)
	add("time per pass", "%.1fs", r.A.SecondsPerPass, r.B.SecondsPerPass)
	return s
}

func (r Report) criteriaSection(title string, of func(Criterion) Measure) page.Section {
	s := page.Section{Title: title, Table: [][]string{{"Criterion", "A", "B", "Of", "Change (95% interval)"}}}
	const mostShown = 30
	var alwaysMet, others []string
	for _, c := range r.Criteria {
		switch m := of(c); {
		case m.Cases() == 0:
		case m.Both == m.Cases():
			alwaysMet = append(alwaysMet, c.ID)
		case len(s.Changes) == mostShown:
			others = append(others, c.ID)
		default:
			s.Changes = append(s.Changes, page.Change{Label: c.ID, Pairs: m.Pairs})
			s.Table = append(s.Table, []string{
				c.ID, passes(m.PassedA(), m.A), passes(m.PassedB(), m.B), fmt.Sprint(m.Cases()), m.change(),
			})
		}
	}
	if s.Changes == nil {
		s.Table = nil
	}
	if others != nil {
		s.Notes = append(s.Notes, "Only --json has "+list(others))
	}
	if alwaysMet != nil {
		s.Notes = append(s.Notes, "Always met by both: "+list(alwaysMet))
	}
	return s
}

func (r Report) flipSection(title string, gained bool) page.Section {
	s := page.Section{Title: title}
	for _, f := range r.Flips {
		if f.B.Passed != gained {
			continue
		}
		stage := "final"
		if f.FirstDraft {
			stage = "first"
		}
		pair := page.Pair{Title: fmt.Sprintf("Case %s, %s draft", f.Case, stage)}
		pair.Sides = [2]page.Text{f.A.text("A"), f.B.text("B")}
		var values []string
		for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
			if name != "id" {
				values = append(values, name+": "+report.Clip(f.Vars[name], 300))
			}
		}
		pair.About = strings.Join(values, " · ")
		s.Pairs = append(s.Pairs, pair)
	}
	return s
}

func (d Draft) text(side string) page.Text {
	label := side + " passed"
	if !d.Passed {
		label = strings.TrimSpace(side + " failed " + list(d.Failed))
	}
	return page.Text{Label: label, Body: cmp.Or(d.Output, "(no text in the results)")}
}

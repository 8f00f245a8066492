package calibrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
)

// Page returns the tuning as people are shown it.
func (r Tuning) Page() page.Page {
	race, sealed := page.Section{Title: "Validation labels"}, page.Section{Title: "Sealed labels"}
	if len(r.Candidates) > 0 {
		race.Table = [][]string{{"Criterion", "Candidate", "Agrees, of those tried"}}
	}
	for _, c := range r.Candidates {
		race.Table = append(race.Table, []string{c.Criterion, c.Name, fmt.Sprintf("%d of %d", c.Passed, c.Tried)})
	}
	var agreements []Agreement
	holder := asItIs
	if r.escalates {
		holder = "a guess"
	}
	for _, c := range r.Criteria {
		c.Before.ID, c.After.ID = c.ID+", "+holder, c.ID+", "+c.Change
		agreements = append(agreements, c.Before, c.After)
	}
	if agreements != nil {
		sealed.Table = AgreementTable(agreements...)
	}
	cost := page.Section{Title: "Cost", Notes: []string{"Tuning took " + report.Usage(r.Usage) + "."}}
	p := page.Page{Title: "Tuning the judge", Lead: r.Conclusion, Sections: []page.Section{r.changeSection(), race, sealed, r.boundSection(), cost}}
	if r.Learned != nil {
		p.Lead += " Wrote " + *r.Learned + ". Read it before you use it."
	}
	return p
}

func (r Tuning) changeSection() page.Section {
	s := page.Section{Title: "What changed", OnlyHTML: true}
	if !r.Won || r.Training != nil {
		return s
	}
	for _, v := range r.leaders {
		s.Pairs = append(s.Pairs, page.Pair{Title: v.id, Sides: [2]page.Text{{Label: "The change", Body: v.explain()}, {Label: "The criterion", Body: v.wording()}}})
		for _, l := range v.examples {
			s.Pairs = append(s.Pairs, page.Pair{Title: v.id, About: "an example", Sides: [2]page.Text{
				{Label: "The draft", Body: l.Draft}, {Label: "The right verdict", Body: strings.TrimSpace(verdictName(l.pass) + "\n" + l.why)},
			}})
		}
	}
	return s
}

// explain says what describe does, to someone who has not read a spec.
func (v variant) explain() string {
	var said []string
	switch {
	case len(v.examples) > 0:
		said = append(said, "The judge is now shown "+report.Count(len(v.examples), "labelled draft")+".")
	case len(v.parts) > 1 && v.id != wholeDraft:
		said = append(said, fmt.Sprintf("It is split into %d criteria, and a draft must meet them all.", len(v.parts)))
	case v.name != newThreshold:
		said = append(said, "It is reworded.")
	}
	if v.threshold != 0 {
		said = append(said, fmt.Sprintf("A draft now passes when the judge is at least %.3g%% sure.", 100*v.threshold))
	}
	return strings.Join(said, "\n")
}

// wording has a line for each part: its sentence, or else its id.
func (v variant) wording() string {
	lines := v.ids()
	for i, keys := range v.parts {
		if sentence, ok := keys["judge"].(string); ok {
			lines[i] = sentence
		}
	}
	return strings.Join(lines, "\n")
}

func (r Tuning) boundSection() page.Section {
	if !r.escalates || r.Training == nil || r.Training.Bounds == nil {
		return page.Section{}
	}
	s := page.Section{
		Title: "What the trained judge passes alone", Table: [][]string{{"Criterion", "Above", "Of the sealed verdicts", "False passes"}},
		Notes: []string{"One in ten of those is still checked by the large judge, which gets all else."},
	}
	for _, id := range slices.Sorted(maps.Keys(r.Training.Bounds)) {
		b := r.Training.Bounds[id]
		s.Table = append(s.Table, []string{id, fmt.Sprint(b.Above), fmt.Sprintf("%d of %d", b.Decided, b.Verdicts), fmt.Sprint(b.FalsePasses)})
	}
	return s
}

// AgreementTable has a row for each agreement, under a header.
func AgreementTable(agreements ...Agreement) [][]string {
	rows := [][]string{{"", "Agreement (95% interval)", "Kappa", "False passes", "False fails"}}
	for _, a := range agreements {
		rows = append(rows, []string{
			a.ID, a.Agreement.String(), KappaText(a.Kappa),
			fmt.Sprintf("%d of %d", a.FalsePasses, a.LabelledFail), fmt.Sprintf("%d of %d", a.FalseFails, a.LabelledPass),
		})
	}
	return rows
}

// KappaText returns a kappa, or a dash if there is none.
func KappaText(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f", *value)
}

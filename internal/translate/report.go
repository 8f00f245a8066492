package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/translate/passage"
	"github.com/hone/hone/llm"
)

// A Report says how each passage of a book ended.
type Report struct {
	Passed   bool             `json:"passed"`
	Language passage.Language `json:"language"`
	// Output, Notes and Report are files. Each is "" if it was not written.
	Output      string    `json:"output"`
	Notes       string    `json:"notes"`
	Report      string    `json:"report"`
	Passages    []Outcome `json:"passages"`
	Usage       llm.Usage `json:"usage"`
	OutOfBudget bool      `json:"out_of_budget"`
}

// An Outcome is that of one passage.
type Outcome struct {
	Chapter string `json:"chapter"`
	// Paragraph is the number of its first one in the chapter.
	Paragraph int    `json:"paragraph"`
	Source    string `json:"source"`
	// Translation is "" where the book keeps the source.
	Translation string    `json:"translation"`
	Passed      bool      `json:"passed"`
	Stop        hone.Stop `json:"stop"`
	Faults      []string  `json:"faults"`
	Run         string    `json:"run"`
	// Unfinished says that the same command may get further.
	Unfinished bool `json:"unfinished"`
}

func outcomeOf(p piece, r hone.Result, isInBook bool) Outcome {
	o := Outcome{
		Chapter: p.chapter, Paragraph: p.first, Source: book.Plain(p.text()), Passed: r.Passed, Stop: r.Stop, Faults: []string{},
		Run: r.ID, Unfinished: !runner.Settled(r) && r.Cause != hone.CauseRefusal,
	}
	for _, paragraph := range p.paragraphs {
		o.Translation = strings.TrimSpace(o.Translation + passage.Gap + book.Plain(paragraph.Translation))
	}
	for _, v := range r.Criteria {
		if faults := v.Faults.Major(); v.Outcome == hone.Fail && len(faults) == 0 {
			o.Faults = append(o.Faults, v.ID+": "+v.Reason)
		} else if v.Outcome == hone.Fail {
			for _, fault := range faults {
				o.Faults = append(o.Faults, v.ID+": "+fault.String())
			}
		}
	}
	if r.Error != "" {
		o.Faults = append(o.Faults, r.Error)
	}
	if !isInBook && !o.Unfinished {
		o.Faults = append(o.Faults, "no draft could be taken for a translation")
	}
	return o
}

func (r Report) count(test func(Outcome) bool) int {
	return len(slices.DeleteFunc(slices.Clone(r.Passages), func(o Outcome) bool { return !test(o) }))
}

// Translated counts the passages whose translation is in the book.
func (r Report) Translated() int { return r.count(func(o Outcome) bool { return o.Translation != "" }) }

// Unfinished counts the passages that the same command may get further with.
func (r Report) Unfinished() int { return r.count(func(o Outcome) bool { return o.Unfinished }) }

// Page has the passages that need a person first.
func (r Report) Page() page.Page {
	failed, passed := page.Section{Title: "Passages that need a person"}, page.Section{Title: "Passages that passed", OnlyHTML: true}
	waiting := page.Section{Title: "Passages that are not finished", OnlyHTML: r.OutOfBudget}
	for _, o := range r.Passages {
		pair := page.Pair{
			Title: fmt.Sprintf("%s, from paragraph %d", o.Chapter, o.Paragraph), Notes: o.Faults,
			Sides: [2]page.Text{{Label: "Source", Body: o.Source}, {Label: r.Language.Name(), Body: cmp.Or(o.Translation, "(The book keeps the source.)")}},
		}
		section := &failed
		if o.Passed {
			section = &passed
		} else if o.Unfinished {
			section = &waiting
		}
		section.Pairs = append(section.Pairs, pair)
	}
	lead := fmt.Sprintf("%d of %s passed.", len(passed.Pairs), report.Count(len(r.Passages), "passage"))
	if len(r.Passages) == 0 {
		lead = "No passage was translated."
	} else if kept := len(r.Passages) - r.Translated(); kept > 0 {
		lead += fmt.Sprintf(" The book keeps the source of %d.", kept)
	}
	if r.OutOfBudget {
		lead += " The budget ran out."
	}
	if r.Output != "" {
		lead += " Wrote " + r.Output + "."
	}
	cost := page.Section{Title: "Cost", Notes: []string{report.Usage(r.Usage)}}
	return page.Page{Title: "A translation into " + r.Language.Name(), Lead: lead, Sections: []page.Section{failed, waiting, cost, passed}}
}

package cli

import (
	"fmt"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/report"
)

var marks = map[hone.Outcome]term.Span{
	hone.Pass: {Style: term.Green, Text: "✓"}, hone.Fail: {Style: term.Red, Text: "✗"},
	hone.Skipped: {Style: term.Dim, Text: "-"}, hone.Error: {Style: term.Yellow, Text: "!"},
}

// printChanges says what hone did to the writer's reply.
func printChanges(p *term.Printer, round hone.Round) {
	if round.Edits > 0 {
		p.Line(term.Dim.Sprintf("  made %s, and kept the rest", report.Count(round.Edits, "edit")))
	}
	for _, r := range round.Removed {
		p.Line(term.Dim.Sprintf("  removed %s: %s", r.Kind, report.Clip(r.Text, 200)))
	}
	if round.Mended != nil {
		p.Line(term.Dim.Sprintf("  mended by code: %s", strings.Join(round.Mended, ", ")))
	}
}

func printVerdicts(p *term.Printer, draft string, verdicts []hone.Verdict) {
	width := 0
	for _, v := range verdicts {
		width = max(width, len(v.ID))
	}
	for _, v := range verdicts {
		mark := marks[v.Outcome]
		if !p.Live {
			mark.Text = fmt.Sprintf("%-7s", v.Outcome)
		}
		detail := strings.ReplaceAll(report.Summary(v), "\n", "\n"+strings.Repeat(" ", width+6))
		p.Line(term.Plain.Sprintf("  "), mark, term.Plain.Sprintf(" %-*s  ", width, v.ID),
			term.Dim.Sprintf("%s", detail))
		for _, f := range v.Faults.All() {
			printFault(p, draft, f)
		}
	}
}

// printFault gives a fault's line too, where the draft has several.
func printFault(p *term.Printer, draft string, f hone.Fault) {
	style, place := term.Red, ""
	if f.Severity == hone.Minor {
		style = term.Dim
	}
	hasLines := strings.Contains(strings.TrimSpace(draft), "\n") && !strings.HasPrefix(draft, "diff --git ")
	if before, _, found := strings.Cut(draft, f.Quote); found && f.Quote != "" && hasLines {
		place = fmt.Sprintf("line %d, ", strings.Count(before, "\n")+1)
	}
	p.Line(style.Sprintf("    %-5s", f.Severity), term.Plain.Sprintf(" %s%s", place, report.Clip(f.String(), 1000)))
}

func printCures(p *term.Printer, round hone.Round) {
	for _, cure := range round.Cured {
		cure.Fix = ""
		p.Line(term.Green.Sprintf("  cured"), term.Dim.Sprintf("   %s  %s", cure.Criterion, report.Clip(cure.String(), 200)))
	}
}

// Package report puts results and figures into the words that every report uses.
package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// Count returns "1 round" or "2 rounds".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some lists up to most names, and counts the rest.
func Some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Cost returns dollars, or "unknown".
func Cost(dollars *float64) string {
	if dollars == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", *dollars)
}

// Percent words a share from 0 to 1. Only all shows as 100%, and only none as 0%.
func Percent(share float64) string {
	if share > 0 && share < 1 {
		share = min(max(share, 0.001), 0.999)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// Bytes returns a size in MB or GB.
func Bytes(n int64) string {
	if n >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(n)/1e6)
}

// Usage returns tokens, cost and time.
func Usage(u llm.Usage) string {
	tokens, cost := Count(u.Tokens(), "token"), Cost(u.CostUSD)
	if u.Estimated && u.Tokens() == 0 {
		tokens = "tokens not reported"
	} else if u.Estimated {
		tokens = "about " + tokens
	}
	switch {
	case u.Calls == 0:
		cost = "no model calls"
	case u.CostUSD == nil:
		cost = "no price known"
	case *u.CostUSD == 0:
		cost = "no cost"
	}
	return fmt.Sprintf("%s · %s · %s", tokens, cost,
		time.Duration(u.Seconds*float64(time.Second)).Round(100*time.Millisecond))
}

// Summary is [Verdict] for a place that lists the faults too, each with its own fix. It names any judge that v does.
func Summary(v hone.Verdict) string {
	if v.Faults != nil {
		v.Fix = ""
	}
	if v.Judge != "" {
		return strings.TrimSpace(Verdict(v) + " [" + v.Judge + "]")
	}
	return Verdict(v)
}

// Verdict returns what was found and what to do about it.
func Verdict(v hone.Verdict) string {
	text := v.Reason
	if v.Confidence != nil && v.Score == nil {
		text += fmt.Sprintf(" (probability of yes %.2f)", *v.Confidence)
	}
	if v.Fix != "" && text != "" {
		return strings.TrimRight(text, ". ") + "; " + v.Fix
	}
	return cmp.Or(text, v.Fix)
}

// Failed returns the ids of the criteria that r's best draft fails.
func Failed(r hone.Result) []string {
	var ids []string
	for _, v := range r.Criteria {
		if v.Outcome == hone.Fail {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

// Ending names how a run ended: by its stop, unless that would blame the wrong part.
func Ending(r hone.Result) string {
	switch r.Cause {
	case hone.CauseCheck:
		return "check_error"
	case hone.CauseContext:
		return "context_error"
	case hone.CauseSetup:
		return "not_started"
	case hone.CauseDraft:
		return "not_passed"
	}
	return cmp.Or(string(r.Stop), "unfinished")
}

// Stop says how a run ended.
func Stop(r hone.Result) string {
	named := strings.Join(r.Conflict, " and ")
	detail := map[hone.Stop]string{
		hone.StopConflict:    named + " cannot be met together",
		hone.StopOscillating: named + " keep undoing each other",
		hone.StopReview:      "a person must look at " + strings.Join(Failed(r), ", "),
	}[r.Stop]
	if r.Stop == hone.StopOscillating && len(r.Conflict) == 1 {
		detail = "curing one fault of " + named + " keeps bringing back another"
	}
	text := Ending(r)
	if detail != "" {
		text += " (" + detail + ")"
	}
	if !r.Passed && r.BestRound > 0 {
		text += fmt.Sprintf(" · best is round %d, score %g", r.BestRound, r.Score) + NearMisses(r.Criteria)
	}
	return text
}

// NearMisses names the judge's scores that failed, to follow the score of a draft. It is empty if there is none.
func NearMisses(verdicts []hone.Verdict) string {
	var scores []string
	for _, v := range verdicts {
		if v.Outcome == hone.Fail && v.Score != nil {
			scores = append(scores, fmt.Sprintf("%s scored %g", v.ID, *v.Score))
		}
	}
	if scores == nil {
		return ""
	}
	return " (" + strings.Join(scores, ", ") + ")"
}

// Origin is [Move], and names the round that was revised if that is not the one before.
func Origin(r hone.Round) string {
	if r.From > 0 && r.From < r.N-1 {
		return fmt.Sprintf("%s from round %d", Move(r.Move), r.From)
	}
	return Move(r.Move)
}

// Move says how a draft came about.
func Move(m hone.Move) string {
	return map[hone.Move]string{
		hone.MoveGiven: "the given draft", hone.MoveFirst: "first draft", hone.MoveRevise: "revising",
		hone.MoveFresh: "writing afresh", hone.MoveAdd: "adding what is missing", hone.MoveEscalate: "escalating",
		hone.MoveTrim: "removing what is unsupported",
	}[m]
}

// Clip returns text on one line of at most width columns.
func Clip(text string, width int) string {
	text = strings.Join(strings.Fields(text), " ")
	used := 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		if used += clusters.Width(); used >= width {
			start, _ := clusters.Positions()
			return text[:start] + "…"
		}
	}
	return text
}

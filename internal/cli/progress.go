package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/report"
)

func roundTitle(r hone.Round) term.Span {
	return term.Bold.Sprintf("Round %d: %s", r.N, report.Origin(r))
}

// watch returns the observer that shows a run as it goes.
func (a *app) watch() func(hone.Event) {
	if a.quiet {
		return nil
	}
	titled := 0
	return func(e hone.Event) {
		switch {
		case e.Round.N > titled:
			a.notes.Line(roundTitle(e.Round))
			titled = e.Round.N
		case e.Round.N < titled && e.Kind == hone.EventEvaluated:
			a.notes.Line(term.Bold.Sprintf("Round %d, now judged in full", e.Round.N))
		}
		switch e.Kind {
		case hone.EventWriting:
			a.notes.Status("writing…")
		case hone.EventText:
			if a.notes.Live {
				a.notes.Stream(term.Span{Style: term.Dim, Text: e.Text})
			}
		case hone.EventJudging:
			a.notes.Status("judging…")
		case hone.EventRetry:
			a.notes.Line(term.Yellow.Sprintf("  %s", e.Text))
		case hone.EventEvaluated:
			printChanges(a.notes, e.Round)
			verdicts := e.Round.Criteria
			if !e.Round.Complete() { // All the others were skipped, for that one reason.
				verdicts = verdicts[len(verdicts)-1:]
			}
			printVerdicts(a.notes, e.Round.Output, verdicts)
			printCures(a.notes, e.Round)
			a.notes.Linef("")
		}
	}
}

func summary(r hone.Result) []term.Span {
	style := term.Red
	if r.Passed {
		style = term.Green
	}
	return []term.Span{
		style.Sprintf("%s", report.Stop(r)),
		term.Plain.Sprintf(" · %s · %s", report.Count(len(r.Rounds), "round"), report.Usage(r.Usage)),
	}
}

// downloads returns the observer that shows a local model being readied: a
// bar on a terminal, and elsewhere a line for each fifth.
func (a *app) downloads() func(label string, done, total int64) {
	var mu sync.Mutex
	var current transfer
	var shownAt time.Time
	var shown string
	return func(label string, done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		now, stage := time.Now(), label
		if label != current.label {
			current = transfer{label, now, done}
		}
		if total > 0 {
			stage = fmt.Sprint(label, 5*done/total)
		}
		switch {
		case total == local.Notice:
			a.notes.Line(term.Yellow.Sprintf("%s", label))
		case a.quiet, stage == shown && (!a.notes.Live || now.Sub(shownAt) < 100*time.Millisecond):
			return
		case total > 0 && a.notes.Live: // the label goes last, where a narrow terminal cuts it
			a.notes.Status(term.Bar(float64(done)/float64(total)) + " " + current.describe(now, done, total) +
				" · " + label)
		case total > 0:
			a.notes.Linef("%s: %s", label, current.describe(now, done, total))
		case a.notes.Live:
			a.notes.Status(label + "…")
		default:
			a.notes.Linef("%s", label)
		}
		shown, shownAt = stage, now
	}
}

// A transfer is a download as it was first seen. A resumed one starts above zero.
type transfer struct {
	label     string
	startedAt time.Time
	startedOn int64
}

// describe gives the bytes so far, and after a second the speed and the time left.
func (t transfer) describe(now time.Time, done, total int64) string {
	text := report.Bytes(done) + " of " + report.Bytes(total)
	elapsed := now.Sub(t.startedAt).Seconds()
	if elapsed < 1 || done <= t.startedOn || done >= total {
		return text
	}
	speed := float64(done-t.startedOn) / elapsed
	left := time.Duration(min(float64(total-done)/speed+1, 1e6)) * time.Second
	return fmt.Sprintf("%s, %.1f MB/s, %s left", text, speed/1e6, left)
}

// newBar returns what draws a bar and its text. Off a terminal it prints a line now and then.
func (a *app) newBar() func(text string, done, total int) {
	shown := time.Now()
	return func(text string, done, total int) {
		switch {
		case a.quiet:
		case a.notes.Live:
			a.notes.Status(term.Bar(float64(done)/float64(total)) + " " + text)
		case time.Since(shown) >= 15*time.Second:
			shown = time.Now()
			a.notes.Linef("%s", text)
		}
	}
}

package hone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// addFeedback tells the writer of the newest verdicts, beside the draft that they are about.
func (h history) addFeedback(b *Brief, move Move) {
	n, from := len(h.rounds), h.base()
	base, latest, last := h.known[from], h.known[h.latest()], h.rounds[n-1]
	if flaw := last.flaw(); flaw != nil {
		b.Problems = append(b.Problems, Problem{Feedback: feedback(*flaw, ""), NoText: strings.TrimSpace(last.Output) == ""})
	}
	if latest.Complete() {
		b.failedCalls = latest.ToolCalls
	}
	if base.Complete() && (move == MoveRevise || move == MoveEscalate && h.strategy != Fresh) {
		if len(b.Problems) > 0 {
			b.Problems[0].Feedback = lastReplyUnused + b.Problems[0].Feedback
		}
		b.Draft, b.Problems = base.Output, append(b.Problems, h.problems(h.outstanding(from))...)
		b.Behind = h.compare(base, h.known[h.best(n)]) < 0
		b.Unchanged = move == MoveRevise && last.From > 0 && last.Output == base.Output && last.Output == h.rounds[last.From-1].Output
		if b.Setbacks = h.problems(furtherFailures(latest, base)); b.Setbacks != nil && len(latest.Output) < longDraft {
			b.Dropped = latest.Output
		}
	} else {
		b.Problems = append(b.Problems, h.problems(latest.Criteria)...)
	}
	b.Best = base.Output
	for i := range h.rubric {
		if v := base.Criteria[i]; v.Outcome == Fail && h.visible(i) {
			b.Failed = append(b.Failed, v)
		}
	}
	b.Together = h.together()
}

const lastReplyUnused = "your last reply was not used, so this is still the draft before it. In that reply, "

// outstanding returns round i's verdicts. Where the judge has not seen it, they are the faults of the
// draft before that it may still have.
func (h history) outstanding(i int) []Verdict {
	verdicts := slices.Clone(h.known[i].Criteria)
	for k := range h.rubric {
		before, found := h.ancestor(i, k)
		if !found || verdicts[k].Outcome != Skipped {
			continue
		}
		left := slices.DeleteFunc(before.Criteria[k].failing(), func(f Fault) bool { return !strings.Contains(h.rounds[i].Output, f.Quote) })
		if len(left) > 0 {
			verdicts[k] = Verdict{Outcome: Fail, Reason: "found in the draft before, and not yet judged again", Faults: NewFaults(left...)}
		}
	}
	return verdicts
}

// problems words the failures among a draft's verdicts.
func (h history) problems(verdicts []Verdict) (problems []Problem) {
	for i, c := range h.rubric {
		switch v := verdicts[i]; {
		case v.Outcome != Fail, c.Review, h.waived[i]:
		case c.Hidden:
			problems = append(problems, Problem{Feedback: cmp.Or(c.Feedback, notRightYet)})
		default:
			problems = append(problems, Problem{Requirement: c.Text, Feedback: feedback(v, c.Feedback)})
		}
	}
	return problems
}

// furtherFailures returns r's verdicts, less what base fails too.
func furtherFailures(r, base Round) []Verdict {
	verdicts := slices.Clone(r.Criteria)
	for i, v := range verdicts[:min(len(verdicts), len(base.Criteria))] {
		further := without(v.failing(), append(base.Criteria[i].failing(), base.Criteria[i].Faults.Major()...))
		switch {
		case v.Faults != nil && len(further) > 0:
			verdicts[i].Faults = NewFaults(further...)
		case len(v.Faults.Major()) > 0, feedback(v, "") == feedback(base.Criteria[i], ""):
			verdicts[i].Outcome = Skipped
		}
	}
	return verdicts
}

// together returns the requirements that drafts have traded, or else the faults that came back.
func (h history) together() (texts []string) {
	for _, i := range h.traded(1) {
		if h.visible(i) {
			texts = append(texts, h.rubric[i].Text)
		}
	}
	for i := range h.rubric {
		if texts != nil || !h.visible(i) || len(h.relapses(i)) == 0 {
			continue
		}
		cured, added := h.changesTo(h.latest(), i)
		for _, f := range slices.Concat(cured, added) {
			texts = append(texts, "Be free of this: "+f.String())
		}
	}
	return texts
}

// faultBullet starts the line of each fault in a verdict's feedback.
const faultBullet = "\n  * "

// toldFaults leaves out the minor faults where there are major ones, since every change risks a new fault.
func (v Verdict) toldFaults() []Fault {
	const most = 24 // A prompt must not grow with the faults that the rounds turn up.
	faults := v.Faults.Major()
	if len(faults) == 0 {
		faults = v.Faults.All()
	}
	return faults[:min(len(faults), most)]
}

// feedback words a failed verdict.
func feedback(v Verdict, extra string) string {
	faults := v.toldFaults()
	if len(faults) == 0 {
		return joinClauses(v.Reason, passages(v), v.Fix, extra)
	}
	text := joinClauses(v.Reason, extra)
	for _, f := range faults {
		text += faultBullet + f.String()
	}
	return text
}

func joinClauses(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	for i := range len(parts) - 1 {
		parts[i] = strings.TrimRight(parts[i], ". ")
	}
	return strings.Join(parts, "; ")
}

// passages quotes the spans that the verdict's own words do not. It is bounded,
// so that a long draft does not come back whole as feedback.
func passages(v Verdict) string {
	const mostQuoted = 8
	var quotes []string
	for _, text := range v.Spans.Texts() {
		if !strings.Contains(v.Reason, `"`+text+`"`) {
			quotes = append(quotes, quoted(text))
		}
	}
	switch {
	case len(quotes) == 0:
		return ""
	case len(quotes) > mostQuoted:
		return fmt.Sprintf("at fault: %s and %d more", strings.Join(quotes[:mostQuoted], ", "), len(quotes)-mostQuoted)
	}
	return "at fault: " + strings.Join(quotes, ", ")
}

func quoted(passage string) string {
	const longest = 300
	if runes := []rune(passage); len(runes) > longest {
		passage = string(runes[:longest]) + "…"
	}
	return `"` + passage + `"`
}

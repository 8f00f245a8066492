package hone

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// An Outcome is what became of one criterion.
type Outcome string

// The outcomes. Only Pass counts towards a score.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	// Skipped criteria were not asked.
	Skipped Outcome = "skipped"
	// Error means that there was no usable answer.
	Error Outcome = "error"
)

// A Verdict is the outcome of one criterion on one draft.
type Verdict struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"verdict"`
	// Reason says what was found, and Fix what to do about it.
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	// Faults are what a judge found wrong, each in its place. A verdict that passes may have minor ones.
	Faults *Faults `json:"faults,omitempty"`
	// Quote is the passage that the verdict rests on.
	Quote string `json:"quote,omitempty"`
	// Spans are the passages of the draft that are at fault. The writer is shown them.
	Spans *Spans `json:"spans,omitempty"`
	// Missing are texts that the draft would pass with, if they were added to it. In one,
	// "…" stands for words of the writer's own.
	Missing *Spans `json:"-"`
	// Ungrounded is set when the judge quoted what is not in the draft.
	Ungrounded bool     `json:"ungrounded,omitempty"`
	Score      *float64 `json:"score,omitempty"`
	// Confidence is a yes-no judge's probability that the criterion is met.
	Confidence *float64 `json:"confidence,omitempty"`
	// Judge names the model that decided, where a trained judge is in use.
	Judge string `json:"judge,omitempty"`
	// Nearness, from 0 to 1, says how close a failure came. It orders drafts
	// of equal score and shows whether revising helps.
	Nearness float64 `json:"-"`
	// Malformed marks a failure due to the draft's form, such as JSON that
	// does not parse. It sends no run to review while that can be mended.
	Malformed bool `json:"-"`
}

func (v Verdict) decided() bool { return v.Outcome == Pass || v.Outcome == Fail }

// decidedIn returns the first Pass or Fail that a judge gave on a criterion.
func decidedIn(answers []Verdict, id string) (Verdict, bool) {
	for _, v := range answers {
		if v.ID == id && v.decided() {
			return v, true
		}
	}
	return Verdict{}, false
}

// A Span is a passage of a draft.
type Span struct {
	Text string `json:"text"`
}

// Spans are passages in the draft's order. A Verdict points to them so that
// verdicts can be compared with ==.
type Spans []Span

// NewSpans returns a span for each text, or nil if there is none.
func NewSpans(texts ...string) *Spans {
	if len(texts) == 0 {
		return nil
	}
	spans := make(Spans, len(texts))
	for i, text := range texts {
		spans[i].Text = text
	}
	return &spans
}

// Texts returns the text of each span. s may be nil.
func (s *Spans) Texts() []string {
	if s == nil {
		return nil
	}
	texts := make([]string, len(*s))
	for i, span := range *s {
		texts[i] = span.Text
	}
	return texts
}

// completeID names the built-in criterion that a draft fails if it is empty, cut off or senseless.
const completeID = "complete"

// A Fault is one thing that is wrong with a draft.
type Fault struct {
	// Quote is the passage at fault, as the draft has it. It is empty for something missing.
	Quote    string   `json:"quote"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
	Severity Severity `json:"severity"`
}

// A Severity says whether a fault fails its criterion. Anything but Minor does.
type Severity string

// The severities.
const (
	Major Severity = "major"
	Minor Severity = "minor"
)

// Faults are those of one verdict. A Verdict points to them so that verdicts can be compared with ==.
type Faults []Fault

// NewFaults returns nil if there is no fault.
func NewFaults(faults ...Fault) *Faults {
	if len(faults) == 0 {
		return nil
	}
	return new(Faults(faults))
}

// All returns a copy of the faults. f may be nil.
func (f *Faults) All() []Fault {
	if f == nil {
		return nil
	}
	return slices.Clone(*f)
}

// Major returns the faults that are not minor. f may be nil.
func (f *Faults) Major() []Fault {
	return slices.DeleteFunc(f.All(), func(fault Fault) bool { return fault.Severity == Minor })
}

// A Cure is a major fault that a revision no longer has.
type Cure struct {
	Criterion string `json:"criterion"`
	Fault
}

// String gives the place, the problem and the fix on one line.
func (f Fault) String() string {
	text := cmp.Or(f.Problem, f.Fix)
	if f.Problem != "" && f.Fix != "" {
		text = strings.TrimRight(f.Problem, ". ") + ". Fix: " + f.Fix
	}
	if f.Quote == "" {
		return text
	}
	return strings.TrimSuffix(quoted(f.Quote)+": "+text, ": ")
}

// isSame reports whether two findings are of one fault: they are in the same place or, where one has
// no place, they name the same problem. Figures do not count there, since a command's output has timings.
func (f Fault) isSame(other Fault) bool {
	if f.Quote != "" && other.Quote != "" {
		return strings.Contains(f.Quote, other.Quote) || strings.Contains(other.Quote, f.Quote)
	}
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	return slices.Equal(strings.FieldsFunc(f.Problem, notLetter), strings.FieldsFunc(other.Problem, notLetter))
}

// failing returns the faults for which v fails. For a check, or a judge that lists none, they are
// its passages, or else its feedback. A verdict that measures how near it came has no need of that.
func (v Verdict) failing() (faults []Fault) {
	if v.Outcome != Fail {
		return nil
	}
	if v.Faults != nil {
		return v.Faults.Major()
	}
	for _, text := range v.Spans.Texts() {
		faults = append(faults, Fault{Quote: text, Problem: v.Reason, Fix: v.Fix, Severity: Major})
	}
	if faults == nil && (v.Nearness == 0 || v.Quote != "") {
		faults = []Fault{{Quote: v.Quote, Problem: joinClauses(v.Reason, v.Fix), Severity: Major}}
	}
	return faults
}

// without returns the faults that are none of the others.
func without(faults, others []Fault) []Fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f Fault) bool { return slices.ContainsFunc(others, f.isSame) })
}

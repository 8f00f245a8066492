package hone

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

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

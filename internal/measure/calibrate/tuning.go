package calibrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// A Tuning says what was tried, and whether it made the judge better.
type Tuning struct {
	// Learned is the path of the spec that was written, if any.
	Learned *string `json:"learned"`
	// Test counts the sealed labels that the judge agrees with, of the criteria that
	// changed. It is zero if no candidate got that far.
	Test gate.Test `json:"test"`
	// Gain is the paired difference in agreement on those labels.
	Gain     *stats.Estimate `json:"gain"`
	Criteria []Tuned         `json:"criteria"`
	Cases    gate.Counts     `json:"cases"`
	// Candidates are the records on the validation labels.
	Candidates []Candidate `json:"candidates"`
	// ExamplesFrom names the cases whose drafts the tuned spec holds.
	ExamplesFrom []string `json:"examples_from"`
	// Training is set if the change is a trained judge.
	Training *Training `json:"adapter,omitempty"`
	// Usage is what tuning took, with any replies that were reused.
	Usage       llm.Usage `json:"usage"`
	OutOfBudget bool      `json:"out_of_budget"`
	Conclusion  string    `json:"conclusion"`
	// Won says that the tuned spec is to be written.
	Won bool `json:"-"`

	leaders  []variant
	decision gate.Decision
	// escalates says that the holder was a guess, since the large judge stays.
	escalates bool
}

// A Training is that of a small judge.
type Training struct {
	Base    string  `json:"base"`
	Rows    int     `json:"rows"`
	Steps   int     `json:"steps"`
	Seconds float64 `json:"seconds"`
	// Bounds are set if it passed the gate.
	Bounds escalation.Record `json:"bounds,omitempty"`

	folder string
	judge  map[string]any
}

// Judge returns the long form of a trained judge that won, but for its adapter, and the folder of that.
func (r *Tuning) Judge() (settings map[string]any, folder string) {
	return r.Training.judge, r.Training.folder
}

// A Candidate is one change to one criterion. Passed counts the labels that it agrees with.
type Candidate struct {
	Criterion string `json:"criterion"`
	gate.Standing
}

// Tuned is a criterion's best change, and how that did on the sealed labels.
type Tuned struct {
	ID     string    `json:"id"`
	Change string    `json:"change"`
	Before Agreement `json:"before"`
	After  Agreement `json:"after"`
}

func (r *Tuning) changes(id string) bool {
	return slices.ContainsFunc(r.leaders, func(v variant) bool { return v.id == id })
}

// score also asks for a higher kappa. Where most labels are the same, a judge could win
// on agreement alone by always saying that.
func (r *Tuning) score(d gate.Decision, before, after []sample) {
	if d.Pairs.Cases() == 0 {
		return
	}
	r.Test = d.Test()
	r.Gain, r.decision = new(d.Pairs.Difference()), d
	kappaGain := 0.0
	for _, v := range r.leaders {
		c := Tuned{v.id, v.describe(), agreementOn(v.id, before), agreementOn(v.id, after)}
		r.Criteria, kappaGain = append(r.Criteria, c), kappaGain+c.After.kappa()-max(c.Before.kappa(), 0)
	}
	if r.Won = d.Won && kappaGain > 0; !r.Won {
		return
	}
	for _, v := range r.leaders {
		for _, l := range v.examples {
			if !slices.Contains(r.ExamplesFrom, l.Name) {
				r.ExamplesFrom = append(r.ExamplesFrom, l.Name)
			}
		}
	}
}

func (v variant) describe() string {
	var changes []string
	if v.name != newThreshold {
		changes = append(changes, v.name)
	}
	if v.threshold != 0 {
		changes = append(changes, fmt.Sprintf("threshold %g", v.threshold))
	}
	return strings.Join(changes, ", ")
}

func (r *Tuning) conclude() string {
	switch {
	case r.OutOfBudget:
		return "The budget ran out before anything was proved."
	case r.escalates:
		return r.concludeEscalating()
	case r.Gain == nil && r.Training != nil:
		return "The trained judge did no better than the judge as it is on the validation labels. With --escalate it may still save calls."
	case r.Gain == nil:
		return "No change did better than the judge as it is on the validation labels."
	}
	scores := fmt.Sprintf("agrees with %d of %d sealed labels, against %d before", r.Test.After, r.Test.Total, r.Test.Before)
	switch {
	case r.Won:
		return "The tuned judge " + scores + ", which is better beyond chance." + r.caution()
	case r.decision.Won:
		return "The best change " + scores + ", but only by leaning to the commoner label: its kappa is no higher."
	}
	return "The best change " + scores + ", which is not better beyond chance." + r.decision.Caveats() +
		" More labels could show a small gain."
}

func (r *Tuning) concludeEscalating() string {
	if r.Training == nil || r.Training.Bounds == nil {
		return "The trained judge is not better, beyond chance, than a guess. More verdicts or a larger --base may help."
	}
	var decided, verdicts int
	var limit float64
	for _, c := range r.Training.Bounds {
		decided, verdicts, limit = decided+c.Decided, verdicts+c.Verdicts, c.Limit
	}
	if !r.Won {
		return fmt.Sprintf("The trained judge is never sure enough to keep false passes under %g%%. More verdicts or a larger --base may help.", 100*limit)
	}
	return fmt.Sprintf("The trained judge can give %d of %d sealed verdicts alone, and adds under %g%% of false passes "+
		"to each criterion with 90%% confidence.", decided, verdicts, 100*limit)
}

// caution names the changes that won only as part of the whole.
func (r *Tuning) caution() string {
	var ids []string
	for _, c := range r.Criteria {
		if c.After.kappa() <= c.Before.kappa() {
			ids = append(ids, c.ID)
		}
	}
	if ids == nil {
		return ""
	}
	return " But the kappa of " + strings.Join(ids, " and ") + " did not rise, so consider leaving that change out."
}

// Rubric returns the criteria of the tuned spec, by their keys.
func (r *Tuning) Rubric() []map[string]any { return criteria(r.leaders...) }

// Header returns what the tuned spec says of itself.
func (r *Tuning) Header() []string {
	if r.Training != nil {
		return []string{
			"Written by `hone calibrate --tune --adapter`. " + r.Conclusion,
			"It knows the criteria as they are worded now, on drafts like those that it learned from. Keep judge.json beside its adapter.",
		}
	}
	holds := "It holds the text of no draft."
	if len(r.ExamplesFrom) > 0 {
		holds = "It holds the drafts of these cases, which the judge is shown: " + strings.Join(r.ExamplesFrom, ", ") + "."
	}
	return []string{
		"Written by `hone calibrate --tune`. " + r.Conclusion,
		"It fits the judge that it was tuned on. After an edit or with another judge, measure it with `hone calibrate`.",
		holds,
	}
}

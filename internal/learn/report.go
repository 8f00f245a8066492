package learn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Report says what was tried, and what was kept.
type Report struct {
	// Learned is the path of the spec that was written, if any.
	Learned *string `json:"learned"`
	// Notes is that of the file with a coder's guidance, if it has any.
	Notes string `json:"notes,omitempty"`
	// Test counts the sealed cases whose first draft passes. It is zero if no candidate got that far.
	Test   gate.Test   `json:"test"`
	Sealed *Sealed     `json:"sealed"`
	Cases  gate.Counts `json:"cases"`
	// Candidates are the records on the validation cases.
	Candidates []gate.Standing `json:"candidates"`
	// ExamplesFrom names the cases whose text the learned spec holds.
	ExamplesFrom []string   `json:"examples_from"`
	WholeRuns    *WholeRuns `json:"whole_runs"`
	// Adapter is set if the candidates were adapters.
	Adapter *AdapterReport `json:"adapter,omitempty"`
	// Tasks is set if a candidate for a coding spec came to the sealed tasks.
	Tasks *TaskReport `json:"tasks,omitempty"`
	// Usage is what learning took, with any replies that an earlier process paid for.
	Usage llm.Usage `json:"usage"`
	// RepaidAfter is the number of runs that save as much. It is null if they save nothing.
	RepaidAfter *int   `json:"repaid_after_runs"`
	OutOfBudget bool   `json:"out_of_budget"`
	Conclusion  string `json:"conclusion"`

	Winner      *Change `json:"-"`
	neverFailed bool
	// shown is the winner's guidance and examples.
	shown page.Section
	// reused, if set, is what earlier processes paid for.
	reused *llm.Usage
}

// Sealed is how the best candidate did on the sealed cases.
type Sealed struct {
	Candidate string `json:"candidate"`
	Before    Side   `json:"before"`
	After     Side   `json:"after"`
	// Gain is the paired difference in first drafts that pass.
	Gain    stats.Estimate `json:"gain"`
	Refusal string         `json:"refusal,omitempty"`
	// Look is 1 the first time that any of these cases scores a candidate, and so on.
	Look gate.Look `json:"look"`
	// Groups is set if the cases are in groups. A is the spec as it is, and B the candidate.
	Groups stats.Groups `json:"groups,omitzero"`
	// Leaked counts the candidate's drafts that failed for a leak.
	Leaked int `json:"leaked"`
	// Preference is set if its answers were compared with the spec's own.
	Preference *Preference `json:"preference,omitempty"`

	decision gate.Decision
}

// A Side is how one spec did on some cases.
type Side struct {
	Passed int            `json:"passed"`
	Rate   stats.Estimate `json:"rate"`
	Usage  llm.Usage      `json:"usage"`
	// TokensPerPass is null if nothing passed, or no tokens were reported.
	TokensPerPass *int `json:"tokens_per_pass"`
	// JudgeTokens and JudgeCost are the judge's part of Usage, in whole runs of coding tasks.
	JudgeTokens int     `json:"judge_tokens,omitempty"`
	JudgeCost   float64 `json:"judge_cost_usd,omitempty"`
}

func newSide(passed, total int, usage llm.Usage) Side {
	s := Side{Passed: passed, Rate: stats.Rate(passed, total), Usage: usage}
	if passed > 0 && usage.Tokens() > 0 {
		s.TokensPerPass = new(usage.Tokens() / passed)
	}
	return s
}

func (s Side) judgePerPass() string {
	if s.Passed == 0 {
		return report.Count(s.JudgeTokens, "token") + " for none"
	}
	text := report.Count(s.JudgeTokens/s.Passed, "token")
	if s.JudgeCost > 0 {
		text += " (" + report.Cost(new(s.JudgeCost/float64(s.Passed))) + ")"
	}
	return text
}

// WholeRuns compares the loop with all its rounds on some of the sealed cases.
type WholeRuns struct {
	Cases  int  `json:"cases"`
	Before Side `json:"before"`
	After  Side `json:"after"`
}

func (r *Report) addDecision(d gate.Decision) {
	if d.Challenger.Tried == 0 {
		return
	}
	r.Test = d.Test()
	r.Sealed = &Sealed{
		Candidate: d.Challenger.Name, Gain: d.Pairs.Difference(), Refusal: d.Challenger.Refusal, decision: d,
		Look: d.Look, Groups: d.Pairs.Groups, Leaked: d.Challenger.Leaked,
		Before: newSide(r.Test.Before, r.Test.Total, d.Holder.Usage),
		After:  newSide(r.Test.After, r.Test.Total, d.Challenger.Usage),
	}
}

// wholeRuns finds what a pass costs once revisions are counted. The sealed test does not
// rest on it, so it returns nil, and no error, if the budget runs out.
func (l *Learner) wholeRuns(ctx context.Context, holder, winner *Change, sealed []*Case) (*WholeRuns, error) {
	sample := 16
	if l.isCoding() {
		sample = 40
	}
	sealed = sealed[:min(len(sealed), sample)]
	var sides [2][]trial
	for i, change := range []*Change{holder, winner} {
		s := stage{name: "Whole runs, " + change.Name, change: change}
		err := l.tryAll(ctx, &s, sealed, func(t trial) {
			if l.notePass(t); i > 0 || runner.Settled(t.Result) { // As in the gate, the holder's error leaves the case out.
				sides[i] = append(sides[i], t)
			}
		})
		if errors.Is(err, batch.ErrBudget) || err == nil && sides[0] == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		sealed = nil
		for _, t := range sides[0] {
			sealed = append(sealed, t.of)
		}
	}
	return &WholeRuns{len(sealed), sideOf(sides[0]), sideOf(sides[1])}, nil
}

func sideOf(trials []trial) Side {
	var all Side
	for _, t := range trials {
		tokens, cost := t.judging()
		all.Usage, all.JudgeTokens, all.JudgeCost = all.Usage.Add(t.Usage), all.JudgeTokens+tokens, all.JudgeCost+cost
		if t.isGood() {
			all.Passed++
		}
	}
	side := newSide(all.Passed, len(trials), all.Usage)
	side.JudgeTokens, side.JudgeCost = all.JudgeTokens, all.JudgeCost
	return side
}

// repaidAfter returns the number of runs that save what learning took.
// It counts dollars where there are prices, and else tokens.
func repaidAfter(learning llm.Usage, before, after Side, cases int) *int {
	spent := func(u llm.Usage) float64 { return float64(u.Tokens()) }
	if learning.Cost() > 0 && before.Usage.Cost() > 0 {
		spent = llm.Usage.Cost
	}
	// A spec that passed nothing is credited with one pass.
	oldWay := spent(before.Usage) / float64(max(before.Passed, 1)) * float64(after.Passed)
	saving := (oldWay - spent(after.Usage)) / float64(cases)
	if !(saving > 0) {
		return nil
	}
	return new(int(math.Ceil(spent(learning) / saving)))
}

func (r *Report) conclude(name string) {
	const unchanged = "Nothing was written: "
	switch s := r.Sealed; {
	case r.Winner != nil:
		r.Conclusion = fmt.Sprintf("With %s, %d of %d sealed first drafts pass, against %d.",
			s.Candidate, r.Test.After, r.Test.Total, r.Test.Before)
		if w := r.WholeRuns; w != nil {
			r.RepaidAfter = repaidAfter(r.Usage, w.Before, w.After, w.Cases)
		}
	case r.OutOfBudget:
		r.Conclusion = unchanged + "the budget ran out before the sealed cases were scored."
	case r.Adapter != nil && r.Adapter.obstacle != "":
		r.Conclusion = unchanged + r.Adapter.obstacle
	case r.neverFailed:
		r.Conclusion = unchanged + "the writer failed none of the cases that it was tried on."
	case len(r.Candidates) <= 1:
		r.Conclusion = unchanged + "no answer met the rubric, so there was nothing to try. " +
			"Name a stronger model with --teacher, or give right answers in a column `output`."
	case s == nil:
		r.Conclusion = unchanged + "no candidate beat " + name + " on the validation cases."
	case s.Refusal != "":
		r.Conclusion = fmt.Sprintf("%sthe best candidate (%s) is refused, since %s.", unchanged, s.Candidate, s.Refusal)
	default:
		r.Conclusion = fmt.Sprintf("%sthe best candidate (%s) passed %d of %d sealed cases against %d, "+
			"which is no gain beyond chance.", unchanged, s.Candidate, r.Test.After, r.Test.Total, r.Test.Before)
		r.Conclusion += s.decision.Caveats()
		if s.Gain.Value > 0 && s.Look == 1 {
			needed := s.decision.Pairs.CasesNeeded(s.Gain.Value)
			r.Conclusion += fmt.Sprintf(" A real gain of that size would take about %d sealed cases%s to show.",
				needed, s.decision.Pairs.InGroups(needed))
		}
	}
}

// Page returns the report for a reader.
func (r Report) Page() page.Page {
	race := page.Section{Title: "Validation cases"}
	if len(r.Candidates) > 1 {
		race.Table = [][]string{{"candidate", "first drafts passed", "tokens a case"}}
		for _, s := range r.Candidates {
			each := strconv.Itoa(s.Usage.Tokens() / max(s.Tried, 1))
			if s.Usage.Tokens() == 0 {
				each = "not reported"
			}
			race.Table = append(race.Table, []string{s.Name, fmt.Sprintf("%d of %d", s.Passed, s.Tried), each})
			if s.Refusal != "" {
				race.Notes = append(race.Notes, fmt.Sprintf("Refused (%s): %s.", s.Name, s.Refusal))
			}
		}
	}
	cost := page.Section{Title: "Cost", Notes: []string{"Learning took " + report.Usage(r.Usage) + "."}}
	if r.RepaidAfter != nil {
		cost.Notes = append(cost.Notes, "That is repaid after about "+report.Count(*r.RepaidAfter, "run")+".")
	} else if r.Learned != nil && r.WholeRuns != nil && r.WholeRuns.After.TokensPerPass != nil {
		cost.Notes = append(cost.Notes, "That is never repaid: a pass costs no less than it did.")
	}
	sections := []page.Section{r.shown, r.Adapter.section(), race, r.sealedSection(), r.Tasks.section(), cost}
	p := page.Page{Title: "hone learn", Lead: r.Conclusion, Sections: sections}
	if r.Learned != nil {
		p.Lead += " Wrote " + *r.Learned + "."
	}
	if r.Notes != "" {
		p.Lead += " The guidance is also in " + r.Notes + ", to read and to add to AGENTS.md."
	}
	return p
}

// sectionOn shows what a change adds to a spec.
func sectionOn(e spec.Extension) page.Section {
	const mostShown = 12
	s := page.Section{Title: "What was learned", OnlyHTML: true}
	if e.Guidance != "" {
		s.Notes = []string{"The writer is given this guidance: " + e.Guidance}
	}
	for i, example := range e.Examples[:min(len(e.Examples), mostShown)] {
		var asked []string
		for _, name := range slices.Sorted(maps.Keys(example.Vars)) {
			asked = append(asked, name+": "+example.Vars[name])
		}
		s.Pairs = append(s.Pairs, page.Pair{
			Title: fmt.Sprintf("Example %d of %d", i+1, len(e.Examples)),
			Sides: [2]page.Text{{Label: "The case", Body: strings.Join(asked, "\n")}, {Label: "A good answer", Body: example.Output}},
		})
	}
	return s
}

func (r Report) sealedSection() page.Section {
	if r.Sealed == nil {
		return page.Section{}
	}
	row := func(label string, s Side, total int) []string {
		perPass := "none"
		if s.TokensPerPass != nil {
			perPass = strconv.Itoa(*s.TokensPerPass)
		} else if s.Passed > 0 {
			perPass = "not reported"
		}
		return []string{label, fmt.Sprintf("%d of %d", s.Passed, total), s.Rate.String(), perPass}
	}
	table := [][]string{
		{"", "passed", "rate (95% interval)", "tokens per pass"},
		row("first drafts, before", r.Sealed.Before, r.Test.Total),
		row("first drafts, after", r.Sealed.After, r.Test.Total),
	}
	if w := r.WholeRuns; w != nil {
		table = append(table, row("whole runs, before", w.Before, w.Cases), row("whole runs, after", w.After, w.Cases))
	}
	notes := []string{"The gain in first drafts is " + r.Sealed.Gain.Points() + "."}
	if r.Tasks == nil {
		notes[0] += " A draft that mostly copies an example fails."
	}
	if w := r.WholeRuns; w != nil && w.Before.JudgeTokens+w.After.JudgeTokens > 0 {
		notes = append(notes, fmt.Sprintf("For a pass in whole runs, the judge took %s before, and %s after.", w.Before.judgePerPass(), w.After.judgePerPass()))
	}
	if g := r.Sealed.Groups; g.Count > 0 {
		notes = append(notes, fmt.Sprintf("The cases count as %d groups, of which it won %d and lost %d.", g.Count, g.WonByB, g.WonByA))
	}
	if r.Sealed.Look > 1 {
		notes = append(notes, fmt.Sprintf("This is look %d at these cases, so a win needs stronger evidence.", r.Sealed.Look))
	}
	if p := r.Sealed.Preference; p != nil && r.Sealed.Refusal == "" {
		notes = append(notes, "Blind and in both orders, "+p.String()+".")
	} else if p == nil && r.Learned != nil && r.Tasks == nil {
		notes = append(notes, "Only the rubric vouches for the new answers: comparing them with the old takes a judge or a teacher, and cases that both pass.")
	}
	if r.Sealed.Leaked > 0 {
		notes = append(notes, report.Count(r.Sealed.Leaked, "draft")+" failed for a name or a figure from another case.")
	}
	return page.Section{Title: "Sealed cases", Table: table, Notes: notes}
}

// Package compare tells whether B, a spec or its saved results, does better than A on the same cases.
package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Side holds the outcomes of A or of B.
type Side struct {
	Name string
	// Writer names the model, if it is known.
	Writer   string
	outcomes []*outcome
	// standard is nil for results that do not record it.
	standard *spec.Standard
	// digest stands for the standard, and is all that CSV records of it.
	digest string
	// mixed is set for results whose rows were held to several standards.
	mixed bool
	// named has a key for each criterion that the results name.
	named map[string]string
	// hasIDs is set if the cases have names of their own, and not only positions.
	hasIDs bool
	// fromCSV results hold no time, no first draft, and only the verdicts that failed.
	fromCSV bool
	// readsGroup is set if the side's spec has a variable named as groupColumn is.
	readsGroup bool
	// rescored is set once the drafts have been held to the other side's standard.
	rescored bool
}

// An outcome is what one side made of one case.
type outcome struct {
	name string
	vars map[string]string
	// scored is false if an error or a limit, and not the drafts, decided how it ended.
	scored bool
	// asked is the case, if it was run here.
	asked        cases.Case
	err          string
	first, final attempt
	rounds       int
	usage        llm.Usage
	// choice is set on B's outcome, once the judge has compared it with A's.
	choice choice
}

// An attempt is a first or a final draft.
type attempt struct {
	passed   bool
	text     string
	verdicts []verdict
	// othersPassed says that any criterion without a verdict was met.
	othersPassed bool
}

type verdict struct {
	id      string
	outcome hone.Outcome
}

func newAttempt(passed bool, text string, verdicts []hone.Verdict) attempt {
	a := attempt{passed: passed, text: text}
	for _, v := range verdicts {
		a.verdicts = append(a.verdicts, verdict{v.ID, v.Outcome})
	}
	return a
}

// outcomeOf returns "" for a criterion of which nothing is known.
func (a attempt) outcomeOf(id string) hone.Outcome {
	if at := slices.IndexFunc(a.verdicts, func(v verdict) bool { return v.id == id }); at >= 0 {
		return a.verdicts[at].outcome
	}
	if a.othersPassed {
		return hone.Pass
	}
	return ""
}

func (a attempt) failed() []string {
	ids := []string{}
	for _, v := range a.verdicts {
		if v.outcome == hone.Fail {
			ids = append(ids, v.id)
		}
	}
	return ids
}

func (s *Side) noteDigest(digest string) {
	s.mixed = s.mixed || digest != "" && s.digest != "" && digest != s.digest
	s.digest = cmp.Or(s.digest, digest)
}

// Add counts the next case.
func (s *Side) Add(row batch.Row) {
	o := &outcome{
		name: row.Name, vars: row.Vars, scored: isScored(row.Result), asked: row.Case, err: row.Error,
		rounds: len(row.Rounds), usage: row.Usage, final: newAttempt(row.Passed, row.Output, row.Criteria),
	}
	switch {
	case s.fromCSV:
		o.final.othersPassed = o.rounds > 0 && o.final.outcomeOf(completeID) == ""
		if o.rounds == 1 {
			o.first = o.final
		}
	case o.rounds > 0:
		o.first = newAttempt(row.Passed && row.BestRound <= 1, row.Rounds[0].Output, row.Rounds[0].Criteria)
	}
	if o.rounds > 0 {
		s.Writer = cmp.Or(s.Writer, row.Rounds[0].Writer)
	}
	s.outcomes = append(s.outcomes, o)
	_, hasID := row.Vars["id"]
	s.hasIDs = s.hasIDs || hasID || row.Name != strconv.Itoa(len(s.outcomes))
	if row.Standard != nil && row.Standard != s.standard {
		s.noteDigest(row.RubricDigest())
		s.standard = row.Standard
	}
	if s.named == nil {
		s.named = map[string]string{}
	}
	for _, v := range row.Criteria {
		if v.ID != completeID {
			s.named[v.ID] = ""
		}
	}
}

// completeID names the criterion that every rubric has, and that has a verdict only when it fails.
const completeID = "complete"

func isScored(r hone.Result) bool {
	if r.Stop == hone.StopBudget && r.Cause == "" { // CSV and older results do not say whose limit it was.
		return len(r.Rounds) > 0
	}
	return runner.Settled(r) || r.Cause == hone.CauseRefusal
}

// Plan returns the side that a spec will give on the cases. It refuses cases that cannot be told apart.
func Plan(name string, s *spec.Spec, source *cases.Source) (*Side, error) {
	seen := map[string]bool{}
	for c, err := range source.All {
		if err != nil {
			return nil, err
		}
		if seen[c.Name] && c.Err == nil {
			return nil, duplicate(c.Where, c.Name)
		}
		seen[c.Name] = seen[c.Name] || c.Err == nil
	}
	_, readsGroup := s.Variables()[groupColumn]
	standard := new(s.Standard())
	return &Side{Name: name, standard: standard, digest: batch.Row{Standard: standard}.RubricDigest(), readsGroup: readsGroup}, nil
}

// Validate refuses results in which two cases have one id, or two standards.
func (s *Side) Validate() error {
	if s.mixed {
		return fmt.Errorf("%s: its rows were held to different rubrics; run all of the batch again", s.Name)
	}
	seen := map[string]bool{}
	for _, o := range s.outcomes {
		if seen[o.name] {
			return duplicate(s.Name, o.name)
		}
		seen[o.name] = true
	}
	return nil
}

func duplicate(where, id string) error {
	return fmt.Errorf("%s: more than one case has the id %.60q; cases are paired by id, so give each its own", where, id)
}

// Run makes the side's runs, and tells observe of each.
func (s *Side) Run(ctx context.Context, b batch.Batch, source *cases.Source, observe func(batch.Row)) error {
	b.Lessons = runner.RecallOnly // No case may learn from another.
	return b.Run(ctx, source.All, func(row batch.Row) error {
		s.Add(row)
		observe(row)
		return nil
	})
}

// content is equal for cases with the same values. It leaves out their names, which
// depend on --map and on the format of the results.
func (o *outcome) content() string {
	values := map[string]bool{}
	for name, value := range o.vars {
		if name != "draft" && name != "id" {
			values[strings.Join(strings.Fields(norm.NFC.String(value)), " ")] = true
		}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(maps.Keys(values)))))
}

// A pair is one case on both sides.
type pair struct {
	a, b *outcome
	// group is empty for a case that stands alone.
	group string
}

// groupColumn names the cases that may pass or fail together, unless a spec uses it as a variable.
const groupColumn = "group"

func newPair(a, b *outcome, inGroups bool) pair {
	if !inGroups {
		return pair{a: a, b: b}
	}
	return pair{a, b, gate.Key(cmp.Or(a.group(), b.group()))}
}

func (o *outcome) group() string {
	for name, value := range o.vars {
		if strings.EqualFold(strings.TrimSpace(name), groupColumn) {
			return cmp.Or(o.vars[groupColumn], value)
		}
	}
	return ""
}

// match pairs cases by id or, if neither side has ids, by content, so that a row which was
// added does not shift the rest. Cases with the same values are paired in order.
func match(a, b *Side) (pairs []pair, onlyA, onlyB []string) {
	key := (*outcome).content
	if a.hasIDs || b.hasIDs {
		key = func(o *outcome) string { return o.name }
	}
	waiting := map[string][]*outcome{}
	for _, o := range b.outcomes {
		k := key(o)
		waiting[k] = append(waiting[k], o)
	}
	onlyA, onlyB = []string{}, []string{}
	taken := map[*outcome]bool{}
	for _, o := range a.outcomes {
		if k := key(o); len(waiting[k]) == 0 {
			onlyA = append(onlyA, o.name)
		} else {
			pairs = append(pairs, newPair(o, waiting[k][0], !a.readsGroup && !b.readsGroup))
			taken[waiting[k][0]] = true
			waiting[k] = waiting[k][1:]
		}
	}
	for _, o := range b.outcomes {
		if !taken[o] {
			onlyB = append(onlyB, o.name)
		}
	}
	return pairs, onlyA, onlyB
}

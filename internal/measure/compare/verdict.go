package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
)

// A Gate says when B is not good enough. It never is where it is worse beyond chance.
type Gate struct {
	// FirstDraft goes by first drafts, and not by final ones.
	FirstDraft bool `json:"first_draft"`
	// MaxDrop, if set, is the most percentage points that B may lose, by chance or not.
	MaxDrop *float64 `json:"max_drop"`
	// Common allows cases that only one side has, and leaves them out.
	Common bool `json:"common,omitempty"`
	// Prefer also fails B where the judge prefers A's answers beyond chance. A [Chooser] must have run.
	Prefer bool `json:"prefer,omitempty"`
}

func (g Gate) of(o *outcome) attempt {
	if g.FirstDraft {
		return o.first
	}
	return o.final
}

func (g Gate) dropsTooFar(p stats.Pairs) bool {
	return g.MaxDrop != nil && -100*p.Difference().Value > *g.MaxDrop+1e-9
}

func (g Gate) fails(p stats.Pairs) bool { return p.Worse() || g.dropsTooFar(p) }

// A Verdict is what the cases show of B.
type Verdict string

// The verdicts.
const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	// Dropped is a loss of more than the gate's MaxDrop that may be chance.
	Dropped Verdict = "dropped"
	// Same means that there were cases enough to show a difference of five points.
	Same        Verdict = "same"
	TooFewCases Verdict = "too_few_cases"
	// Incomplete means that a side lacks cases, that those which could not be scored might fail the
	// gate, that the sides were held to two standards, or that the groups are too few to show a loss.
	Incomplete Verdict = "incomplete"
)

// smallestDifference is the least that is worth more cases.
const smallestDifference = 0.05

// A Decision is how a comparison ends.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// Passed says that B got through the gate.
	Passed bool `json:"passed"`
	// CasesNeeded goes with TooFewCases.
	CasesNeeded int    `json:"cases_needed,omitempty"`
	Conclusion  string `json:"conclusion"`
}

// decide is given the gate's count as it would be if every unscored case went against B.
func (r Report) decide(worstCase stats.Pairs) Decision {
	gated, subject := r.Final, "cases"
	if r.Gate.FirstDraft {
		gated, subject = r.FirstDraft, "first drafts"
	}
	figures := fmt.Sprintf("%d of %d %s passed against A's %d, a change of %s",
		gated.PassedB(), r.Cases, subject, gated.PassedA(), gated.Difference.Points())
	size := max(math.Abs(gated.Difference.Value), smallestDifference)
	needed := roundUp(gated.CasesNeeded(size))
	var d Decision
	switch {
	case r.Cases == 0:
		return Decision{Verdict: Incomplete, Conclusion: "No case was scored on both sides, so there is no verdict."}
	case gated.Worse():
		d.Verdict, d.Conclusion = Worse, "B is worse: "+figures
	case r.Gate.dropsTooFar(gated.Pairs):
		d.Verdict = Dropped
		d.Conclusion = fmt.Sprintf("B dropped by more than the %g points allowed, though that may be chance: %s",
			*r.Gate.MaxDrop, figures)
	case r.Rubrics.unequal():
		d.Verdict = Incomplete
		d.Conclusion = "There is no verdict, since a pass does not mean the same on both sides: " + figures +
			"; give one side as its spec, so that it scores both"
	case len(r.OnlyInA)+len(r.OnlyInB) > 0 && !r.Gate.Common:
		d.Verdict = Incomplete
		d.Conclusion = fmt.Sprintf("There is no verdict, since B lacks %d of A's cases and A lacks %d of B's; of the rest, %s; "+
			"run both on the same cases, or give --common", len(r.OnlyInA), len(r.OnlyInB), figures)
	case r.Gate.fails(worstCase):
		d.Verdict = Incomplete
		d.Conclusion = fmt.Sprintf("There is no verdict, since %s could not be scored and might show that B is worse; "+
			"of the rest, %s", report.Count(len(r.Unscored), "case"), figures)
	case r.Gate.MaxDrop == nil && groupsHideALoss(gated.Pairs):
		d.Verdict = Incomplete
		d.Conclusion = "There is no verdict, since the groups are too few to show whether B is worse: " + figures +
			"; give --max-drop, or rename the column `group` if its cases do not pass or fail together"
	case gated.Better():
		d.Verdict, d.Passed, d.Conclusion = Better, true, "B is better: "+figures
	case r.Cases >= needed:
		d.Verdict, d.Passed, d.Conclusion = Same, true, "B is about as good as A: "+figures
	default:
		d.Verdict, d.Passed, d.CasesNeeded = TooFewCases, true, needed
		d.Conclusion = fmt.Sprintf("There are too few cases to tell: %s, and it would take about %d cases%s to show "+
			"a difference of %.0f points", figures, needed, gated.InGroups(needed), 100*size)
	}
	d.Conclusion = strings.Join(append([]string{d.Conclusion}, r.caveats(gated)...), "; ") + "."
	return d
}

// groupsHideALoss reports whether the cases by themselves show B to be worse, in groups too few to.
func groupsHideALoss(p stats.Pairs) bool {
	const fewestToLose = 5
	g, change := p.Groups, p.Difference()
	p.Groups = stats.Groups{}
	fewDiffer := g.WonByA+g.WonByB < fewestToLose && change.Value <= -smallestDifference
	return p.Worse() && (g.Count < fewestToLose || fewDiffer || change.High < 0)
}

// caveats are what a reader of the verdict alone must also know.
func (r Report) caveats(gated Measure) []string {
	var caveats []string
	other, name := r.FirstDraft, "first"
	if r.Gate.FirstDraft {
		other, name = r.Final, "final"
	}
	change := fmt.Sprintf("%d passed against %d", other.PassedB(), other.PassedA())
	if other.Worse() && !gated.Worse() {
		caveats = append(caveats, fmt.Sprintf("but B's %s drafts are worse (%s)", name, change))
	} else if other.Better() && !gated.Better() {
		caveats = append(caveats, fmt.Sprintf("but B's %s drafts are better (%s)", name, change))
	}
	if g := gated.Groups; g.Count > 0 {
		caveats = append(caveats, fmt.Sprintf("the cases count as %s, of which B won %d and lost %d",
			report.Count(g.Count, "group"), g.WonByB, g.WonByA))
	}
	if r.Rubrics.Differ && r.Rubrics.ScoredBy != "" {
		caveats = append(caveats, "the rubrics differ, and "+strings.ToUpper(r.Rubrics.ScoredBy)+"'s scored both")
	} else if r.Rubrics.Differ {
		caveats = append(caveats, "note that the rubrics differ")
	}
	return caveats
}

// roundUp keeps two digits of an estimate.
func roundUp(n int) int {
	unit := 1
	for n > 100*unit {
		unit *= 10
	}
	return (n + unit - 1) / unit * unit
}

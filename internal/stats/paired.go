package stats

import (
	"fmt"
	"math"
)

// Pairs counts how two methods, A and B, fared on the same cases. The zero value is ready to use.
type Pairs struct {
	Both    int `json:"both"`
	OnlyA   int `json:"only_a"`
	OnlyB   int `json:"only_b"`
	Neither int `json:"neither"`
	// Groups is set by a [Tally] that has several cases in some group. The tests then count groups.
	Groups Groups `json:"groups,omitzero"`
}

// Add counts one case by whether each method passed it.
func (p *Pairs) Add(a, b bool) {
	switch {
	case a && b:
		p.Both++
	case a:
		p.OnlyA++
	case b:
		p.OnlyB++
	default:
		p.Neither++
	}
}

// Cases returns the number of cases counted.
func (p Pairs) Cases() int { return p.Both + p.OnlyA + p.OnlyB + p.Neither }

// PassedA returns the number of cases that A passed.
func (p Pairs) PassedA() int { return p.Both + p.OnlyA }

// PassedB returns the number of cases that B passed.
func (p Pairs) PassedB() int { return p.Both + p.OnlyB }

// groups returns p.Groups, or if that is zero, each case as a group.
func (p Pairs) groups() Groups {
	if p.Groups.Count > 0 {
		return p.Groups
	}
	n, gap := float64(p.Cases()+2), float64(p.OnlyB-p.OnlyA)
	return Groups{p.Cases(), p.OnlyA, p.OnlyB, (float64(p.OnlyA+p.OnlyB+1) - gap*gap/n) / (n * n)}
}

// groupSize returns the mean number of cases in a group.
func (p Pairs) groupSize() float64 {
	return float64(max(p.Cases(), 1)) / float64(max(p.groups().Count, 1))
}

// Difference returns B's pass rate less A's, with Agresti and Min's interval.
func (p Pairs) Difference() Estimate {
	gap := float64(p.OnlyB - p.OnlyA)
	value, centre := gap/float64(max(p.Cases(), 1)), gap/(float64(p.Cases())+2*p.groupSize())
	half := z95 * math.Sqrt(p.groups().Variance)
	return Estimate{value, max(-1, min(value, centre-half)), min(1, max(value, centre+half))}
}

// Better reports whether B beats A beyond chance, at a level of 5%.
func (p Pairs) Better() bool { return p.BetterAt(0.05) }

// BetterAt reports whether B beats A beyond chance. The interval must leave out zero, and since
// it is only approximate, an exact sign test on the groups must agree at the level. So of two
// equal methods, B is called better at most that share of the time, however few the cases.
func (p Pairs) BetterAt(level float64) bool {
	return p.Difference().Low > 0 && signTest(p.groups().WonByB, p.groups().WonByA) <= level
}

// Worse reports whether A beats B beyond chance, at a level of 5%.
func (p Pairs) Worse() bool {
	return p.Difference().High < 0 && signTest(p.groups().WonByA, p.groups().WonByB) <= 0.05
}

// signTest returns the chance of at least this many wins from a fair coin.
func signTest(wins, losses int) float64 { return AtLeast(wins, wins+losses, 0.5) }

// AtLeast returns the chance of at least this many hits in n tries, each with a chance p that is between 0 and 1.
func AtLeast(hits, n int, p float64) (chance float64) {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	for k := hits; k <= n; k++ {
		chance += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
	}
	return chance
}

// CasesNeeded returns about how many cases would show a true difference of this size, which
// must not be zero, if the methods go on disagreeing as often as they have, in groups like these.
func (p Pairs) CasesNeeded(difference float64) int {
	alone := p
	alone.Groups = Groups{}
	designEffect := min(max(p.groups().Variance/alone.groups().Variance, 1), p.groupSize())
	needed := CasesNeeded(difference, float64(p.OnlyA+p.OnlyB)/float64(max(p.Cases(), 1)))
	return int(math.Ceil(max(float64(needed)*designEffect, fewestForSignTest*p.groupSize())))
}

// InGroups words how many groups like these would hold some cases, as in " in 30 groups". It is "" without groups.
func (p Pairs) InGroups(cases int) string {
	if p.Groups.Count == 0 {
		return ""
	}
	return fmt.Sprintf(" in %.0f groups", math.Ceil(float64(cases)/p.groupSize()))
}

// fewestForSignTest is the least number of wins that a fair coin gives under 5% of the time.
const fewestForSignTest = 5

// CasesNeeded returns about how many cases show a true difference four times in five, where
// the methods disagree on the given share of cases. The formula is Connor's (1987).
func CasesNeeded(difference, disagreement float64) int {
	const z80 = 0.841621
	gap := math.Abs(difference)
	disagreement = max(disagreement, gap)
	root := (z95*math.Sqrt(disagreement) + z80*math.Sqrt(disagreement-gap*gap)) / gap
	return max(fewestForSignTest, int(math.Ceil(root*root)))
}

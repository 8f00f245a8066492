package train

import "github.com/hone/hone"

// patience is the number of rounds without a better one that make a plateau.
const patience = 2

// best returns the index of the round to keep: one that kept its retention
// before any that did not, then by validation, then the earliest.
func best(rounds []Round) int {
	kept := 0
	for i, r := range rounds {
		if b := rounds[kept]; b.Forgot && !r.Forgot ||
			b.Forgot == r.Forgot && r.Validation.Correct > b.Validation.Correct {
			kept = i
		}
	}
	return kept
}

func (s Score) percent() float64 { return 100 * float64(s.Correct) / float64(s.Total) }

// slack keeps 49 of 50 from missing 98% by a rounding.
const slack = 1e-9

// decide returns why to stop after these rounds, or "". canSteady says that
// another round would press harder against forgetting.
func decide(rounds []Round, target float64, mostRounds int, canSteady bool) hone.Stop {
	kept, last := best(rounds), rounds[len(rounds)-1]
	nothingToCorrect := last.Practice == nil || last.Practice.Correct == last.Practice.Total
	switch {
	case !rounds[kept].Forgot && rounds[kept].Validation.percent() >= target-slack:
		return hone.StopPassed
	case len(rounds)-1-kept >= patience, nothingToCorrect && (!last.Forgot || !canSteady):
		return hone.StopStalled
	case len(rounds) >= mostRounds:
		return hone.StopMaxRounds
	}
	return ""
}

func forgot(base, now *Score, tolerance float64) bool {
	return base != nil && now.percent() < base.percent()-tolerance-slack
}

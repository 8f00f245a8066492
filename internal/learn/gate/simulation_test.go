package gate

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// A world is a simulation in which each candidate passes or fails a whole group at once, by chance.
type world struct {
	*testing.T
	random *rand.Rand
	splits Splits[item]
	// groupOf numbers the group of each case.
	groupOf map[int]int
}

// newWorld has this many validation groups and sealed ones, each of smallest to largest cases.
// Unless named is set, the gate is not told of the groups.
func newWorld(t *testing.T, validation, sealed, smallest, largest int, named bool) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(7, uint64(sealed))), groupOf: map[int]int{}}
	for group := range validation + sealed {
		for range smallest + w.random.IntN(largest-smallest+1) {
			c := item{n: len(w.groupOf)}
			if w.groupOf[c.n] = group; named {
				c.group = fmt.Sprint(group)
			}
			if group < validation {
				w.splits.Validation = append(w.splits.Validation, c)
			} else {
				w.splits.Sealed = append(w.splits.Sealed, c)
			}
		}
	}
	return w
}

func (w *world) passing(name string, rate float64) Candidate[item] {
	passes := make([]bool, w.groupOf[len(w.groupOf)-1]+1)
	for group := range passes {
		passes[group] = w.random.Float64() < rate
	}
	return candidate(name, func(n int) Outcome { return Outcome{Passed: passes[w.groupOf[n]]} })
}

// winRate returns the share of users for whom a challenger wins in any of their tries.
// Each try has new challengers, which pass at these rates.
func (w *world) winRate(users, tries int, holder float64, challengers ...float64) float64 {
	wins := 0
	for range users {
		// Keeping the count here spares the disk. TestLooksAreCounted covers the record.
		var looks Looks
		for range tries {
			var field []Candidate[item]
			for i, rate := range challengers {
				field = append(field, w.passing(fmt.Sprint(i), rate))
			}
			d := contest(w.T, &Gate[item]{Holder: w.passing("holder", holder), Splits: w.splits, Looks: looks}, field...)
			if looks.Earlier = max(looks.Earlier, int(d.Look)); d.Won {
				wins++
				break
			}
		}
	}
	return float64(wins) / float64(users)
}

func TestSimulatedUselessCandidatesWinAtMostOnceInTwenty(t *testing.T) {
	for name, c := range map[string]struct{ sealed, smallest, largest, tries int }{
		"8 cases":                       {8, 1, 1, 1},
		"60 cases":                      {60, 1, 1, 1},
		"60 cases, 10 tries":            {60, 1, 1, 10},
		"8 groups of 5 to 10":           {8, 5, 10, 1},
		"20 groups of 5 to 10":          {20, 5, 10, 1},
		"20 groups of 5 to 10, 5 tries": {20, 5, 10, 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, max(3, 12/c.largest), c.sealed, c.smallest, c.largest, true)
			got := w.winRate(300, c.tries, 0.5, 0.5, 0.5, 0.5) // Chance does most at a pass rate of a half.
			if t.Logf("they won %.1f%%", 100*got); got > 0.05 {
				t.Error("that is too often")
			}
		})
	}
}

// This shows that the simulation can tell a gate that counts groups from one that does not.
func TestSimulatedGroupsFoolAGateThatIsNotToldOfThem(t *testing.T) {
	got := newWorld(t, 3, 20, 5, 10, false).winRate(300, 1, 0.5, 0.5, 0.5, 0.5)
	if t.Logf("they won %.1f%%", 100*got); got < 0.1 {
		t.Error("that is too seldom")
	}
}

func TestSimulatedGoodCandidateUsuallyWins(t *testing.T) {
	for name, c := range map[string]struct {
		validation, sealed, smallest, largest int
		least                                 float64
	}{
		"40 cases":             {25, 40, 1, 1, 0.9},
		"30 groups of 5 to 10": {13, 30, 5, 10, 0.7},
	} {
		got := newWorld(t, c.validation, c.sealed, c.smallest, c.largest, true).winRate(200, 1, 0.3, 0.3, 0.1, 0.8, 0.3)
		if t.Logf("%s: it won %.1f%%", name, 100*got); got < c.least {
			t.Errorf("%s: that is too seldom", name)
		}
	}
}

func TestSimulatedGoodCandidateUsuallyWinsAtTheFifthLook(t *testing.T) {
	const users = 200
	w, wins := newWorld(t, 25, 40, 1, 1, true), 0
	for range users {
		g := &Gate[item]{Holder: w.passing("holder", 0.3), Splits: w.splits, Looks: Looks{Earlier: 4}}
		if contest(t, g, w.passing("good", 0.8)).Won {
			wins++
		}
	}
	if t.Logf("it won %.1f%%", 100*float64(wins)/users); wins < users*3/4 {
		t.Error("that is too seldom")
	}
}

// Of 100 questions the base knows 55, and gets 20 more right at random, so that its score varies by about 3 points.
func TestSimulatedRetention(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		forgotten              int
		tolerance, least, most float64
	}{{0, 3, 0, 0.01}, {0, 0, 0, 0.05}, {8, 3, 0.75, 1}} {
		ask := func(questions []int) (a Answers, _ error) {
			right := func(q int) bool { return q < 55 || q < 75 && random.IntN(2) == 0 }
			for _, q := range questions {
				a.Base, a.Adapted = append(a.Base, right(q)), append(a.Adapted, q >= c.forgotten && right(q))
			}
			return a, nil
		}
		all, barred := make([]int, 100), 0
		for q := range all {
			all[q] = q
		}
		for range trials {
			first, _ := ask(all)
			if forgot, _ := Forgot(first, c.tolerance, ask); forgot {
				barred++
			}
		}
		share := float64(barred) / trials
		t.Logf("%d forgotten, tolerance %g: barred %.1f%%", c.forgotten, c.tolerance, 100*share)
		if share < c.least || share > c.most {
			t.Errorf("want %g to %g", c.least, c.most)
		}
	}
}

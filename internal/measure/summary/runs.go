// Package summary sums up saved runs, for `hone stats`.
package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// A Summary says where the runs of one spec get stuck.
type Summary struct {
	Spec           string         `json:"spec"`
	Runs           int            `json:"runs"`
	PassRate       stats.Estimate `json:"pass_rate"`
	FirstDraftRate stats.Estimate `json:"first_draft_rate"`
	// TokensPerPass is nil if nothing passed.
	TokensPerPass *float64 `json:"tokens_per_pass"`
	// Rounds counts the runs that took each number of rounds, from 0.
	Rounds     []int             `json:"rounds"`
	MeanRounds float64           `json:"mean_rounds"`
	Stops      map[hone.Stop]int `json:"stops"`
	// Endings is Stops by the names that people are shown.
	Endings map[string]int `json:"-"`
	Usage   llm.Usage      `json:"usage"`
	// Criteria has those that fail most first.
	Criteria []Criterion `json:"criteria"`
	Trades   []Trade     `json:"trades"`
	Warnings []string    `json:"warnings"`
}

// A Criterion is how one fared.
type Criterion struct {
	ID string `json:"id"`
	// Drafts counts the verdicts on it, and Failed those that were fails.
	Drafts int `json:"drafts"`
	Failed int `json:"failed"`
	// FailedAtEnd counts the runs whose best draft still failed it.
	FailedAtEnd int `json:"failed_at_end"`
	// Judges counts the verdicts that name their judge, as they do where a trained one is in use.
	Judges map[string]int `json:"judges,omitempty"`
}

// A Trade is a pair of criteria, one of which a round fixed as it broke the other.
type Trade struct {
	Criteria [2]string `json:"criteria"`
	Times    int       `json:"times"`
}

func (t Trade) String() string {
	return fmt.Sprintf("%s and %s traded off %s.", t.Criteria[0], t.Criteria[1], report.Count(t.Times, "time"))
}

// Headline is the summary in one line.
func (s Summary) Headline() string {
	return fmt.Sprintf("%s · %s passed · %s", report.Count(s.Runs, "run"), s.PassRate, report.Usage(s.Usage))
}

// A Collector sums up runs one at a time. The zero value is ready to use.
type Collector struct {
	summary  Summary
	criteria map[string]Criterion
	trades   map[[2]string]int
	// blamed counts, by criterion, the runs that gave up while failing it.
	blamed       map[string]int
	passedAtOnce int
}

// CommonEndings returns the keys of Endings, the most frequent first.
func (s Summary) CommonEndings() []string {
	names := slices.Sorted(maps.Keys(s.Endings))
	slices.SortStableFunc(names, func(a, b string) int { return s.Endings[b] - s.Endings[a] })
	return names
}

// gaveUp are the stops of a run that used up its rounds, or would have.
var gaveUp = []hone.Stop{hone.StopMaxRounds, hone.StopStalled, hone.StopOscillating, hone.StopBudget}

// Add counts a run that has ended.
func (c *Collector) Add(r hone.Result) {
	s := &c.summary
	if s.Runs++; s.Stops == nil {
		s.Stops, s.Endings = map[hone.Stop]int{}, map[string]int{}
		c.criteria, c.trades, c.blamed = map[string]Criterion{}, map[[2]string]int{}, map[string]int{}
	}
	s.Stops[r.Stop]++
	if r.Passed && r.BestRound == 1 {
		c.passedAtOnce++
	}
	s.Endings[report.Ending(r)]++
	s.Usage = s.Usage.Add(r.Usage)
	for len(s.Rounds) <= len(r.Rounds) {
		s.Rounds = append(s.Rounds, 0)
	}
	s.Rounds[len(r.Rounds)]++
	before := map[string]hone.Outcome{}
	for _, round := range r.Rounds {
		c.addRound(round, before, round.N == r.BestRound)
	}
	if slices.Contains(gaveUp, r.Stop) {
		for _, id := range report.Failed(r) {
			c.blamed[id]++
		}
	}
}

// addRound updates before, which holds each criterion's last verdict.
func (c *Collector) addRound(round hone.Round, before map[string]hone.Outcome, best bool) {
	var fixed, broken []string
	for _, v := range round.Criteria {
		tally := c.criteria[v.ID]
		switch v.Outcome {
		case hone.Pass:
			if before[v.ID] == hone.Fail {
				fixed = append(fixed, v.ID)
			}
		case hone.Fail:
			if tally.Failed++; best {
				tally.FailedAtEnd++
			}
			if before[v.ID] == hone.Pass {
				broken = append(broken, v.ID)
			}
		default:
			continue
		}
		if v.Judge != "" {
			judges := map[string]int{v.Judge: 0}
			maps.Copy(judges, tally.Judges)
			judges[v.Judge]++
			tally.Judges = judges
		}
		tally.ID, tally.Drafts = v.ID, tally.Drafts+1
		c.criteria[v.ID], before[v.ID] = tally, v.Outcome
	}
	for _, a := range fixed {
		for _, b := range broken {
			c.trades[[2]string{min(a, b), max(a, b)}]++
		}
	}
}

// Summary returns the sum of the runs so far, of which there must be one.
func (c *Collector) Summary(spec string) Summary {
	s := c.summary
	s.Spec, s.PassRate = spec, stats.Rate(s.Stops[hone.StopPassed], s.Runs)
	s.FirstDraftRate = stats.Rate(c.passedAtOnce, s.Runs)
	s.TokensPerPass, _ = stats.PerPass(s.Usage, s.Stops[hone.StopPassed])
	for n, runs := range s.Rounds {
		s.MeanRounds += float64(n*runs) / float64(s.Runs)
	}
	s.Criteria = slices.AppendSeq([]Criterion{}, maps.Values(c.criteria))
	slices.SortFunc(s.Criteria, func(a, b Criterion) int {
		return cmp.Or(b.FailedAtEnd-a.FailedAtEnd, b.Failed-a.Failed, cmp.Compare(a.ID, b.ID))
	})
	s.Trades = []Trade{}
	for pair, times := range c.trades {
		s.Trades = append(s.Trades, Trade{pair, times})
	}
	slices.SortFunc(s.Trades, func(a, b Trade) int {
		return cmp.Or(b.Times-a.Times, slices.Compare(a.Criteria[:], b.Criteria[:]))
	})
	s.Warnings = c.warnings(s)
	return s
}

func (c *Collector) warnings(s Summary) []string {
	warnings := []string{}
	stuck := 0
	for _, stop := range gaveUp {
		stuck += s.Stops[stop]
	}
	if 2*stuck > s.Runs {
		warning := fmt.Sprintf("%d of %s hit the cap or gave up before it", stuck, report.Count(s.Runs, "run"))
		if ids := slices.Sorted(maps.Keys(c.blamed)); ids != nil {
			worst := slices.MaxFunc(ids, func(a, b string) int { return c.blamed[a] - c.blamed[b] })
			warning += fmt.Sprintf(". %s looks too strict: %d of them still failed it. Loosen it, "+
				"give it `feedback`, or use a stronger writer", worst, c.blamed[worst])
		}
		warnings = append(warnings, warning+".")
	}
	if n := s.Stops[hone.StopConflict]; n > 0 {
		warnings = append(warnings, report.Count(n, "run")+" had a rubric that cannot be met; `hone lint` shows why.")
	}
	return warnings
}

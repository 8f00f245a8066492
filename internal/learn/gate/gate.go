// Package gate decides whether a change is kept. It splits the cases, races the
// candidates on the validation cases, and scores the winner once on the sealed
// ones, where it must beat the title holder beyond chance. Groups of cases are the
// unit of that test, and it grows stricter with each look at the same cases.
//
// It knows nothing of what a candidate is: examples, guidance, a judge's
// threshold or an adapter is each a function from a case to an [Outcome].
package gate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// The most cases that are scored. More would add cost, and little evidence.
const (
	mostValidation = 100
	mostSealed     = 300
)

// An Outcome is how a candidate did on one case.
type Outcome struct {
	Passed bool
	// Unscored says that there was no verdict. For the holder that leaves the case
	// out, and for a challenger it is a failure, so that an error never wins.
	Unscored bool
	// Leak, if set, says what the draft carried over from another case. The draft fails.
	Leak string
	// Control, if set, is called at most once, and only for a challenger that leaks often.
	Control func(context.Context) (Control, error)
	// Refusal, if set, says why a challenger must not win, however well it scores.
	Refusal string
	Usage   llm.Usage
}

// A Candidate is one way to do the cases.
type Candidate[C Case] struct {
	// Name differs from those of the others in the contest.
	Name string
	// Try is called at most once for a case, and for several cases at a time.
	// An error ends the race or the test.
	Try func(context.Context, C) (Outcome, error)
}

// A Step reports that a candidate has been tried on one more case of a part.
type Step struct {
	Candidate string
	Part      Part
	// Done counts the candidate's cases so far, of at most Total.
	Done, Passed, Total int
}

// A Gate is one contest. Enter the challengers with Race or Validate, and then call Decide.
type Gate[C Case] struct {
	// Holder is what there is now. It stays unless it is beaten.
	Holder Candidate[C]
	Splits Splits[C]
	Looks  Looks
	// ID is the same for a contest that is resumed with its earlier replies, so that
	// its look counts once. Leave it empty for one that cannot be resumed.
	ID string
	// Jobs is the number of cases in flight.
	Jobs   int
	OnStep func(Step)

	// runners starts with the holder.
	runners []*runner[C]
	decided bool
}

// A runner is a candidate and its trials on the first cases of each part.
type runner[C Case] struct {
	Candidate[C]
	isHolder bool
	trials   map[Part][]*trial
	refusal  string
}

// A trial is an outcome, with the group of its case.
type trial struct {
	Outcome
	group   string
	control Control
}

// A Standing is how a candidate did on the cases that it was tried on.
type Standing struct {
	Name   string `json:"name"`
	Tried  int    `json:"tried"`
	Passed int    `json:"passed"`
	// Unscored counts the cases that gave no verdict.
	Unscored int `json:"unscored,omitempty"`
	// Leaked counts the drafts that failed for a leak.
	Leaked int `json:"leaked,omitempty"`
	// Refusal says why it was not allowed to win.
	Refusal string    `json:"refusal,omitempty"`
	Usage   llm.Usage `json:"usage"`
}

// standing is about the first n cases of a part, or as many as were tried.
func (r *runner[C]) standing(part Part, n int) Standing {
	s := Standing{Name: r.Name, Refusal: r.refusal}
	for _, t := range r.trials[part][:min(n, len(r.trials[part]))] {
		s.Tried, s.Usage = s.Tried+1, s.Usage.Add(t.Usage)
		if t.Passed {
			s.Passed++
		} else if t.Leak != "" {
			s.Leaked++
		} else if t.Unscored {
			s.Unscored++
		}
	}
	return s
}

// Standings returns each candidate's record on the validation cases, the holder's first.
func (g *Gate[C]) Standings() []Standing {
	standings := make([]Standing, len(g.runners))
	for i, r := range g.runners {
		standings[i] = r.standing(Validation, mostValidation)
	}
	return standings
}

// cases returns those of a part that are scored.
func (g *Gate[C]) cases(part Part) []C {
	if part == Sealed {
		return g.Splits.Sealed[:min(len(g.Splits.Sealed), mostSealed)]
	}
	return g.Splits.Validation[:min(len(g.Splits.Validation), mostValidation)]
}

// enter returns the runner with the candidate's name, which it adds if there is none.
func (g *Gate[C]) enter(c Candidate[C]) *runner[C] {
	if g.runners == nil {
		g.runners = []*runner[C]{{Candidate: g.Holder, isHolder: true, trials: map[Part][]*trial{}}}
	}
	if r := g.named(c.Name); r != nil {
		return r
	}
	g.runners = append(g.runners, &runner[C]{Candidate: c, trials: map[Part][]*trial{}})
	return g.runners[len(g.runners)-1]
}

func (g *Gate[C]) named(name string) *runner[C] {
	if at := slices.IndexFunc(g.runners, func(r *runner[C]) bool { return r.Name == name }); at >= 0 {
		return g.runners[at]
	}
	return nil
}

// Validate scores the holder or a challenger on all the validation cases. It is for
// candidates that are too costly to switch between in a race, as adapters are.
func (g *Gate[C]) Validate(ctx context.Context, c Candidate[C]) (Standing, error) {
	if g.decided {
		return Standing{}, errSealOpened
	}
	r := g.enter(c)
	err := g.try(ctx, r, Validation, mostValidation)
	return r.standing(Validation, mostValidation), err
}

// Race adds challengers, and returns the name of the candidate that leads on the
// validation cases. It tries all on a few cases, drops those that are clearly
// behind, and goes on with more cases until one is left.
func (g *Gate[C]) Race(ctx context.Context, challengers ...Candidate[C]) (string, error) {
	if g.decided {
		return "", errSealOpened
	}
	g.enter(g.Holder)
	for _, c := range challengers {
		g.enter(c)
	}
	// A refused runner may have put others out, so the race restarts without it. No trial is repeated.
	for {
		leader, err := g.race(ctx)
		if err != nil {
			return "", err
		} else if leader != nil {
			return leader.Name, nil
		}
	}
}

// race returns nil as soon as a runner is refused.
func (g *Gate[C]) race(ctx context.Context) (*runner[C], error) {
	const lap = 8
	total := len(g.cases(Validation))
	field := slices.DeleteFunc(slices.Clone(g.runners), func(r *runner[C]) bool { return r.refusal != "" })
	for n := 0; n < total && len(field) > 1; {
		n = min(n+lap, total)
		for _, r := range field {
			if err := g.try(ctx, r, Validation, n); err != nil || r.refusal != "" {
				return nil, err
			}
		}
		slices.SortStableFunc(field, func(a, b *runner[C]) int { return rank(a, b, n) })
		leader := field[0]
		field = slices.DeleteFunc(field, func(r *runner[C]) bool { return clearlyBehind(pair(r, leader, Validation, n)) })
	}
	return field[0], nil
}

// rank puts more passes first. A tie goes to the holder, and then to the cheaper.
func rank[C Case](a, b *runner[C], n int) int {
	first, second := a.standing(Validation, n), b.standing(Validation, n)
	switch {
	case first.Passed != second.Passed:
		return cmp.Compare(second.Passed, first.Passed)
	case a.isHolder:
		return -1
	case b.isHolder:
		return 1
	}
	return cmp.Compare(first.Usage.Tokens(), second.Usage.Tokens())
}

// clearlyBehind reports whether A trails B at 90% confidence. That is enough to drop it; the sealed test decides.
func clearlyBehind(p stats.Pairs) bool {
	const fewestCases, z90 = 3, 1.28
	gap := float64(p.OnlyB - p.OnlyA)
	return gap >= max(fewestCases, z90*math.Sqrt(float64(p.OnlyA+p.OnlyB)))
}

// pair compares two runners on the first n cases of a part.
func pair[C Case](a, b *runner[C], part Part, n int) stats.Pairs {
	var tally stats.Tally
	for i, t := range a.trials[part][:n] {
		if !t.Unscored || !a.isHolder {
			tally.Add(t.group, t.Passed, b.trials[part][i].Passed)
		}
	}
	return tally.Pairs()
}

// try gives r a trial for each of the first n cases of a part.
func (g *Gate[C]) try(ctx context.Context, r *runner[C], part Part, n int) error {
	cases := g.cases(part)
	n = min(n, len(cases))
	untried := cases[min(len(r.trials[part]), n):n]
	err := pool.Run(ctx, g.Jobs, pool.Slice(untried), r.Try, func(o Outcome) error {
		o.Passed = o.Passed && !o.Unscored && o.Leak == ""
		group := Key(cases[len(r.trials[part])].Traits().Group)
		r.trials[part] = append(r.trials[part], &trial{Outcome: o, group: group})
		if !r.isHolder {
			r.refusal = cmp.Or(r.refusal, o.Refusal)
		}
		if g.OnStep != nil {
			s := r.standing(part, n)
			g.OnStep(Step{r.Name, part, s.Tried, s.Passed, len(cases)})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return g.checkLeaks(ctx, r)
}

// Package gate decides whether a change is kept. It splits the cases, races the
// candidates on the validation cases, and scores the winner once on the sealed
// ones, where it must beat the title holder beyond chance.
//
// It knows nothing of what a candidate is: examples, guidance, a judge's
// threshold or an adapter is each a function from a case to an [Outcome].
package gate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// More cases than these would cost more than they could tell.
const (
	MostValidation = 100
	mostSealed     = 300
)

// An Outcome is how a candidate did on one case.
type Outcome struct {
	Passed bool
	// Unscored says that there was no verdict. For the holder that leaves the case
	// out, and for a challenger it is a failure, so that an error never wins.
	Unscored bool
	// Refusal, if set, says why a challenger must not win, however well it scores.
	Refusal string
	Usage   llm.Usage
}

// A Candidate is one way to do the cases.
type Candidate[C any] struct {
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

// A Gate is one contest. Call Race as often as there are new challengers, and then Decide.
type Gate[C any] struct {
	// Holder is what there is now. It stays unless it is beaten.
	Holder Candidate[C]
	Splits Splits[C]
	// Jobs is the number of cases in flight.
	Jobs   int
	OnStep func(Step)

	// runners starts with the holder.
	runners []*runner[C]
	leader  *runner[C]
	decided bool
}

// A runner is a candidate and its outcomes on the first cases of a part.
type runner[C any] struct {
	Candidate[C]
	isHolder bool
	outcomes []Outcome
	refusal  string
}

// A Standing is how a candidate did on the cases that it was tried on.
type Standing struct {
	Name   string `json:"name"`
	Tried  int    `json:"tried"`
	Passed int    `json:"passed"`
	// Refusal says why it was not allowed to win.
	Refusal string    `json:"refusal,omitempty"`
	Usage   llm.Usage `json:"usage"`
}

func (r *runner[C]) standing(cases int) Standing {
	s := Standing{Name: r.Name, Refusal: r.refusal}
	for _, o := range r.outcomes[:min(cases, len(r.outcomes))] {
		s.Tried, s.Usage = s.Tried+1, s.Usage.Add(o.Usage)
		if o.Passed {
			s.Passed++
		}
	}
	return s
}

// Standings returns each candidate's record on the validation cases, the holder's first.
func (g *Gate[C]) Standings() []Standing {
	standings := make([]Standing, len(g.runners))
	for i, r := range g.runners {
		standings[i] = r.standing(len(r.outcomes))
	}
	return standings
}

// Race adds challengers, and returns the name of the candidate that leads on the
// validation cases. Names must differ. It tries all on a few cases, drops those
// that are clearly behind, and goes on with more cases until one is left.
func (g *Gate[C]) Race(ctx context.Context, challengers ...Candidate[C]) (leader string, err error) {
	if g.decided {
		return "", errSealOpened
	}
	if g.runners == nil {
		g.runners = []*runner[C]{{Candidate: g.Holder, isHolder: true}}
	}
	for _, c := range challengers {
		g.runners = append(g.runners, &runner[C]{Candidate: c})
	}
	// A refused leader must not have put others out, so the race is run again
	// without it. Outcomes are kept, so nothing is paid for twice.
	for g.leader = nil; g.leader == nil; {
		if g.leader, err = g.race(ctx); err != nil {
			return "", err
		}
	}
	return g.leader.Name, nil
}

// race returns nil as soon as a runner is refused.
func (g *Gate[C]) race(ctx context.Context) (*runner[C], error) {
	const lap = 8
	cases := g.Splits.Validation[:min(len(g.Splits.Validation), MostValidation)]
	field := slices.DeleteFunc(slices.Clone(g.runners), func(r *runner[C]) bool { return r.refusal != "" })
	for n := 0; n < len(cases) && len(field) > 1; {
		n = min(n+lap, len(cases))
		for _, r := range field {
			if err := g.try(ctx, r, Validation, cases, n); err != nil || r.refusal != "" {
				return nil, err
			}
		}
		slices.SortStableFunc(field, func(a, b *runner[C]) int { return rank(a, b, n) })
		leader := field[0]
		field = slices.DeleteFunc(field, func(r *runner[C]) bool { return clearlyBehind(pair(r, leader, n)) })
	}
	return field[0], nil
}

// rank puts more passes first. A tie goes to the holder, and then to the cheaper.
func rank[C any](a, b *runner[C], cases int) int {
	first, second := a.standing(cases), b.standing(cases)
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

// clearlyBehind reports whether A trails B by so much that it would hardly catch up. It asks
// for less than proof, since a wrong drop costs only a little, and proves nothing.
func clearlyBehind(p stats.Pairs) bool {
	const fewestCases, z90 = 3, 1.28
	gap := float64(p.OnlyB - p.OnlyA)
	return gap >= max(fewestCases, z90*math.Sqrt(float64(p.OnlyA+p.OnlyB)))
}

func pair[C any](a, b *runner[C], cases int) stats.Pairs {
	var p stats.Pairs
	for i, o := range a.outcomes[:cases] {
		if !o.Unscored || !a.isHolder {
			p.Add(o.Passed, b.outcomes[i].Passed)
		}
	}
	return p
}

// try gives r an outcome for each of the first n cases.
func (g *Gate[C]) try(ctx context.Context, r *runner[C], part Part, cases []C, n int) error {
	untried := cases[min(len(r.outcomes), n):n]
	return pool.Run(ctx, g.Jobs, pool.Slice(untried), r.Try, func(o Outcome) error {
		o.Passed = o.Passed && !o.Unscored
		r.outcomes = append(r.outcomes, o)
		if !r.isHolder {
			r.refusal = cmp.Or(r.refusal, o.Refusal)
		}
		if s := r.standing(n); g.OnStep != nil {
			g.OnStep(Step{r.Name, part, s.Tried, s.Passed, len(cases)})
		}
		return nil
	})
}

// A Decision is the end of a contest.
type Decision struct {
	// Won says that the challenger beat the holder beyond chance, and was not refused.
	Won bool
	// Holder and Challenger are their records on the sealed cases. They are zero
	// if the holder led on validation, which leaves the sealed cases unseen.
	Holder, Challenger Standing
	// Pairs has the holder as A and the challenger as B.
	Pairs stats.Pairs
}

// A Test counts the sealed cases that the holder passed, those that the challenger did, and all.
type Test struct {
	Before int `json:"before"`
	After  int `json:"after"`
	Total  int `json:"total"`
}

// Test returns the counts that the decision rests on.
func (d Decision) Test() Test { return Test{d.Pairs.PassedA(), d.Pairs.PassedB(), d.Pairs.Cases()} }

var errSealOpened = errors.New("the sealed cases have been used; they score one challenger, once")

// Decide scores the leader of the race, and the holder, on the sealed cases.
func (g *Gate[C]) Decide(ctx context.Context) (Decision, error) {
	if g.decided {
		return Decision{}, errSealOpened
	}
	if g.decided = true; g.leader == nil || g.leader.isHolder {
		return Decision{}, nil
	}
	n := min(len(g.Splits.Sealed), mostSealed)
	holder := &runner[C]{Candidate: g.Holder, isHolder: true}
	challenger := &runner[C]{Candidate: g.leader.Candidate}
	for _, r := range []*runner[C]{holder, challenger} {
		if err := g.try(ctx, r, Sealed, g.Splits.Sealed[:n], n); err != nil {
			return Decision{}, err
		}
	}
	pairs := pair(holder, challenger, n)
	won := pairs.Better() && challenger.refusal == ""
	return Decision{won, holder.standing(n), challenger.standing(n), pairs}, nil
}

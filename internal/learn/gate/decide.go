package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/llm"
)

// A Decision is the end of a contest. It is zero if the sealed cases were left unseen.
type Decision struct {
	// Won says that the challenger beat the holder beyond chance, and was not refused.
	Won bool
	// Holder and Challenger are their records on the sealed cases.
	Holder, Challenger Standing
	// Pairs has the holder as A and the challenger as B.
	Pairs stats.Pairs
	Look  Look
}

// A Test counts the sealed cases that the holder passed, those that the challenger did, and all.
type Test struct {
	Before int `json:"before"`
	After  int `json:"after"`
	Total  int `json:"total"`
}

// Test returns the counts that the decision rests on.
func (d Decision) Test() Test { return Test{d.Pairs.PassedA(), d.Pairs.PassedB(), d.Pairs.Cases()} }

// Caveats returns a sentence, with a space before it, for each thing that made the test stricter.
func (d Decision) Caveats() (text string) {
	if g := d.Pairs.Groups; g.Count > 0 {
		text += fmt.Sprintf(" They count as %s, of which it won %d and lost %d.",
			report.Count(g.Count, "group"), g.WonByB, g.WonByA)
	}
	if d.Holder.Unscored > 0 {
		text += fmt.Sprintf(" Another %d could not be compared, since the spec as it is got no verdict on them.", d.Holder.Unscored)
	}
	if d.Look > 1 {
		text += fmt.Sprintf(" This is look %d at these sealed cases, and each look needs stronger evidence.", d.Look)
	}
	return text
}

var errSealOpened = errors.New("the sealed cases have been used; they score one challenger, once")

// Decide scores the holder and the challenger of that name on the sealed cases.
// It leaves them unseen if the name is the holder's, or that of a refused challenger.
func (g *Gate[C]) Decide(ctx context.Context, name string) (Decision, error) {
	if g.decided {
		return Decision{}, errSealOpened
	}
	g.decided = true
	holder, challenger := g.enter(g.Holder), g.named(name)
	if challenger == nil || challenger.isHolder || challenger.refusal != "" {
		return Decision{}, nil
	}
	sealed := g.cases(Sealed)
	look, err := TakeLook(g.Looks, cmp.Or(g.ID, rand.Text())+name, sealed)
	if err != nil {
		return Decision{}, err
	}
	n := len(sealed)
	for _, r := range []*runner[C]{holder, challenger} {
		if err := g.try(ctx, r, Sealed, n); err != nil {
			return Decision{}, err
		}
	}
	for i, t := range holder.trials[Sealed] {
		if t.Unscored { // The case counts for neither side, and nor does what it took.
			t.Usage, challenger.trials[Sealed][i].Usage = llm.Usage{}, llm.Usage{}
		}
	}
	pairs := pair(holder, challenger, Sealed, n)
	return Decision{
		Won:    pairs.BetterAt(look.Level()) && challenger.refusal == "",
		Holder: holder.standing(Sealed, n), Challenger: challenger.standing(Sealed, n), Pairs: pairs, Look: look,
	}, nil
}

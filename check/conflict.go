package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hone/hone"
)

// A Proof shows that no text can pass all of some criteria.
type Proof struct {
	// Criteria are IDs. Without any one of them the proof fails.
	Criteria []string
	Reason   string
}

// searchLimit bounds the subsets that one search tries. Past it the answers
// are still true, but may not be the smallest or the most valuable.
const searchLimit = 4000

// A prover works on sets of a rubric's criteria, as indexes.
type prover struct {
	rubric hone.Rubric
	// stop is closed when no more is to be proven.
	stop <-chan struct{}
	// known holds what disprove has found, by set.
	known map[string]string
}

func (p prover) stopped() bool {
	select {
	case <-p.stop:
		return true
	default:
		return false
	}
}

func (p prover) provable() []int {
	var set []int
	for i, c := range p.rubric {
		if r, _ := ruleOf(c.Check); r != nil {
			set = append(set, i)
		}
	}
	return set
}

func (p prover) disprove(set []int) string {
	key := fmt.Sprint(set)
	if reason, ok := p.known[key]; ok || p.stopped() {
		return reason
	}
	checks := make([]hone.Check, len(set))
	for k, i := range set {
		checks[k] = p.rubric[i].Check
	}
	p.known[key] = disproveByPlace(checks)
	return p.known[key]
}

// ruleOf returns the rule behind a check, if it has one, and where it applies if not everywhere.
func ruleOf(c hone.Check) (r *rule, at place) {
	if n, ok := c.(quickNarrowed); ok {
		c, at = n.inner, n.at
	}
	r, _ = c.(*rule)
	return r, at
}

// disproveByPlace sets against each other only rules that see the same text. A path must have
// a match, so its rules do meet, and it makes the whole draft JSON.
func disproveByPlace(checks []hone.Check) string {
	const whole = ""
	rules, places := map[string][]*rule{}, []string{whole}
	where := map[string]string{}
	for _, c := range checks {
		r, at := ruleOf(c)
		key := whole
		if at != nil {
			key, where[at.String()] = at.String(), "in the prose, "
		}
		if path, isPath := at.(jsonPath); isPath {
			where[key] = "at " + path.source + ", "
			rules[whole] = append(rules[whole], anyJSON())
		}
		if rules[key] = append(rules[key], r); !slices.Contains(places, key) {
			places = append(places, key)
		}
	}
	for _, key := range places {
		if why := disprove(rules[key]); why != "" {
			return where[key] + why
		}
	}
	return ""
}

var anyJSON = sync.OnceValue(func() *rule {
	c, _ := JSON(nil) // Only a schema can be faulty.
	return c.(*rule)
})

func without(set []int, drop ...int) []int {
	return slices.DeleteFunc(slices.Clone(set), func(i int) bool { return slices.Contains(drop, i) })
}

// core returns the smallest conflicting subset of set, or nil.
func (p prover) core(set []int) []int {
	if p.disprove(set) == "" {
		return nil
	}
	core := set
	for _, i := range slices.Backward(set) {
		if rest := without(core, i); p.disprove(rest) != "" {
			core = rest
		}
	}
	tries := 0
	var search func(chosen, from []int, size int) []int
	search = func(chosen, from []int, size int) []int {
		if len(chosen) == size {
			if tries++; p.disprove(chosen) == "" {
				return nil
			}
			return chosen
		}
		for k := 0; k < len(from) && tries < searchLimit; k++ {
			if found := search(append(slices.Clip(chosen), from[k]), from[k+1:], size); found != nil {
				return found
			}
		}
		return nil
	}
	for size := 1; size < len(core); size++ {
		if smaller := search(nil, set, size); smaller != nil {
			return smaller
		}
	}
	return core
}

// loss orders ways out of a conflict: required criteria weigh most, and of
// two equal criteria the later one is given up.
func (p prover) loss(waived []int) []float64 {
	loss := make([]float64, 3)
	for _, i := range waived {
		if c := p.rubric[i]; c.Required || c.Review {
			loss[0]++
		}
		loss[1] += p.rubric[i].Worth()
		loss[2] += float64(len(p.rubric) - i)
	}
	return loss
}

// cheapestWaiver returns the least valuable criteria without which no
// conflict can be proven.
func (p prover) cheapestWaiver() []int {
	all := p.provable()
	best, found, tries := all, false, 0
	var search func(waived []int)
	search = func(waived []int) {
		if tries++; found && (tries*len(all) > searchLimit || slices.Compare(p.loss(waived), p.loss(best)) >= 0) {
			return
		}
		core := p.core(without(all, waived...))
		if core == nil {
			best, found = waived, true
			return
		}
		slices.SortFunc(core, func(a, b int) int { return slices.Compare(p.loss([]int{a}), p.loss([]int{b})) })
		for _, i := range core {
			search(append(slices.Clip(waived), i))
		}
	}
	search(nil)
	return best
}

func (p prover) ids(set []int) []string {
	ids := make([]string, len(set))
	for k, i := range slices.SortedFunc(slices.Values(set), cmp.Compare) {
		ids[k] = p.rubric[i].ID
	}
	return ids
}

// Resolve proves what conflicts it can between this package's checks in a
// rubric, with no model call. The Conflict, for [hone.Loop], keeps the most
// valuable criteria that can be met together; it is nil if there is no proof.
func Resolve(rubric hone.Rubric) (*hone.Conflict, []Proof) {
	return ResolveContext(context.Background(), rubric)
}

// ResolveContext is Resolve that gives up, with no proof, when ctx ends.
func ResolveContext(ctx context.Context, rubric hone.Rubric) (*hone.Conflict, []Proof) {
	p := prover{rubric, ctx.Done(), map[string]string{}}
	waived := p.cheapestWaiver()
	if len(waived) == 0 {
		return nil, nil
	}
	var proofs []Proof
	var involved []int
	for _, i := range slices.Sorted(slices.Values(waived)) {
		core := p.core(without(p.provable(), without(waived, i)...))
		if core != nil {
			proofs = append(proofs, Proof{p.ids(core), p.disprove(core)})
			involved = append(without(involved, core...), core...)
		}
	}
	if p.stopped() {
		return nil, nil
	}
	return &hone.Conflict{Criteria: p.ids(involved), Waived: p.ids(waived)}, proofs
}

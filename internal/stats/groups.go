package stats

// Groups sums up cases that may pass or fail together, such as those of one customer.
// The evidence is then as strong as the groups are many, however many cases each has.
type Groups struct {
	Count int `json:"count"`
	// WonByA counts the groups in which A passed more cases than B, and WonByB the reverse.
	WonByA int `json:"won_by_a"`
	WonByB int `json:"won_by_b"`
	// Variance is that of the difference between the pass rates.
	Variance float64 `json:"variance"`
}

// A Tally counts paired cases by group. The zero value is ready to use.
type Tally struct {
	groups []Pairs
	// places holds the index of each group that has a name.
	places map[string]int
}

// Add counts one case by whether each method passed it. A case of the group "" is a group by itself.
func (t *Tally) Add(group string, a, b bool) {
	place, known := t.places[group]
	if !known {
		place, t.groups = len(t.groups), append(t.groups, Pairs{})
	}
	if t.places == nil {
		t.places = map[string]int{}
	}
	if group != "" {
		t.places[group] = place
	}
	t.groups[place].Add(a, b)
}

// Pairs returns the counts so far. Its Groups is zero if every case stands alone.
func (t *Tally) Pairs() Pairs {
	var all Pairs
	groups := Groups{Count: len(t.groups)}
	for _, g := range t.groups {
		all.Both, all.Neither = all.Both+g.Both, all.Neither+g.Neither
		all.OnlyA, all.OnlyB = all.OnlyA+g.OnlyA, all.OnlyB+g.OnlyB
		if g.OnlyA > g.OnlyB {
			groups.WonByA++
		} else if g.OnlyB > g.OnlyA {
			groups.WonByB++
		}
	}
	if groups.Count < all.Cases() {
		groups.Variance = t.variance(all)
		all.Groups = groups
	}
	return all
}

// variance is the cluster-robust form of Agresti and Min's: where they add half a case
// to each of the four cells, it adds half a group of the mean size.
func (t *Tally) variance(all Pairs) float64 {
	size := float64(all.Cases()) / float64(len(t.groups))
	n := float64(all.Cases()) + 2*size
	mean := float64(all.OnlyB-all.OnlyA) / n
	squares := size * size * (1 + 2*mean*mean)
	for _, g := range t.groups {
		residual := float64(g.OnlyB-g.OnlyA) - mean*float64(g.Cases())
		squares += residual * residual
	}
	return squares / (n * n)
}

package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/stats"
)

// A Criterion is measured on the cases where both sides have a verdict on it.
type Criterion struct {
	ID         string  `json:"id"`
	FirstDraft Measure `json:"first_draft"`
	Final      Measure `json:"final"`
}

// measureCriteria puts those that B lost most on first. Without everyFirstDraft, the first drafts
// at hand are only those that were also the last, which is no fair sample.
func measureCriteria(pairs []pair, everyFirstDraft bool) []Criterion {
	first, final := verdictCounts{}, verdictCounts{}
	for _, p := range pairs {
		if final.add(p.a.final, p.b.final); everyFirstDraft {
			first.add(p.a.first, p.b.first)
		}
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(first.byID)), maps.Keys(final.byID))
	slices.Sort(ids)
	all := []Criterion{}
	for _, id := range slices.Compact(ids) {
		all = append(all, Criterion{id, measure(first.of(id)), measure(final.of(id))})
	}
	slices.SortStableFunc(all, func(x, y Criterion) int {
		return cmp.Or(cmp.Compare(x.Final.Difference.Value, y.Final.Difference.Value),
			cmp.Compare(x.FirstDraft.Difference.Value, y.FirstDraft.Difference.Value))
	})
	return all
}

// verdictCounts pairs the verdicts on each criterion. The zero value is ready to use.
type verdictCounts struct {
	byID map[string]stats.Pairs
	// implied counts the pairs that name only their failures, and so passed all else.
	implied int
}

func (c *verdictCounts) add(a, b attempt) {
	if c.byID == nil {
		c.byID = map[string]stats.Pairs{}
	}
	isImplied := a.othersPassed && b.othersPassed
	if isImplied {
		c.implied++
	}
	seen := map[string]bool{completeID: true}
	for _, v := range slices.Concat(a.verdicts, b.verdicts) {
		inA, inB := a.outcomeOf(v.id), b.outcomeOf(v.id)
		if seen[v.id] || inA != hone.Pass && inA != hone.Fail || inB != hone.Pass && inB != hone.Fail {
			continue
		}
		count := c.byID[v.id]
		if count.Add(inA == hone.Pass, inB == hone.Pass); isImplied {
			count.Both-- // This pair is among the implied passes, which `of` adds.
		}
		c.byID[v.id], seen[v.id] = count, true
	}
}

func (c *verdictCounts) of(id string) stats.Pairs {
	count := c.byID[id]
	count.Both += c.implied
	return count
}

// Rubrics says how B's standard differs from A's.
type Rubrics struct {
	Differ bool `json:"differ"`
	// Known is false for results that do not record the rubric. Only ids can then be compared.
	Known   bool     `json:"known"`
	OnlyInA []string `json:"only_in_a"`
	OnlyInB []string `json:"only_in_b"`
	Changed []string `json:"changed"`
	// These are set if that part differs.
	PassMark bool `json:"pass_mark"`
	Judge    bool `json:"judge"`
}

func compareRubrics(a, b *Side) Rubrics {
	r := Rubrics{OnlyInA: []string{}, OnlyInB: []string{}, Changed: []string{}}
	r.Known = a.standard != nil && b.standard != nil
	inA, inB := a.criteria(), b.criteria()
	for _, id := range slices.Sorted(maps.Keys(inA)) {
		if hash, found := inB[id]; !found && !b.fromCSV {
			r.OnlyInA = append(r.OnlyInA, id)
		} else if r.Known && hash != inA[id] {
			r.Changed = append(r.Changed, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inB)) {
		if _, found := inA[id]; !found && !a.fromCSV {
			r.OnlyInB = append(r.OnlyInB, id)
		}
	}
	if r.Known {
		r.PassMark, r.Judge = a.standard.Pass != b.standard.Pass, a.standard.Judge != b.standard.Judge
	}
	r.Differ = len(r.OnlyInA)+len(r.OnlyInB)+len(r.Changed) > 0 || r.PassMark || r.Judge
	return r
}

// criteria returns the id of each of the side's criteria, with its digest if that is known.
func (s *Side) criteria() map[string]string {
	hashes := map[string]string{}
	for _, o := range s.outcomes {
		for _, v := range o.final.verdicts {
			hashes[v.id] = ""
		}
	}
	if delete(hashes, completeID); s.standard != nil {
		maps.Copy(hashes, s.standard.Criteria)
	}
	return hashes
}

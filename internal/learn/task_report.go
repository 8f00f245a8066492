package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/runner"
)

// A TaskReport says more of the first tries at the sealed tasks.
type TaskReport struct {
	// Sources counts those that pass, for planted faults and for the others.
	Sources map[string]gate.Test `json:"sources"`
	// Mistakes counts those that fail, by the way in which they do.
	Mistakes []Mistake `json:"mistakes"`
}

// A Mistake is a way to fail, and how often the writer did before and after.
type Mistake struct {
	Kind   string `json:"kind"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

// firstTries holds the mistake, or "" for a pass, of each candidate's first try at each task.
type firstTries struct{ sync.Map }

type tried struct {
	*Change
	*Case
}

func (f *firstTries) note(t trial) {
	if runner.Settled(t.Result) {
		mistake := t.First.Mistake
		if !t.Passed {
			mistake = cmp.Or(mistake, "it gave no answer")
		}
		f.Store(tried{t.change, t.of}, mistake)
	}
}

// compare leaves out a task that the holder could not be run on, as the gate does.
func (f *firstTries) compare(holder, challenger *Change, sealed []*Case) *TaskReport {
	r := &TaskReport{Sources: map[string]gate.Test{}, Mistakes: []Mistake{}}
	mistakes := map[string]*Mistake{}
	countOf := func(kind string) *Mistake {
		mistakes[kind] = cmp.Or(mistakes[kind], &Mistake{Kind: kind})
		return mistakes[kind]
	}
	for _, c := range sealed {
		before, wasTried := f.Load(tried{holder, c})
		if !wasTried {
			continue
		}
		after, _ := f.LoadOrStore(tried{challenger, c}, "it got no verdict")
		source := "history"
		if c.task.Fault != "" {
			source = "faults"
		}
		test := r.Sources[source]
		test.Total++
		if before == "" {
			test.Before++
		} else {
			countOf(before.(string)).Before++
		}
		if after == "" {
			test.After++
		} else {
			countOf(after.(string)).After++
		}
		r.Sources[source] = test
	}
	for _, m := range mistakes {
		r.Mistakes = append(r.Mistakes, *m)
	}
	slices.SortFunc(r.Mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.After-a.Before, b.After-b.Before), cmp.Compare(a.Kind, b.Kind))
	})
	return r
}

// section is blank for a nil report.
func (r *TaskReport) section() page.Section {
	if r == nil {
		return page.Section{}
	}
	s := page.Section{Title: "First tries at the sealed tasks", Table: [][]string{{"", "before", "after"}}}
	for _, source := range [][2]string{{"faults", "planted faults"}, {"history", "tasks from the history"}} {
		if test, has := r.Sources[source[0]]; has {
			label := fmt.Sprintf("passed, of %d %s", test.Total, source[1])
			s.Table = append(s.Table, []string{label, strconv.Itoa(test.Before), strconv.Itoa(test.After)})
		}
	}
	for _, m := range r.Mistakes {
		s.Table = append(s.Table, []string{m.Kind, strconv.Itoa(m.Before), strconv.Itoa(m.After)})
	}
	return s
}

package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/stats"
)

// A Version is the runs that one state of a spec made.
type Version struct {
	// ID changes with the spec's files, and with the flags that replace its prompt, criteria or writer.
	ID string `json:"version"`
	// FirstRun and LastRun are when it was in use.
	FirstRun time.Time `json:"first_run"`
	LastRun  time.Time `json:"last_run"`
	// Writers are the models that wrote its first drafts.
	Writers []string `json:"writers"`
	Summary
}

// A History sums up the runs of one spec, in all and by version. The zero value is ready to use.
type History struct {
	all      Collector
	versions map[string]*versionRuns
}

type versionRuns struct {
	Version
	collector Collector
	// order is its place among the versions, by their latest run.
	order int
}

// Add counts a run that has ended. Runs must come newest first.
func (h *History) Add(version string, created time.Time, r hone.Result) {
	if h.versions == nil {
		h.versions = map[string]*versionRuns{}
	}
	v := h.versions[version]
	if v == nil {
		v = &versionRuns{Version: Version{ID: version, LastRun: created, Writers: []string{}}, order: -len(h.versions)}
		h.versions[version] = v
	}
	v.FirstRun = created
	if len(r.Rounds) > 0 && r.Rounds[0].Writer != "" && !slices.Contains(v.Writers, r.Rounds[0].Writer) {
		v.Writers = append(v.Writers, r.Rounds[0].Writer)
	}
	h.all.Add(r)
	v.collector.Add(r)
}

// A Spec is the sum of all the runs of a spec, and that of each version.
type Spec struct {
	Summary
	// Versions has the one that ran most recently last.
	Versions []Version `json:"versions"`
}

// Spec returns the sums so far. There must be a run.
func (h *History) Spec(name string) Spec {
	s := Spec{Summary: h.all.Summary(name)}
	byOrder := func(a, b *versionRuns) int { return cmp.Compare(a.order, b.order) }
	for _, v := range slices.SortedFunc(maps.Values(h.versions), byOrder) {
		v.Summary = v.collector.Summary(name)
		s.Versions = append(s.Versions, v.Version)
	}
	return s
}

// Trend compares the last version with the one before it, of which there must be one.
func (s Spec) Trend() string {
	before, last := s.Versions[len(s.Versions)-2], s.Versions[len(s.Versions)-1]
	return fmt.Sprintf("From the version before, first drafts changed by %s and the pass rate by %s. "+
		"The runs may have had different cases; `hone compare` tries both on the same.",
		stats.Change(before.FirstDraftRate, last.FirstDraftRate).Points(),
		stats.Change(before.PassRate, last.PassRate).Points())
}

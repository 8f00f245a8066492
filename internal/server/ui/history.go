package ui

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// figures sum up some of a spec's runs, and give the address of each part of them.
type figures struct {
	store.Total
	// AtOnce counts the runs whose first draft passed.
	AtOnce int

	spec string
	// filter selects the runs, as names and values in turn.
	filter []string
}

// Link returns the address of the runs, narrowed by more names and values in turn.
func (f figures) Link(more ...string) string {
	return address("/", slices.Concat([]string{"spec", f.spec, "counted", "1"}, f.filter, more)...)
}

// Rate returns the share of the runs that passed.
func (f figures) Rate() stats.Estimate { return stats.Rate(f.Passed, f.Runs) }

// Spent returns the cost, or the tokens if no price is known.
func (f figures) Spent() string { return f.spentPer(1) }

// PerPass is Spent for each run that passed.
func (f figures) PerPass() string {
	if f.Passed == 0 {
		return "–"
	}
	return f.spentPer(f.Passed)
}

func (f figures) spentPer(n int) string {
	switch {
	case f.Cost == 0:
		return count(f.Tokens/n, "token")
	case f.Unpriced > 0:
		return "over " + money(f.Cost/float64(n))
	}
	return money(f.Cost / float64(n))
}

type version struct {
	figures
	// Name is its number, and says if flags changed it.
	Name                string
	IsCurrent, IsChosen bool
}

// A bar is a count of runs, out of some.
type bar struct {
	Label, About, Link string
	Runs, Of           int
	// AtEnd counts the runs whose answer still fails a criterion.
	AtEnd     int
	AtEndLink string
	Tone      string
}

// A day has the heights of its columns, from 0 to 100.
type day struct {
	figures
	Date                    time.Time
	RateHeight, SpentHeight float64
}

// A history is what a spec's runs add up to.
type history struct {
	// Versions has the newest first.
	Versions []version
	// Chosen are the runs of one version, or of all, and Scope says which.
	Chosen                    figures
	Scope                     string
	IsOneVersion              bool
	Endings, Rounds, Criteria []bar
	Days                      []day
	// MostSpent is what the highest of the days' columns stands for.
	MostSpent string
	// LeftOut are the runs that the figures do not count.
	LeftOut []link
}

const daysShown, fewestDaysShown = 30, 7

// historyOf sums up a spec's runs. current names the versions that the spec is now, and
// outline is that spec. Both are nil if it is not served.
func (s site) historyOf(r *http.Request, name string, current []string, outline *spec.Outline) (h history, err error) {
	bySpec, err := s.totalsBySpec(r)
	if err != nil {
		return h, err
	}
	zone := zoneOf(r)
	year, month, date := bySpec[name].Latest.In(zone).Date()
	firstDay := time.Date(year, month, date-daysShown+1, 0, 0, 0, 0, zone)
	totals, err := store.Collect(s.store.Totals(r.Context(), name, tagOfTime(firstDay)))
	if err != nil {
		return h, err
	}
	h.addVersions(totals, name, current, zone)
	h.choose(r.FormValue("version"), name)
	chosen := map[string]store.Total{}
	for _, t := range totals {
		if !h.IsOneVersion || t.Version == h.Chosen.Version || strings.HasPrefix(t.Tag, tagKind) {
			chosen[t.Tag] = chosen[t.Tag].Add(t)
		}
	}
	h.Chosen.Total, h.Chosen.AtOnce = chosen[tagCounted], chosen[tagFirstDraft].Runs
	h.addBars(chosen, outline)
	h.addLeftOut(chosen, name)
	h.addDays(totals, name, firstDay)
	return h, nil
}

func (h *history) addVersions(totals []store.Total, name string, current []string, zone *time.Location) {
	atOnce := map[string]int{}
	for _, t := range totals {
		switch t.Tag {
		case tagFirstDraft:
			atOnce[t.Version] = t.Runs
		case tagCounted:
			t.Earliest, t.Latest = t.Earliest.In(zone), t.Latest.In(zone)
			h.Versions = append(h.Versions, version{figures: figures{Total: t, spec: name, filter: []string{"version", t.Version}}})
		}
	}
	slices.SortFunc(h.Versions, func(a, b version) int { return b.Earliest.Compare(a.Earliest) })
	for i := range h.Versions {
		v := &h.Versions[i]
		v.Name, v.AtOnce = fmt.Sprint("Version ", len(h.Versions)-i), atOnce[v.Version]
		if v.IsCurrent = slices.Contains(current, v.Version); !v.IsCurrent && strings.Contains(v.Version, "+") {
			v.Name += " (with flags)"
		}
	}
}

// choose takes the version that is asked for, or else the spec as it is, or else all.
func (h *history) choose(asked, name string) {
	at := slices.IndexFunc(h.Versions, func(v version) bool { return v.Version == asked || asked == "" && v.IsCurrent })
	if h.IsOneVersion = at >= 0; at < 0 {
		h.Chosen, h.Scope = figures{spec: name}, "all versions"
		return
	}
	h.Versions[at].IsChosen = true
	if h.Chosen, h.Scope = h.Versions[at].figures, strings.ToLower(h.Versions[at].Name); h.Versions[at].IsCurrent {
		h.Scope = "the spec as it is"
	}
}

func (h *history) addBars(chosen map[string]store.Total, outline *spec.Outline) {
	all := h.Chosen
	wording := map[string]string{completeID: completeText}
	if outline != nil {
		for _, c := range outline.Criteria {
			wording[c.ID] = c.Text
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(chosen)) {
		kind, value, _ := strings.Cut(tag, ":")
		switch runs := chosen[tag].Runs; kind + ":" {
		case tagEnding:
			b := badgeOf(value)
			h.Endings = append(h.Endings, bar{Label: b.Text, Tone: b.Tone, Runs: runs, Of: all.Runs, Link: all.Link("outcome", value)})
		case tagRounds:
			n, _ := strconv.Atoi(value)
			h.Rounds = append(h.Rounds, bar{Label: count(n, "round"), Runs: runs, Of: all.Runs, Link: all.Link("rounds", value)})
		case tagAsked:
			if _, isInSpec := wording[value]; outline != nil && !isInSpec {
				continue
			}
			if value == completeID { // It has a verdict only when it fails.
				runs = all.Runs
			}
			h.Criteria = append(h.Criteria, bar{
				Label: value, About: wording[value], Tone: "fail", Runs: chosen[tagFailed+value].Runs, Of: runs,
				Link: all.Link("criterion", value), AtEnd: chosen[tagLeft+value].Runs, AtEndLink: all.Link("left", value),
			})
		}
	}
	byShare := func(a, b bar) int { return cmp.Compare(b.Runs*a.Of, a.Runs*b.Of) }
	slices.SortStableFunc(h.Endings, byShare)
	slices.SortStableFunc(h.Criteria, byShare)
	// The tags came in the order of text, so sorting by the count of digits puts 10 rounds after 9.
	slices.SortStableFunc(h.Rounds, func(a, b bar) int { return strings.Index(a.Label, " ") - strings.Index(b.Label, " ") })
}

func (h *history) addLeftOut(chosen map[string]store.Total, name string) {
	for _, other := range []struct{ kind, noun, what string }{
		{string(store.Check), "text", "only checked"}, {kindEdited, "run", "changed in the playground"},
		{string(store.Sample), "sample", "drawn by hone eval"}, {string(store.Trial), "trial", "made in learning"},
		{string(store.Edit), "document", "edited"}, {string(store.Passage), "passage", "translated"},
		{string(store.Labelled), "test", "of the judge"},
	} {
		if runs := chosen[tagKind+other.kind].Runs; runs > 0 {
			h.LeftOut = append(h.LeftOut, link{count(runs, other.noun) + " " + other.what, address("/", "spec", name, "kind", other.kind)})
		}
	}
}

// Obstacle returns the criterion that most runs end by failing, if there is one.
func (h history) Obstacle() *bar {
	if h.Criteria == nil {
		return nil
	}
	worst := slices.MaxFunc(h.Criteria, func(a, b bar) int { return a.AtEnd - b.AtEnd })
	if worst.AtEnd < 3 || 2*worst.AtEnd <= h.Chosen.Runs || 2*h.Chosen.Passed >= h.Chosen.Runs {
		return nil
	}
	return &worst
}

// addDays sums up all versions by day.
func (h *history) addDays(totals []store.Total, name string, first time.Time) {
	if h.Versions == nil {
		return
	}
	byDate := map[string]store.Total{}
	for _, t := range totals {
		if strings.HasPrefix(t.Tag, tagTime) {
			date := t.Earliest.In(first.Location()).Format(time.DateOnly)
			byDate[date] = byDate[date].Add(t)
		}
	}
	var mostCost float64
	mostTokens := 1
	for _, t := range byDate {
		mostCost, mostTokens = max(mostCost, t.Cost), max(mostTokens, t.Tokens)
	}
	h.MostSpent = figures{Total: store.Total{Tokens: mostTokens, Cost: mostCost}}.Spent()
	for i := range daysShown {
		d := day{Date: first.AddDate(0, 0, i)}
		date := d.Date.Format(time.DateOnly)
		d.figures = figures{Total: byDate[date], spec: name, filter: []string{"from", date, "to", date}}
		d.RateHeight, d.SpentHeight = 100*d.Rate().Value, 100*float64(d.Tokens)/float64(mostTokens)
		if mostCost > 0 {
			d.SpentHeight = 100 * d.Cost / mostCost
		}
		if d.Runs > 0 || h.Days != nil || daysShown-i <= fewestDaysShown {
			h.Days = append(h.Days, d)
		}
	}
}

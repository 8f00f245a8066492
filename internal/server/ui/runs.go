package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

const (
	runsPerPage = 50
	mostCounted = 1000
)

// A runRow is one line of a list of runs.
type runRow struct {
	store.Run
	Badge               badge
	Case, Input, Origin string
	Text                string
	Failed              []string
}

func (s site) rowsOf(r *http.Request, runs []store.Run) (rows []runRow, anyRunning bool, err error) {
	zone := zoneOf(r)
	for _, run := range runs {
		if err := s.addSpent(r.Context(), &run); err != nil {
			return nil, false, err
		}
		job := runner.JobOf(run)
		row := runRow{Run: run, Badge: badgeOf(run.State()), Origin: origin(job), Failed: report.Failed(run.Result)}
		row.Case, row.Input = subject(job.Input)
		if row.Created, row.Text = run.Created.In(zone), cmp.Or(run.Output, run.Error); len(run.Rounds) > 0 {
			row.Text = cmp.Or(row.Text, run.Rounds[len(run.Rounds)-1].Output)
		}
		if run.Kind == store.Code || row.Text == row.Input {
			row.Text = run.Branch
		}
		rows, anyRunning = append(rows, row), anyRunning || run.Running || run.Pending
	}
	return rows, anyRunning, nil
}

// addSpent gives a run that has not come to its end the usage of its calls so far.
func (s site) addSpent(ctx context.Context, run *store.Run) (err error) {
	if run.Stop == "" || run.Running || run.Usage.Calls == 0 && len(run.Rounds) > 0 && !runner.Settled(run.Result) {
		run.Usage, err = s.store.Spent(ctx, run.ID)
	}
	return err
}

// A choice is one option of a list.
type choice struct {
	Value, Text string
	Chosen      bool
}

// choices makes options, among which is the chosen value even if it is not on offer.
func choices(chosen string, offered []choice) []choice {
	at := slices.IndexFunc(offered, func(c choice) bool { return c.Value == chosen })
	if at < 0 {
		at, offered = len(offered), append(offered, choice{Value: chosen, Text: chosen})
	}
	offered[at].Chosen = true
	return offered
}

func named(first string, names []string) []choice {
	offered := []choice{{Text: first}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		offered = append(offered, choice{Value: name, Text: name})
	}
	return offered
}

// A narrowing is a filter that only links set. The page names it, with a link that removes it.
type narrowing struct {
	Name, Value, Text, Without string
}

// narrowings gives the tag of each such filter, and how to say it.
var narrowings = map[string]struct{ tag, words string }{
	"stop":    {tagStop, "Stopped as %s"},
	"left":    {tagLeft, "The answer fails %s"},
	"asked":   {tagAsked, "Put to %s"},
	"rounds":  {tagRounds, "Rounds: %s"},
	"version": {tagVersion, "Version %.7s"},
	"kind":    {tagKind, "Kind: %s"},
}

type runsPage struct {
	Query, From, To                    string
	Specs, Outcomes, Criteria, Batches []choice
	Narrowings                         []narrowing
	// IsFiltered is set if anything narrows the list, and Found then says how many runs match.
	IsFiltered    bool
	HasFilters    bool
	Found         string
	Rows          []runRow
	Older, Newest string
	// ShowsInternal lists too the runs that learning and measuring make.
	ShowsInternal bool
}

func (p *runsPage) kinds() []store.Kind {
	if p.ShowsInternal {
		return nil
	}
	return []store.Kind{store.Loop, store.Check, store.Code, store.Edit, store.Passage}
}

func (s site) runs(r *http.Request) (view, error) {
	query := r.URL.Query()
	maps.DeleteFunc(query, func(_ string, values []string) bool { return strings.TrimSpace(values[0]) == "" })
	v := view{Template: "runs", Title: "Runs", Section: "/", Spec: query.Get("spec")}
	p := &runsPage{Query: query.Get("q"), From: query.Get("from"), To: query.Get("to")}
	p.ShowsInternal = query.Has("internal") || query.Has("kind") || query.Has("batch")
	search, err := s.searchOf(r, query, p)
	if err != nil {
		return v, err
	}
	var runs []store.Run
	if p.IsFiltered {
		if v.Behind, err = s.index.catchUp(r.Context()); err != nil {
			return v, err
		}
		runs, err = s.find(r.Context(), search, p)
	} else {
		runs, err = store.Collect(s.store.List(r.Context(), store.Filter{Kinds: p.kinds(), After: search.After, Limit: search.Limit}))
	}
	if err != nil {
		return v, err
	}
	if search.After != "" {
		p.Newest = with(query, "after", "")
	}
	if len(runs) > runsPerPage {
		runs, p.Older = runs[:runsPerPage], with(query, "after", runs[runsPerPage-1].ID)
	}
	var anyRunning bool
	if p.Rows, anyRunning, err = s.rowsOf(r, runs); err != nil {
		return v, err
	}
	v.Data, v.Refresh = p, refreshIf(anyRunning)
	return v, s.offerFilters(r, query, p)
}

func (s site) find(ctx context.Context, search store.Search, p *runsPage) ([]store.Run, error) {
	runs, matches, err := s.store.Search(ctx, search)
	noun := "run"
	if search.After != "" {
		noun = "older run"
	}
	if p.Found = count(matches, noun); matches > mostCounted {
		p.Found = "More than " + count(mostCounted, noun)
	}
	return runs, err
}

// with returns the address of the list with one field of its query changed.
func with(query url.Values, name, value string) string {
	var pairs []string
	for key := range query {
		if key != name && key != "after" {
			pairs = append(pairs, key, query.Get(key))
		}
	}
	return address("/", append(pairs, name, value)...)
}

// searchOf reads a query, and notes in p what it narrows the list by.
func (s site) searchOf(r *http.Request, query url.Values, p *runsPage) (store.Search, error) {
	q := store.Search{Text: p.Query, After: query.Get("after"), Limit: runsPerPage + 1, CountUpTo: mostCounted + 1}
	for name, tag := range map[string]string{"spec": tagSpec, "criterion": tagFailed} {
		if query.Has(name) {
			q.Tags = append(q.Tags, tag+query.Get(name))
		}
	}
	if outcome := query.Get("outcome"); outcome != "" {
		special := map[string]string{"failed": tagNotPassed, "first_draft": tagFirstDraft}
		q.Tags = append(q.Tags, cmp.Or(special[outcome], tagEnding+outcome))
	}
	for _, name := range slices.Sorted(maps.Keys(narrowings)) {
		if value := query.Get(name); value != "" {
			q.Tags = append(q.Tags, narrowings[name].tag+value)
			p.Narrowings = append(p.Narrowings, narrowing{name, value, fmt.Sprintf(narrowings[name].words, value), with(query, name, "")})
		}
	}
	if query.Has("counted") {
		q.Tags = append(q.Tags, tagCounted)
		p.Narrowings = append(p.Narrowings, narrowing{"counted", "1", "Counted in the spec's figures", with(query, "counted", "")})
	}
	if query.Has("batch") {
		record, err := s.record(r, query.Get("batch"))
		if err != nil {
			return q, err
		}
		q.Tags = append(q.Tags, tagsOf(record)...)
	}
	var fromErr, toErr error
	q.Since, fromErr = startOfDay(p.From, 0, zoneOf(r))
	q.Until, toErr = startOfDay(p.To, 1, zoneOf(r))
	p.HasFilters = len(q.Tags) > len(p.Narrowings) || p.From != "" || p.To != ""
	if p.IsFiltered = p.HasFilters || q.Tags != nil || q.Text != ""; q.Tags == nil && q.Text == "" {
		q.Tags = []string{tagAny}
	}
	if !p.ShowsInternal && !query.Has("counted") {
		for _, kind := range append(p.kinds(), kindEdited) {
			q.AnyTag = append(q.AnyTag, tagKind+string(kind))
		}
	}
	return q, cmp.Or(fromErr, toErr)
}

// startOfDay returns the start of a day some days after a date, or zero if there is no date.
func startOfDay(date string, daysLater int, zone *time.Location) (time.Time, error) {
	if date == "" {
		return time.Time{}, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, date, zone)
	if err != nil {
		return day, errors.New("write a date as year, month and day, such as 2026-03-31")
	}
	return day.AddDate(0, 0, daysLater), nil
}

func (s site) offerFilters(r *http.Request, query url.Values, p *runsPage) error {
	specs, criteria := s.Names(), []string{}
	for _, name := range specs {
		if recipe, err := s.Get(name); err == nil && (!query.Has("spec") || query.Get("spec") == name) {
			criteria = append(criteria, recipe.Spec.Criteria()...)
		}
	}
	totals, err := store.Collect(s.store.TotalsOf(r.Context(), tagCounted))
	if err != nil {
		return err
	}
	for _, t := range totals {
		specs = append(specs, t.Spec)
	}
	outcomes := []choice{
		{Text: "Any"}, {Value: "failed", Text: "Did not pass"}, {Value: "first_draft", Text: "Passed at once"},
		{Value: "unfinished", Text: "Running or unfinished"},
	}
	for _, e := range endings {
		outcomes = append(outcomes, choice{Value: e.Name, Text: e.Text})
	}
	batches, err := s.batchChoices(r, "Any")
	p.Specs, p.Outcomes = choices(query.Get("spec"), named("Any", specs)), choices(query.Get("outcome"), outcomes)
	p.Criteria, p.Batches = choices(query.Get("criterion"), named("Any", criteria)), choices(query.Get("batch"), batches)
	if last := &p.Batches[len(p.Batches)-1]; last.Chosen && last.Value != "" && last.Text == last.Value {
		a, _ := s.record(r, last.Value) // searchOf has found it.
		last.Text = clip(60, a.Title)
	}
	return err
}

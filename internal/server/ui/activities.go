package ui

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/server/upload"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/llm"
)

// A section is the pages of one kind of activity.
type section struct {
	Kind, Path, Title string
	// About says what they are, and Command starts one.
	About, Command string
}

var sections = map[string]section{
	activity.Batch: {
		activity.Batch, "/batches", "Batches",
		"A batch makes one run for each row of a spreadsheet.", "hone batch support.yaml tickets.csv -o replies.csv",
	},
	activity.Comparison: {
		activity.Comparison, "/comparisons", "Comparisons",
		"A comparison tries two specs or models on the same cases, and says whether one is better beyond chance.",
		"hone compare old.yaml new.yaml tickets.csv",
	},
	activity.Learning: {
		activity.Learning, "/learning", "Learning",
		"Learning looks for examples or guidance that make more first drafts pass, or for a judge that agrees " +
			"more with your labels. It keeps a change only if it also wins on cases that it has not seen.",
		"hone learn support.yaml tickets.csv",
	},
	activity.Tasks: {
		activity.Tasks, "/tasks", "Tasks",
		"Coding tasks are made from a repository’s history and by planting faults. Models are scored and trained on them.",
		"hone tasks --test 'pytest -q' -o tasks.jsonl",
	},
	activity.Book: {
		activity.Book, "/books", "Books",
		"A book is translated passage by passage. Its page has the source and the translation side by side.",
		"hone translate alice.epub --to Japanese -o alice.ja.epub",
	},
	activity.Training: {
		activity.Training, "/trainings", "Trainings",
		"A training teaches a small local model your facts or your style, tests it, and trains again on what it got wrong.",
		"hone init knowledge && hone train knowledge.yaml",
	},
}

// An activityView is an activity as the pages word it.
type activityView struct {
	activity.Record
	Section section
	Badge   badge
	Summary string
	// Stage is the latest one.
	Stage activity.Stage
	// IsUnfinished is set if starting it again would do more.
	IsUnfinished bool
}

// Failed counts the rows that were run, and did not pass.
func (v activityView) Failed() int { return v.Tally.Rows - v.Tally.Passed - v.Tally.Bad }

// Usage is that of all rows, with any replies that they reused.
func (v activityView) Usage() llm.Usage { return v.Tally.Usage.Add(v.Tally.Saved) }

func viewOf(r activity.Record, zone *time.Location) activityView {
	v := activityView{Record: r, Section: sections[r.Kind], Summary: r.Conclusion, Badge: badge{"Finished", "idle"}}
	v.Created, v.Stages = r.Created.In(zone), slices.Clone(r.Stages)
	for i := range v.Stages {
		v.Stages[i].Name = cmp.Or(strings.TrimRight(v.Stages[i].Name, ": "), "Rows")
		v.Stage = v.Stages[i]
	}
	if r.Kind == activity.Batch && r.Tally.Rows > 0 {
		passed, rows := r.Tally.Passed, r.Tally.Rows
		v.Summary = fmt.Sprintf("%s of %s passed (%s).", number(passed), count(rows, "row"), share(passed, rows))
	}
	v.IsUnfinished = true
	switch {
	case r.Running:
		v.Badge, v.IsUnfinished = badge{"Running", "busy"}, false
	case r.Upload != nil && !r.Upload.Started:
		v.Badge, v.Summary, v.IsUnfinished = badge{"Not started", "idle"}, "It waits for you to start it.", false
	case r.Interrupted:
		v.Badge = badge{"Stopped", "warn"}
	case r.Error != "":
		v.Badge, v.Summary = badge{"Ended early", "warn"}, cmp.Or(v.Summary, sentence(r.Error))
	case r.Ended.IsZero():
		v.Badge, v.Summary = badge{"Unfinished", "warn"}, cmp.Or(v.Summary, "The process that was at work on it has gone.")
	case r.OutOfBudget:
		v.Badge = badge{"Reached its limit", "warn"}
	default:
		v.IsUnfinished = r.Kind == activity.Batch && r.Tally.Unsettled > r.Tally.Bad
		if outcomes, has := outcomeBadges[r.Kind]; has && r.Status != nil {
			v.Badge = outcomes[min(*r.Status, 1)]
		}
	}
	if r.Task != "" { // The file is not the reader's to find, and flags are not theirs to give.
		v.Summary, _, _ = strings.Cut(strings.Replace(v.Summary, "Nothing was written", "Nothing changed", 1), " Wrote ")
	}
	return v
}

// outcomeBadges are for a command that met its aim, and for one that did not.
var outcomeBadges = map[string][2]badge{
	activity.Learning: {{"Got better", "pass"}, {"Nothing better", "warn"}},
	activity.Training: {{"Met its target", "pass"}, {"Missed its target", "fail"}},
	activity.Book:     {{"Passed", "pass"}, {"Needs you", "warn"}},
}

// Waiting counts the rows that have yet to be run.
func (v activityView) Waiting() int { return max(0, v.Stage.Total-v.Stage.Done) }

// withTraining adds what a training's folder says, unless that is from an earlier start.
func withTraining(r activity.Record, id string, result train.Result) activity.Record {
	if r.ID == "" { // An earlier release made it.
		r.Activity = store.Activity{ID: id, Kind: activity.Training, Created: result.Created}
		if result.Stop != "" {
			r.Ended = result.Created
		}
	} else if result.Created.Before(r.Created) {
		return r
	}
	if result.Stop != "" {
		r.Status = new(map[bool]int{false: 1}[result.Passed])
	}
	r.Title, r.Conclusion = "Training "+result.Name, trainingSummary(result)
	r.Error, r.Interrupted = cmp.Or(r.Error, result.Error), r.Interrupted || result.Stop == hone.StopInterrupted
	return r
}

func trainingSummary(r train.Result) string {
	rounds := count(len(r.Rounds), "round")
	text := cmp.Or(map[hone.Stop]string{
		"":                 rounds + " so far.",
		hone.StopPassed:    "It met its target after " + rounds + ".",
		hone.StopStalled:   "It stopped getting better after " + rounds + ", short of its target.",
		hone.StopMaxRounds: "It reached its limit of " + rounds + ", and fell short of its target.",
		hone.StopBudget:    "It reached its limit on time or spending after " + rounds + ".",
	}[r.Stop], "It stopped after "+rounds+".")
	if r.BestRound > 0 {
		kept := r.Rounds[r.BestRound-1].Validation
		text += fmt.Sprintf(" Round %d is kept, with %s on validation against a target of %g%%.",
			r.BestRound, share(kept.Correct, kept.Total), r.Target)
	}
	if r.Test != nil {
		text += fmt.Sprintf(" It passed %d of %d sealed test questions.", r.Test.Correct, r.Test.Total)
	}
	return text
}

type activitiesPage struct {
	section
	Rows  []activityView
	Older string
	// These are for the forms that start a batch and a comparison.
	Specs, Batches      []choice
	Limits              upload.Limits
	MostBytes, MostRows int
}

func (s site) activities(r *http.Request, kind string) (view, error) {
	const perPage = 50
	before := time.Now().Add(time.Hour)
	if at, err := strconv.ParseInt(r.FormValue("before"), 10, 64); err == nil {
		before = time.UnixMilli(at)
	}
	records, err := s.records(r, kind, before, perPage+1)
	if err != nil {
		return view{}, err
	}
	p := activitiesPage{section: sections[kind], Limits: s.uploads.Limits, MostBytes: upload.MostBytes, MostRows: upload.MostRows}
	if len(records) > perPage {
		records = records[:perPage]
		p.Older = address(p.Path, "before", fmt.Sprint(records[perPage-1].Created.UnixMilli()))
	}
	zone := zoneOf(r)
	for _, record := range records {
		p.Rows = append(p.Rows, viewOf(record, zone))
	}
	for _, name := range s.Names() {
		p.Specs = append(p.Specs, choice{name, name, name == r.FormValue("spec")})
	}
	if kind == activity.Comparison {
		p.Batches, err = s.batchChoices(r, "Choose a batch")
	}
	anyRunning := slices.ContainsFunc(records, func(r activity.Record) bool { return r.Running })
	return view{
		Template: "activities", Title: p.Title, Section: p.Path, Spec: r.FormValue("spec"),
		Refresh: refreshIf(anyRunning), Data: p,
	}, err
}

// record returns the activity that has this id or this series.
func (s site) record(r *http.Request, id string) (activity.Record, error) {
	saved, err := s.store.Activity(r.Context(), id)
	return activity.Of(saved), err
}

// records returns the newest activities of a kind.
func (s site) records(r *http.Request, kind string, before time.Time, limit int) (records []activity.Record, err error) {
	saved, err := store.Collect(s.store.Activities(r.Context(), kind, before, limit))
	for _, a := range saved {
		records = append(records, activity.Of(a))
	}
	if kind != activity.Training {
		return records, err
	}
	for id, result := range train.Saved(s.home) {
		if at := slices.IndexFunc(records, func(r activity.Record) bool { return r.ID == id }); at >= 0 {
			records[at] = withTraining(records[at], id, result)
		} else if result.Created.Before(before) {
			records = append(records, withTraining(activity.Record{}, id, result))
		}
	}
	slices.SortFunc(records, func(a, b activity.Record) int { return b.Created.Compare(a.Created) })
	return records, err
}

type activityPage struct {
	activityView
	Report page.Page
	// Runs are the newest of a batch.
	Runs    []runRow
	Preview *upload.Preview
	Limits  upload.Limits
	// IsInFolder is set for a training whose folder would keep it on the list.
	IsInFolder bool
	// Learned names the spec that it wrote, if it was started on a page.
	Learned string
	// HasChanged is set if a batch's spec is not as it was when that was last started.
	HasChanged bool
}

func (s site) activity(r *http.Request) (view, error) {
	ctx, id := r.Context(), r.PathValue("id")
	record, err := s.record(r, id)
	p := activityPage{Limits: s.uploads.Limits}
	if err == nil {
		p.Report, err = record.Report(ctx, s.store)
	}
	if record.Kind == activity.Training || errors.Is(err, store.ErrNoActivity) {
		var result train.Result
		if result, p.IsInFolder = train.Saved(s.home)[id]; p.IsInFolder {
			if record, err = withTraining(record, id, result), nil; !result.Created.Before(record.Created) && len(result.Rounds) > 0 {
				p.Report = result.Page()
			}
		}
	}
	if err != nil {
		return view{}, err
	}
	p.activityView, p.Learned = viewOf(record, zoneOf(r)), s.learnedBy(record)
	if recipe, err := s.Get(record.Spec); err == nil && record.Version != "" {
		p.HasChanged = !strings.HasPrefix(record.Version, recipe.Hash)
	}
	v := view{Template: "activity", Title: p.Title, Section: p.Section.Path, Spec: p.Spec, Refresh: refreshIf(p.Running), Data: &p}
	switch {
	case p.Upload != nil && !p.Upload.Started && !p.Running:
		preview, err := s.uploads.Preview(ctx, record)
		v.Template, v.Refresh, p.Preview = "upload", 0, &preview
		return v, err
	case p.Kind == activity.Batch:
		return v, s.addRuns(r, &v, &p)
	}
	return v, nil
}

func (s site) addRuns(r *http.Request, v *view, p *activityPage) (err error) {
	if v.Behind, err = s.index.catchUp(r.Context()); err != nil || p.Series == "" {
		return err
	}
	runs, _, err := s.store.Search(r.Context(), store.Search{Tags: tagsOf(p.Record), Limit: runsPerPage})
	if err == nil {
		p.Runs, _, err = s.rowsOf(r, runs)
	}
	return err
}

func (s site) removeActivity(r *http.Request) (view, error) {
	a, err := s.store.Activity(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	return redirect(sections[a.Kind].Path), activity.Removing(r.Context(), s.store, s.home, func() error { return s.store.RemoveActivity(a) })
}

func (s site) cancelActivity(r *http.Request) (view, error) {
	record, err := s.record(r, r.PathValue("id"))
	if err != nil {
		return view{}, err
	} else if record.Upload == nil && record.Task == "" {
		return view{}, errInTerminal
	}
	return redirect(sections[record.Kind].Path + "/" + record.ID), s.store.CancelActivity(record.ID)
}

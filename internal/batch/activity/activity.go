// Package activity keeps in the store how far a batch, a comparison, learning or a training
// has come, and its report, so that a page can show it while it runs.
package activity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// The kinds of activity.
const (
	Batch      = "batch"
	Comparison = "comparison"
	Learning   = "learning"
	Training   = "training"
	Book       = "book"
	Tasks      = "tasks"
)

// A Record is an activity and its state.
type Record struct {
	store.Activity `json:"-"`
	Title          string `json:"title"`
	// Stages are in the order in which they began.
	Stages []Stage     `json:"stages,omitempty"`
	Tally  batch.Tally `json:"tally"`
	// BadRows says what was wrong with the first few rows that could not be run.
	BadRows  []string       `json:"bad_rows,omitempty"`
	Standard *spec.Standard `json:"standard,omitempty"`
	// Conclusion is the lead of its report, if it has one.
	Conclusion string `json:"conclusion,omitempty"`
	Error      string `json:"error,omitempty"`
	// Interrupted is set if a person stopped it. Ended is zero if its process was killed.
	Interrupted bool      `json:"interrupted,omitempty"`
	Ended       time.Time `json:"ended,omitzero"`
	// Upload is set for a batch whose cases came from a page.
	Upload *Upload `json:"upload,omitempty"`
	// Task is set for a learning that was started on a page.
	Task string `json:"task,omitempty"`
	// Version is that of the spec when it was last started. Runs of another are no longer a batch's rows.
	Version string `json:"version,omitempty"`
	// Status is the exit status of its command, once that has ended. OutOfBudget says that it can go on.
	Status      *int `json:"status,omitempty"`
	OutOfBudget bool `json:"out_of_budget,omitempty"`
}

// An Upload says how an uploaded file of cases is run.
type Upload struct {
	FileName string `json:"file_name"`
	// Columns gives the column of each variable.
	Columns map[string]string `json:"columns,omitempty"`
	Check   bool              `json:"check,omitempty"`
	Started bool              `json:"started,omitempty"`
	cases.Layout
}

// IsWorkbook goes by the file's name.
func (u Upload) IsWorkbook() bool { return strings.HasSuffix(strings.ToLower(u.FileName), ".xlsx") }

// A Stage is one pass over some cases. Passed is negative where it does not apply.
type Stage struct {
	Name   string `json:"name"`
	Done   int    `json:"done"`
	Passed int    `json:"passed"`
	Total  int    `json:"total"`
}

// Of returns the record of a saved activity.
func Of(a store.Activity) Record {
	r := Record{Activity: a}
	_ = json.Unmarshal(a.State, &r) // hone encoded it, so it decodes.
	return r
}

// Save adds the record to the store, or replaces it there.
func (r Record) Save(s *store.Store) (err error) {
	if r.State, err = json.Marshal(r); err != nil {
		return err
	}
	return s.SaveActivity(r.Activity)
}

const reportFile = "report"

// Report returns the report that was given to [Tracker.Report], if any.
func (r Record) Report(ctx context.Context, s *store.Store) (p page.Page, err error) {
	if r.Conclusion == "" {
		return p, nil
	}
	data, err := s.File(ctx, r.ID, reportFile)
	if err != nil || data == nil {
		return p, err
	}
	return p, json.Unmarshal(data, &p)
}

// A Tracker saves an activity's progress now and then. It is safe for concurrent use, and a
// nil Tracker does nothing. A failure to save stops no work, since only a page is the worse for it.
type Tracker struct {
	store *store.Store

	mu     sync.Mutex
	record Record
	// saving is the timer of the next save, if one is due.
	saving *time.Timer
}

const saveEvery = 500 * time.Millisecond

// Begin saves an activity as running, in place of any with its id.
func Begin(s *store.Store, r Record) *Tracker {
	r.Running, r.Created = true, cmp.Or(r.Created, time.Now())
	_ = r.Save(s)
	return &Tracker{store: s, record: r}
}

// Update changes the record.
func (t *Tracker) Update(change func(*Record)) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if change(&t.record); t.saving == nil {
		t.saving = time.AfterFunc(saveEvery, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if t.saving = nil; t.record.Running {
				_ = t.record.Save(t.store)
			}
		})
	}
}

func (r *Record) stage(name string) *Stage {
	at := slices.IndexFunc(r.Stages, func(s Stage) bool { return s.Name == name })
	if at < 0 {
		at, r.Stages = len(r.Stages), append(r.Stages, Stage{Name: name})
	}
	return &r.Stages[at]
}

// Stage notes how far a stage has come.
func (t *Tracker) Stage(s Stage) { t.Update(func(r *Record) { *r.stage(s.Name) = s }) }

// Row counts a case of a stage.
func (t *Tracker) Row(stage string, row batch.Row) {
	const mostBadRows, mostWidth = 20, 400
	t.Update(func(r *Record) {
		s := r.stage(stage)
		if row.Cause == hone.CauseOuterLimit { // It is still to be done.
			r.OutOfBudget, r.Tally.Usage = true, r.Tally.Usage.Add(row.Paid())
			return
		}
		if s.Done++; row.Passed {
			s.Passed++
		}
		if r.Tally.Add(row); row.Stop == "" && len(r.BadRows) < mostBadRows {
			r.BadRows = append(r.BadRows, report.Clip(row.Error, mostWidth))
		}
		r.Standard = cmp.Or(row.Standard, r.Standard)
	})
}

// Report saves the activity's report.
func (t *Tracker) Report(p page.Page) {
	t.Update(func(r *Record) {
		if data, err := json.Marshal(p); err == nil && t.store.SaveFile(r.ID, reportFile, data) == nil {
			r.Conclusion = p.Lead
		}
	})
}

// End saves the activity as over. failure is nil if it came to its end.
func (t *Tracker) End(failure error) {
	t.Update(func(r *Record) {
		r.Running, r.Ended, r.Interrupted = false, time.Now(), errors.Is(failure, context.Canceled)
		if failure != nil && !r.Interrupted {
			r.Error = failure.Error()
		}
		_ = r.Save(t.store)
	})
}

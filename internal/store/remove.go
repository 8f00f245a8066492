package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Removing a run removes its text wherever the store has a copy. The copies go first, so a
// removal that is cut short can be made again.

// Removed counts what a removal took.
type Removed struct {
	Runs int `json:"removed"`
	// Activities are the reports and uploads that held the runs' text.
	Activities int `json:"removed_reports,omitempty"`
}

// NoteSource records that a series is made from the saved runs of a spec. It goes when any of them does.
func (s *Store) NoteSource(series, spec string) error {
	_, err := s.db.exec(`INSERT INTO series_sources VALUES ($1, $2, $3)
		ON CONFLICT (series, spec) DO UPDATE SET read_at = excluded.read_at`, series, spec, time.Now().UnixMilli())
	return s.explain(err)
}

// Remove deletes runs. It deletes none if a process is working on one, or on a series that has its text.
func (s *Store) Remove(ctx context.Context, runs ...Run) (Removed, error) {
	r, err := s.newRemoval(ctx)
	if err != nil {
		return Removed{}, err
	}
	for _, run := range runs {
		if !r.add(run) {
			return Removed{}, fmt.Errorf("run %s: %w", run.ID, ErrRunning)
		}
	}
	return r.carryOut(ctx)
}

// Prune deletes the runs and activities made before a time, but for those that are pending or that Remove would refuse.
func (s *Store) Prune(ctx context.Context, before time.Time) (Removed, error) {
	r, err := s.newRemoval(ctx)
	if err != nil {
		return Removed{}, err
	}
	for run, err := range s.query(ctx, selectRuns+`WHERE created < $1 AND NOT pending`, before.UnixMilli()) {
		if err != nil {
			return Removed{}, err
		}
		r.add(run)
	}
	r.activitiesBefore = before
	return r.carryOut(ctx)
}

// RemoveActivity deletes an activity that nobody is working on, with its files. Its listed runs stay.
func (s *Store) RemoveActivity(a Activity) error {
	return s.scrubbing(func() error { return s.removeActivity(a) })
}

func (s *Store) removeActivity(a Activity) error {
	if !a.Running {
		removed, err := s.db.exec(`DELETE FROM activities WHERE id = $1 AND owner = $2`, a.ID, a.owner)
		if err != nil || removed > 0 {
			return s.explain(err)
		}
	}
	return fmt.Errorf("%s %s: %w", a.Kind, a.ID, ErrRunning)
}

// scrubbing calls remove, and then clears what the database still holds of the deleted rows.
func (s *Store) scrubbing(remove func() error) error {
	if err := remove(); err != nil {
		return err
	}
	if err := s.db.scrub(); err != nil {
		return fmt.Errorf("%w: the rows are removed, but their text may still be in its files (%w); "+
			"the next removal clears it, as does `hone runs rm --older-than 36500d`", ErrFailed, err)
	}
	return nil
}

type digest = [sha256.Size]byte

func digestOf(texts ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", texts)) }

// A source is a row of series_sources.
type source struct {
	series, spec string
	readAt       int64
}

// A removal collects runs, and what leads to the copies of their text.
type removal struct {
	*Store
	sources    []source
	activities []Activity
	// isLive holds the series that a process is working on.
	isLive map[string]bool

	// owners maps the ids of the runs to their owners.
	owners  map[string]string
	removed Removed
	// series are those that the runs are part of, and derived those that were made from them.
	series, derived map[string]bool
	// firstInSeries is when the oldest run that is part of a series was made.
	firstInSeries, activitiesBefore time.Time
	// inputs are by series, mends pair a failed draft with the one that passed, and diffs are those of coding runs.
	inputs, mends, diffs map[digest]bool
}

func (s *Store) newRemoval(ctx context.Context) (r *removal, err error) {
	r = &removal{
		Store: s, isLive: map[string]bool{}, owners: map[string]string{}, series: map[string]bool{},
		derived: map[string]bool{}, inputs: map[digest]bool{}, mends: map[digest]bool{}, diffs: map[digest]bool{},
	}
	if r.activities, err = Collect(s.activities(ctx, `TRUE`)); err != nil {
		return nil, err
	}
	for _, a := range r.activities {
		r.isLive[a.Series] = a.Running && a.Series != ""
	}
	read := func(row scanner) (from source, err error) {
		err = row.Scan(&from.series, &from.spec, &from.readAt)
		return from, err
	}
	r.sources, err = Collect(scan(ctx, s, `SELECT series, spec, read_at FROM series_sources`, nil, read))
	return r, err
}

func (run Run) series() string { return gjson.GetBytes(run.Request, "reuse.series").Str }

func (run Run) inputInSeries() digest {
	return digestOf(run.series(), gjson.GetBytes(run.Request, "vars").Raw)
}

// add takes a run, unless it is in use.
func (r *removal) add(run Run) bool {
	var derived []string
	series := run.series()
	for _, from := range r.sources {
		if from.spec == run.Spec && run.Kind != Trial && run.Kind != Labelled && from.series != series && run.Created.UnixMilli() <= from.readAt {
			derived = append(derived, from.series)
		}
	}
	if run.Running || r.isLive[series] || slices.ContainsFunc(derived, func(seed string) bool { return r.isLive[seed] }) {
		return false
	}
	if _, isTaken := r.owners[run.ID]; !isTaken && run.Kind != Calls {
		r.removed.Runs++
	}
	r.owners[run.ID] = run.owner
	for _, seed := range derived {
		r.series[seed], r.derived[seed] = true, true
	}
	if series != "" {
		if r.series[series] = true; r.firstInSeries.IsZero() || run.Created.Before(r.firstInSeries) {
			r.firstInSeries = run.Created
		}
		if run.Kind == Loop {
			r.inputs[run.inputInSeries()] = true
		}
	}
	for _, round := range run.Rounds[:max(len(run.Rounds)-1, 0)] {
		r.mends[digestOf(round.Output, run.Output)] = true
	}
	if run.Kind == Code {
		r.diffs[digestOf(run.Output)] = true
	}
	return true
}

func (r *removal) carryOut(ctx context.Context) (Removed, error) {
	asked := maps.Clone(r.owners)
	err := r.scrubbing(func() error {
		for _, step := range []func(context.Context) error{r.clearSeries, r.clearActivities, r.clearLessons} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		maps.DeleteFunc(r.owners, func(id, _ string) bool { _, isAsked := asked[id]; return isAsked })
		if err := r.deleteRuns(r.owners); err != nil {
			return err
		}
		return r.deleteRuns(asked)
	})
	return r.removed, err
}

// clearSeries adds the runs that were made from those being removed: all of a derived series, an evaluation's
// samples, and the calls that a series made about its runs. The trials that stay lose their prompts.
func (r *removal) clearSeries(ctx context.Context) error {
	if len(r.series) == 0 {
		return nil
	}
	var trials []string
	for run, err := range r.query(ctx, selectRuns+`WHERE kind IN ('trial', 'sample', 'check', 'labelled', 'calls')`) {
		series := run.series()
		if err == nil && run.Kind == Calls {
			series, err = first[string](ctx, r.Store, `SELECT series FROM steps WHERE run = $1`, run.ID)
		}
		switch {
		case err != nil:
			return err
		case r.derived[series], run.Kind == Calls && r.series[series], run.Kind == Sample && r.inputs[run.inputInSeries()]:
			if !r.add(run) {
				return fmt.Errorf("run %s: %w", run.ID, ErrRunning)
			}
		case run.Kind == Trial && r.series[series]:
			trials = append(trials, run.ID)
		}
	}
	return r.erasePrompts(trials)
}

// erasePrompts takes from runs all that they were shown of others: prompts, lessons and the context of examples.
func (r *removal) erasePrompts(runs []string) error {
	runs = slices.DeleteFunc(runs, func(id string) bool { _, goes := r.owners[id]; return goes })
	_, err := r.execFor(runs, `UPDATE steps SET input = 'null',
		output = CASE kind WHEN 'lessons' THEN 'null' WHEN 'context' THEN '""' ELSE output END
		WHERE input != 'null' AND (kind != 'context' OR branch LIKE '%example-%') AND run IN`)
	return err
}

// clearActivities removes the reports and uploads of the series. A comparison of result files does
// not say whose rows it quotes, so every later one goes too.
func (r *removal) clearActivities(context.Context) error {
	for _, a := range r.activities {
		mayQuote := a.Kind == "comparison" && a.Series == "" && !r.firstInSeries.IsZero() && !a.Created.Before(r.firstInSeries)
		if r.series[a.Series] || mayQuote || a.Created.Before(r.activitiesBefore) {
			if err := r.removeActivity(a); err == nil {
				r.removed.Activities++
			} else if !errors.Is(err, ErrRunning) {
				return err
			}
		}
	}
	return nil
}

// clearLessons removes the lessons that the runs taught, and the prompts that showed those or a run's diff. A lesson
// that is only a spec's own words stays without its case. One that names no run is known by its drafts.
func (r *removal) clearLessons(ctx context.Context) error {
	var emptied, gone []string
	isGone := map[string]bool{}
	for l, err := range r.Lessons(ctx, "") {
		_, isTaught := r.owners[l.Run]
		switch id := fmt.Sprint(l.ID); {
		case err != nil:
			return err
		case !isTaught && (l.Run != "" || l.Rounds == 0 || !r.mends[digestOf(l.Attempt, l.Fix)]):
		case l.Exact:
			emptied = append(emptied, id)
		default:
			gone, isGone[id] = append(gone, id), true
		}
	}
	var shown []string
	if len(gone)+len(r.diffs) > 0 {
		for recall, err := range r.recalls(ctx) {
			if err != nil {
				return err
			}
			run, recalled := recall[0], gjson.Parse(recall[1])
			lessons := slices.Concat(recalled.Get("#.id").Array(), recalled.Get("lessons.#.id").Array())
			if slices.ContainsFunc(lessons, func(id gjson.Result) bool { return isGone[id.String()] }) ||
				slices.ContainsFunc(recalled.Get("fixes.#.Diff").Array(), func(diff gjson.Result) bool { return r.diffs[digestOf(diff.Str)] }) {
				shown = append(shown, run)
			}
		}
	}
	err := r.erasePrompts(shown)
	if err == nil {
		_, err = r.execFor(gone, `DELETE FROM lessons WHERE CAST(id AS TEXT) IN`)
	}
	if err == nil {
		_, err = r.execFor(emptied, `UPDATE lessons SET task = '', attempt = '', why = '', fix = '' WHERE CAST(id AS TEXT) IN`)
	}
	return err
}

// recalls yields each run that was shown lessons or past fixes, and those as JSON.
func (s *Store) recalls(ctx context.Context) iter.Seq2[[2]string, error] {
	return scan(ctx, s, `SELECT run, output FROM steps WHERE kind = 'lessons'`, nil, func(row scanner) (pair [2]string, err error) {
		err = row.Scan(&pair[0], &pair[1])
		return pair, err
	})
}

// deleteRuns deletes runs that still have these owners, and what only they had.
func (s *Store) deleteRuns(owners map[string]string) error {
	byOwner := map[string][]string{}
	for id, owner := range owners {
		byOwner[owner] = append(byOwner[owner], id)
	}
	left := len(owners)
	for owner, ids := range byOwner {
		deleted, err := s.execFor(ids, `DELETE FROM runs WHERE owner = $1 AND id IN`, owner)
		if left -= deleted; err != nil {
			return err
		}
	}
	if left > 0 {
		return fmt.Errorf("a run was resumed or removed meanwhile: %w", ErrRunning)
	}
	_, err := s.db.exec(deleteUnattached)
	if err == nil {
		_, err = s.db.exec(`DELETE FROM totals WHERE runs = 0`) // A tag can hold the words of a case's own criterion.
	}
	return s.explain(err)
}

// execFor ends a statement with a list of ids, a few hundred at a time, and returns the number of rows changed.
func (s *Store) execFor(ids []string, statement string, args ...any) (changed int, err error) {
	for some := range slices.Chunk(ids, 500) {
		all, marks := slices.Clone(args), make([]string, len(some))
		for i, id := range some {
			all = append(all, id)
			marks[i] = fmt.Sprint("$", len(all))
		}
		n, err := s.db.exec(statement+" ("+strings.Join(marks, ", ")+")", all...)
		if changed += int(n); err != nil {
			return changed, s.explain(err)
		}
	}
	return changed, nil
}

package store

import (
	"context"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"time"
)

// The index finds runs by their words and tags, and keeps totals by tag, so that no page has
// to read many runs. Saving a run only marks its entry as stale. [Store.Index] does the work,
// for many runs at once, which is several times cheaper and costs nothing where no page is served.

// An Entry says how a run is found and counted.
type Entry struct {
	Texts []string
	Tags  []string
	// Counts are the tags of the totals that the run adds to, under its spec and this Version.
	Counts  []string
	Version string
}

// entryRow is the part of an entry that [Store.Index] fills in.
type entryRow struct {
	N        int64  `json:"n"`
	Revision int    `json:"revision"`
	Spec     string `json:"spec"`
	Version  string `json:"version"`
	Counts   string `json:"counts"`
	Passed   int    `json:"passed"`
	Tokens   int    `json:"tokens"`
	Cost     int64  `json:"cost"`
	Unpriced int    `json:"unpriced"`
	Words    string `json:"words"`
}

const (
	entriesAtOnce  = 250
	unitsPerDollar = 1e9
)

// Index brings some stale entries up to date, the newest first, and reports whether more
// may be left. describe gets each run with its outline, if it has one.
func (s *Store) Index(ctx context.Context, describe func(run Run, outline []byte) Entry) (more bool, err error) {
	const stale = `SELECT n, revision, coalesce(outline, ''), ` + runColumns + ` FROM (
			SELECT n, run, revision FROM entries WHERE indexed_revision < revision ORDER BY n DESC LIMIT $1
		) AS stale JOIN runs ON id = stale.run LEFT JOIN outlines ON outlines.run = id`
	read := func(row scanner) (e entryRow, err error) {
		var outline []byte
		run, err := readRun(row, &e.N, &e.Revision, &outline)
		if run.savedResult != nil { // A result that cannot be read must not hold up the others.
			e.fill(run, describe(run, outline))
			return e, nil
		}
		return e, err
	}
	rows, err := Collect(scan(ctx, s, stale, []any{entriesAtOnce}, read))
	if rows == nil {
		return false, err
	}
	// SQLite's full-text index takes rising keys much faster.
	slices.SortFunc(rows, func(a, b entryRow) int { return int(a.N - b.N) })
	data, _ := json.Marshal(rows) // They hold only texts and whole numbers.
	_, err = s.db.exec(`UPDATE entries SET indexed_revision = fresh.revision, spec = fresh.spec, version = fresh.version,
		counts = fresh.counts, passed = fresh.passed, tokens = fresh.tokens, cost = fresh.cost,
		unpriced = fresh.unpriced, words = fresh.words
		FROM `+s.db.entryRows()+` WHERE entries.n = fresh.n AND entries.indexed_revision < fresh.revision`,
		string(data))
	return len(rows) == entriesAtOnce, s.explain(err)
}

func (e *entryRow) fill(run Run, entry Entry) {
	tags := []string{}
	for _, tag := range entry.Counts {
		tags = append(tags, storableText(tag))
	}
	slices.Sort(tags)
	counts, _ := json.Marshal(slices.Compact(tags)) // Strings always encode.
	e.Spec, e.Version, e.Counts = storableText(run.Spec), entry.Version, string(counts)
	e.Tokens, e.Cost = run.Usage.Tokens(), int64(math.Round(run.Usage.Cost()*unitsPerDollar))
	e.Words = indexTerms(entry.Tags, entry.Texts)
	if run.Passed {
		e.Passed = 1
	}
	if run.Usage.CostUSD == nil && run.Usage.Calls > 0 {
		e.Unpriced = 1
	}
}

// Stale returns the number of runs that the index is behind on.
func (s *Store) Stale(ctx context.Context) (int, error) {
	return first[int](ctx, s, `SELECT count(*) FROM entries WHERE indexed_revision < revision`)
}

// A Total sums up the runs of one version of a spec that count towards a tag.
type Total struct {
	Spec, Version, Tag string
	Runs, Passed       int
	Tokens             int
	// Cost is in dollars, and leaves out the Unpriced runs.
	Cost     float64
	Unpriced int
	// Earliest and Latest are when its runs were made.
	Earliest, Latest time.Time
}

// Add returns the sum of two totals, under the names of the second.
func (t Total) Add(u Total) Total {
	if t.Runs > 0 && t.Earliest.Before(u.Earliest) {
		u.Earliest = t.Earliest
	}
	if t.Latest.After(u.Latest) {
		u.Latest = t.Latest
	}
	u.Runs, u.Passed, u.Tokens = t.Runs+u.Runs, t.Passed+u.Passed, t.Tokens+u.Tokens
	u.Cost, u.Unpriced = t.Cost+u.Cost, t.Unpriced+u.Unpriced
	return u
}

// Totals yields those of a spec whose tags are not before from, in the order of bytes.
func (s *Store) Totals(ctx context.Context, spec, from string) iter.Seq2[Total, error] {
	return s.totals(ctx, `spec = $1 AND tag >= $2`, spec, from)
}

// TotalsOf yields those of all specs for one tag.
func (s *Store) TotalsOf(ctx context.Context, tag string) iter.Seq2[Total, error] {
	return s.totals(ctx, `tag = $1`, tag)
}

func (s *Store) totals(ctx context.Context, condition string, args ...any) iter.Seq2[Total, error] {
	query := `SELECT spec, version, tag, runs, passed, tokens, cost, unpriced, earliest, latest FROM totals
		WHERE runs > 0 AND ` + condition
	return scan(ctx, s, query, args, func(row scanner) (t Total, err error) {
		var cost, earliest, latest int64
		err = row.Scan(&t.Spec, &t.Version, &t.Tag, &t.Runs, &t.Passed, &t.Tokens, &cost, &t.Unpriced, &earliest, &latest)
		t.Cost, t.Earliest, t.Latest = float64(cost)/unitsPerDollar, time.UnixMilli(earliest), time.UnixMilli(latest)
		return t, err
	})
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"
)

// A Search selects runs through the index. A zero field selects all, but it needs some tag.
type Search struct {
	// Text holds words that a run must all have.
	Text string
	// A run must have all of Tags, and one of AnyTag.
	Tags, AnyTag []string
	// Until is the first moment that is left out.
	Since, Until time.Time
	// After is the id of the last run of the page before.
	After string
	Limit int
	// CountUpTo is how many matches to count, if that is more than Limit.
	CountUpTo int
}

// Search returns the newest runs that match, and how many match, up to a limit.
func (s *Store) Search(ctx context.Context, q Search) (runs []Run, matches int, err error) {
	terms := searchTerms(q.Text)
	if terms == nil && strings.TrimSpace(q.Text) != "" {
		return nil, 0, nil
	}
	for _, tag := range q.Tags {
		terms = append(terms, term{text: tagTerm(tag)})
	}
	var anyOf []term
	for _, tag := range q.AnyTag {
		anyOf = append(anyOf, term{text: tagTerm(tag)})
	}
	low, high, err := s.bounds(ctx, q)
	if err != nil {
		return nil, 0, err
	}
	query, match := s.db.match(terms, anyOf)
	var wanted []string
	for n, err := range scan(ctx, s, query, []any{match, low, high, max(q.Limit, q.CountUpTo)}, readValue[int64]) {
		if err != nil {
			return nil, 0, err
		}
		if matches++; matches <= q.Limit {
			wanted = append(wanted, fmt.Sprint(n))
		}
	}
	if wanted == nil {
		return nil, 0, nil
	}
	runs, err = Collect(s.query(ctx, selectRuns+`JOIN (SELECT n, run FROM entries WHERE n IN (`+
		strings.Join(wanted, ",")+`)) AS found ON id = run ORDER BY n DESC`))
	return runs, matches, err
}

// bounds turns a search's times and page into the first and the last entry to look at.
// Entries are numbered as their runs are made, so the two orders are the same.
func (s *Store) bounds(ctx context.Context, q Search) (low, high int64, err error) {
	high = math.MaxInt64
	if !q.Since.IsZero() {
		const after = `SELECT n FROM entries WHERE created >= $1 ORDER BY created, n LIMIT 1`
		if low, err = first[int64](ctx, s, after, q.Since.UnixMilli()); err != nil {
			return 0, 0, err
		}
		low = cmp.Or(low, high)
	}
	if !q.Until.IsZero() {
		const before = `SELECT n FROM entries WHERE created < $1 ORDER BY created DESC, n DESC LIMIT 1`
		if high, err = first[int64](ctx, s, before, q.Until.UnixMilli()); err != nil {
			return 0, 0, err
		}
	}
	if q.After != "" {
		var last int64
		last, err = first[int64](ctx, s, `SELECT n FROM entries WHERE run = $1`, q.After)
		high = min(high, last-1)
	}
	return low, high, err
}

// A matchSyntax is how a database writes a query of its full-text index.
type matchSyntax struct{ and, or, quote, prefix string }

func (m matchSyntax) write(all, anyOf []term) string {
	list := func(terms []term) (written []string) {
		for _, t := range terms { // A term has only letters, digits and _.
			text := m.quote + t.text + m.quote
			if t.isPrefix {
				text += m.prefix
			}
			written = append(written, text)
		}
		return written
	}
	parts := list(all)
	if anyOf != nil {
		parts = append(parts, "("+strings.Join(list(anyOf), m.or)+")")
	}
	return strings.Join(parts, m.and)
}

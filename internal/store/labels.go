package store

import (
	"context"
	"iter"

	"github.com/hone/hone"
)

// A Label is what a person says the verdict on one criterion should have been.
type Label struct {
	Run       string
	Round     int
	Criterion string
	Outcome   hone.Outcome
	// Why is their reason, if they gave one.
	Why string
	// Judged is the verdict that they were shown.
	Judged hone.Outcome
}

// SetLabel saves a label, or removes it if it has no Outcome.
func (s *Store) SetLabel(l Label) (err error) {
	if l.Outcome == "" {
		_, err = s.db.exec(`DELETE FROM labels WHERE run = $1 AND round = $2 AND criterion = $3`, l.Run, l.Round,
			l.Criterion)
	} else {
		const upsert = `INSERT INTO labels VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (run, round, criterion) DO UPDATE
			SET verdict = excluded.verdict, why = excluded.why, judged = excluded.judged`
		_, err = s.db.exec(upsert, l.Run, l.Round, l.Criterion, string(l.Outcome), l.Why, string(l.Judged))
	}
	return s.explain(err)
}

// Labels yields those of a spec's runs, or of one of them, by run and round.
func (s *Store) Labels(ctx context.Context, spec, run string) iter.Seq2[Label, error] {
	const query = `SELECT run, round, criterion, verdict, why, judged, CASE judged WHEN '' THEN result ELSE '{}' END
		FROM labels CROSS JOIN runs WHERE id = run AND spec = $1 AND $2 IN ('', run) ORDER BY run, round`
	return scan(ctx, s, query, []any{spec, run}, func(row scanner) (l Label, err error) {
		var result string
		if err = row.Scan(&l.Run, &l.Round, &l.Criterion, &l.Outcome, &l.Why, &l.Judged, &result); l.Judged == "" {
			l.Judged = verdictIn(result, l)
		}
		return l, err
	})
}

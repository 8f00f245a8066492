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
}

// SetLabel saves a label, or removes it if it has no Outcome.
func (s *Store) SetLabel(l Label) (err error) {
	if l.Outcome == "" {
		_, err = s.db.exec(`DELETE FROM labels WHERE run = $1 AND round = $2 AND criterion = $3`, l.Run, l.Round,
			l.Criterion)
	} else {
		const upsert = `INSERT INTO labels VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (run, round, criterion) DO UPDATE SET verdict = excluded.verdict, why = excluded.why`
		_, err = s.db.exec(upsert, l.Run, l.Round, l.Criterion, string(l.Outcome), l.Why)
	}
	return s.explain(err)
}

// Labels yields those of a spec's runs, or of one of them, by run and round.
func (s *Store) Labels(ctx context.Context, spec, run string) iter.Seq2[Label, error] {
	const query = `SELECT run, round, criterion, verdict, why FROM labels JOIN runs ON id = run
		WHERE spec = $1 AND $2 IN ('', run) ORDER BY run, round`
	return scan(ctx, s, query, []any{spec, run}, func(row scanner) (l Label, err error) {
		err = row.Scan(&l.Run, &l.Round, &l.Criterion, &l.Outcome, &l.Why)
		return l, err
	})
}

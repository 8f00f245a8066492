package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// SetOutline notes what the run was asked. It reports no failure, since only pages read it.
func (j *Journal) SetOutline(outline []byte) {
	j.store.db.send(`INSERT INTO outlines SELECT id, $3 FROM runs WHERE id = $1 AND owner = $2
		ON CONFLICT (run) DO UPDATE SET outline = excluded.outline`, j.id, j.owner, string(outline))
}

// Outline returns what was given to [Journal.SetOutline], or nil.
func (s *Store) Outline(ctx context.Context, id string) ([]byte, error) {
	return first[[]byte](ctx, s, `SELECT outline FROM outlines WHERE run = $1`, id)
}

// Context returns the documents that a run fetched, each once.
func (s *Store) Context(ctx context.Context, id string) (documents []hone.Document, err error) {
	const fetches = `SELECT input, output FROM steps WHERE run = $1 AND kind = 'context' ORDER BY n`
	read := func(row scanner) (hone.Document, error) {
		var input, output string
		err := row.Scan(&input, &output)
		return hone.Document{Name: gjson.Get(input, "source").Str, Text: gjson.Parse(output).Str}, err
	}
	for d, err := range scan(ctx, s, fetches, []any{id}, read) {
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(documents, func(other hone.Document) bool { return other.Text == d.Text }) {
			documents = append(documents, d)
		}
	}
	return documents, nil
}

// Spent returns what the steps in a run's journal took. A run has no usage of its own until it ends.
func (s *Store) Spent(ctx context.Context, id string) (spent llm.Usage, err error) {
	const steps = `SELECT CASE WHEN model != '' OR kind IN ('write', 'judge') THEN output ELSE '{}' END, seconds
		FROM steps WHERE run = $1`
	read := func(row scanner) (usage llm.Usage, err error) {
		var output []byte
		var seconds float64
		var call struct{ Usage, Wasted llm.Usage }
		if err = row.Scan(&output, &seconds); json.Unmarshal(output, &call) == nil {
			usage = call.Usage.Add(call.Wasted)
		}
		usage.Seconds = seconds
		return usage, err
	}
	for usage, err := range scan(ctx, s, steps, []any{id}, read) {
		if err != nil {
			return spent, err
		}
		spent = spent.Add(usage)
	}
	return spent, nil
}

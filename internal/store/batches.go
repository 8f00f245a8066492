package store

import (
	"context"
	"crypto/rand"
)

// BeginBatch returns the seed of the unfinished batch with this key, or else
// starts one.
func (s *Store) BeginBatch(ctx context.Context, key string) (seed string, resumed bool, err error) {
	made, err := s.writer.exec(`INSERT INTO batches VALUES (?, ?) ON CONFLICT DO NOTHING`, key, rand.Text())
	if err == nil {
		err = s.db.QueryRowContext(ctx, `SELECT seed FROM batches WHERE key = ?`, key).Scan(&seed)
	}
	return seed, made == 0, s.explain(err)
}

// EndBatch makes the next batch with this key start from nothing. Its runs stay.
func (s *Store) EndBatch(key string) error {
	_, err := s.writer.exec(`DELETE FROM batches WHERE key = ?`, key)
	return s.explain(err)
}

package store

import (
	"context"
	"crypto/rand"
)

// BeginBatch returns the seed of the unfinished batch with this key, or else
// starts one.
func (s *Store) BeginBatch(ctx context.Context, key string) (seed string, resumed bool, err error) {
	made, err := s.db.exec(`INSERT INTO batches VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, rand.Text())
	if err == nil {
		seed, err = first[string](ctx, s, `SELECT seed FROM batches WHERE key = $1`, key)
		return seed, made == 0, err
	}
	return "", false, s.explain(err)
}

// RenameBatch gives an unfinished batch, if there is one, a key that no other has.
func (s *Store) RenameBatch(from, to string) error {
	_, err := s.db.exec(`UPDATE batches SET key = $2 WHERE key = $1 AND NOT EXISTS (SELECT 1 FROM batches WHERE key = $2)`, from, to)
	return s.explain(err)
}

// EndBatch makes the next batch with this key start from nothing. Its runs stay.
func (s *Store) EndBatch(key string) error {
	_, err := s.db.exec(`DELETE FROM batches WHERE key = $1`, key)
	return s.explain(err)
}

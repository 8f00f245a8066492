// Package queue hands runs from one process to others, through River on PostgreSQL.
package queue

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// args are all that a job holds. The run's variables are in the store.
type args struct {
	Run  string `json:"run"`
	Spec string `json:"spec"`
	Hash string `json:"hash"`
}

func (args) Kind() string { return "hone_run" }

// queueOf gives each version of a spec a queue, so that a worker is never handed another.
func queueOf(name, hash string) string {
	return fmt.Sprintf("hone_%.8x_%s", sha256.Sum256([]byte(name)), hash)
}

var errNoDatabase = errors.New("workers share a PostgreSQL database; name it with --db postgres://… or HONE_DB")

type queue struct {
	store  *store.Store
	client *river.Client[pgx.Tx]
}

// NewQueue returns the queue of a store on PostgreSQL.
func NewQueue(s *store.Store) (runner.Queue, error) {
	if s.Pool() == nil {
		return nil, errNoDatabase
	}
	client, err := river.NewClient(riverpgxv5.New(s.Pool()), &river.Config{
		Logger: slog.New(slog.DiscardHandler), FetchCooldown: fetchCooldown,
	})
	return queue{s, client}, err
}

func (q queue) Add(ctx context.Context, run store.Run, hash string) error {
	return q.store.Enqueue(ctx, run, func(tx pgx.Tx) error {
		_, err := q.client.InsertTx(ctx, tx, args{run.ID, run.Spec, hash},
			&river.InsertOpts{Queue: queueOf(run.Spec, hash)})
		return err
	})
}

package store

import (
	"context"
	"database/sql"
	"slices"
)

// A writer commits, in one transaction, all the writes that queued up during
// the last one. Many runs in flight then cost few commits.
type writer struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	queue    chan *write
	closed   chan struct{}
}

type write struct {
	query   string
	args    []any
	changed int64
	done    chan error
}

const mostWritesPerCommit = 512

func newWriter(ctx context.Context, db *sql.DB) (*writer, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{conn, map[string]*sql.Stmt{}, make(chan *write, mostWritesPerCommit), make(chan struct{})}
	go w.serve()
	return w, nil
}

func (w *writer) send(query string, args ...any) {
	w.queue <- &write{query: query, args: args, done: make(chan error, 1)}
}

func (w *writer) exec(query string, args ...any) (int64, error) {
	sent := &write{query: query, args: args, done: make(chan error, 1)}
	w.queue <- sent
	err := <-sent.done
	return sent.changed, err
}

func (w *writer) serve() {
	defer close(w.closed)
	for first := range w.queue {
		group := []*write{first}
		for range len(w.queue) {
			group = append(group, <-w.queue)
		}
		w.commitAll(group)
	}
}

// commitAll fails only the writes that are at fault: it makes the others again
// without them. A failure of the transaction itself fails all.
func (w *writer) commitAll(group []*write) {
	for len(group) > 0 {
		culprit, err := w.commit(group)
		if culprit < 0 {
			for _, each := range group {
				each.done <- err
			}
			return
		}
		group[culprit].done <- err
		group = slices.Delete(group, culprit, culprit+1)
	}
}

// commit returns the index of the write that failed, or -1 if none did.
func (w *writer) commit(group []*write) (culprit int, err error) {
	culprit = -1
	_, err = w.run("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(group); i++ {
		if group[i].changed, err = w.run(group[i].query, group[i].args...); err != nil {
			culprit = i
		}
	}
	if err == nil {
		_, err = w.run("COMMIT")
	}
	if err != nil {
		_, _ = w.run("ROLLBACK") // SQLite may have done so already.
	}
	return culprit, err
}

func (w *writer) run(query string, args ...any) (int64, error) {
	statement := w.prepared[query]
	if statement == nil {
		var err error
		if statement, err = w.conn.PrepareContext(context.Background(), query); err != nil {
			return 0, err
		}
		w.prepared[query] = statement
	}
	result, err := statement.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *writer) close() {
	close(w.queue)
	<-w.closed
	for _, statement := range w.prepared {
		_ = statement.Close()
	}
	_ = w.conn.Close()
}

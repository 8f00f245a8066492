package store

import (
	"context"
	"hash/crc32"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// presence tells which processes are alive on PostgreSQL. Each holds an
// advisory lock, which the server releases when its connection goes.
type presence struct {
	config *pgx.ConnConfig
	self   string
	leave  func()

	mu   sync.Mutex
	conn *pgx.Conn
}

// Advisory locks have two numbers, of which the first says what they are for.
const (
	presenceLocks = 0x686f6e65
	setupLock     = presenceLocks + 1
)

func lockOf(process string) int32 { return int32(crc32.ChecksumIEEE([]byte(process)) >> 1) }

func newPresence(ctx context.Context, config *pgx.ConnConfig, self string) (*presence, error) {
	p := &presence{config: config, self: self}
	if err := p.connect(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { // takes the lock again after a restart
		for pause(ctx, time.Second) {
			p.mu.Lock()
			if p.conn.Ping(ctx) != nil {
				_ = p.connect(ctx) // the next turn tries again
			}
			p.mu.Unlock()
		}
		_ = p.conn.Close(context.Background())
	})
	p.leave = func() { cancel(); keeper.Wait() }
	return p, nil
}

func (p *presence) connect(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	p.conn = conn
	_, err = conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1, $2)`, presenceLocks, lockOf(p.self))
	return err
}

// alive says yes when it cannot tell, so that no run is taken by mistake.
func (p *presence) alive(process string) (held bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	const query = `SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid::bigint = $1 AND objid::bigint = $2)`
	return p.conn.QueryRow(context.Background(), query, presenceLocks, lockOf(process)).Scan(&held) != nil || held
}

// exclusively keeps other processes from setting up at the same time.
func (p *presence) exclusively(ctx context.Context, do func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A blocked statement would hold up an index that a migration builds.
	for held := false; ; pause(ctx, 50*time.Millisecond) {
		if err := p.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1, 0)`, setupLock).Scan(&held); err != nil {
			return err
		}
		if held {
			defer func() { _, _ = p.conn.Exec(ctx, `SELECT pg_advisory_unlock($1, 0)`, setupLock) }()
			return do()
		}
	}
}

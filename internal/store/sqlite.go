package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hone/hone/internal/textio"
)

type sqliteDB struct {
	*writer
	*owners
	path string
	db   *sql.DB
}

// Open opens the SQLite store in dir, making or migrating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	d := &sqliteDB{path: filepath.Join(dir, "hone.db")}
	s := newStore(d)
	return s.opened(d.open(ctx, dir, s.self))
}

func (d *sqliteDB) open(ctx context.Context, dir, self string) error {
	var err error
	if d.owners, err = newOwners(filepath.Join(dir, "owners"), self); err != nil {
		return err
	}
	// Neither the switch to WAL nor a migration can share the database.
	setup := flock.New(filepath.Join(dir, "setup.lock"))
	if err := setup.Lock(); err != nil {
		return err
	}
	defer setup.Close()
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		// SQLite gives its other files this one's permissions.
		if err := os.WriteFile(d.path, nil, 0o600); err != nil {
			return err
		}
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(60000)", "journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "secure_delete(ON)",
	}}
	if d.db, err = sql.Open("sqlite", "file:"+url.PathEscape(d.path)+"?"+settings.Encode()); err != nil {
		return err
	}
	d.db.SetMaxOpenConns(4)
	d.db.SetMaxIdleConns(4)
	if err := migrate(ctx, d.db, goose.DialectSQLite3, "sqlite"); err != nil {
		return err
	}
	d.writer, err = newWriter(ctx, d.db)
	return err
}

func (d *sqliteDB) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	return d.db.QueryContext(ctx, query, args...)
}

func (d *sqliteDB) search(words []string) (clause, terms string) {
	return `JOIN lesson_words ON lesson_words.rowid = id WHERE $1 IN ('', scope) AND lesson_words MATCH $2 ORDER BY rank, id`,
		`"` + strings.Join(words, `" OR "`) + `"`
}

func (d *sqliteDB) close() {
	if d.writer != nil {
		d.writer.close()
	}
	if d.db != nil {
		_ = d.db.Close() // every write has been committed
	}
	if d.owners != nil {
		d.owners.close()
	}
}

func (d *sqliteDB) describe(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_FULL {
		return fmt.Errorf("%s: the disk is full; free some space, or run with --no-save", d.path)
	}
	if errors.Is(err, errNewer) {
		return fmt.Errorf("%s: %w, or set HONE_HOME to another folder", d.path, err)
	}
	return fmt.Errorf("%s (%w); check the disk, set HONE_HOME to another folder, or run with --no-save", d.path,
		textio.ExplainWrite(d.path, err))
}

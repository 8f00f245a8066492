// Package store keeps runs and their journals in SQLite. Any number of
// processes can use one store.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hone/hone/internal/atomicfile"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is safe for concurrent use.
type Store struct {
	path   string
	db     *sql.DB
	writer *writer
	owners *owners
}

// Home returns $HONE_HOME, or hone's part of the user's data folder.
func Home() (string, error) {
	if dir := os.Getenv("HONE_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	base, err := os.UserConfigDir() // where macOS and Windows keep data too
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		if base, err = os.Getenv("XDG_DATA_HOME"), nil; !filepath.IsAbs(base) {
			base, err = os.UserHomeDir()
			base = filepath.Join(base, ".local", "share")
		}
	}
	if err != nil {
		return "", fmt.Errorf("no folder for hone's data (%w); set HONE_HOME", err)
	}
	return filepath.Join(base, "hone"), nil
}

// Open opens the store in dir, making or migrating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{path: filepath.Join(dir, "hone.db")}
	if err := s.open(ctx, dir); err != nil {
		s.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, dir string) error {
	var err error
	if s.owners, err = newOwners(filepath.Join(dir, "owners")); err != nil {
		return err
	}
	// Neither the switch to WAL nor a migration can share the database.
	setup := flock.New(filepath.Join(dir, "setup.lock"))
	if err := setup.Lock(); err != nil {
		return err
	}
	defer setup.Close()
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		// SQLite gives its other files this one's permissions.
		if err := os.WriteFile(s.path, nil, 0o600); err != nil {
			return err
		}
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(60000)", "journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "secure_delete(ON)",
	}}
	if s.db, err = sql.Open("sqlite", "file:"+url.PathEscape(s.path)+"?"+settings.Encode()); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(4)
	s.db.SetMaxIdleConns(4)
	if err := s.migrate(ctx); err != nil {
		return err
	}
	s.writer, err = newWriter(ctx, s.db)
	return err
}

var errNewer = errors.New("was written by a newer hone; upgrade, or set HONE_HOME to another folder")

func (s *Store) migrate(ctx context.Context) error {
	files, _ := fs.Sub(migrations, "migrations") // the name is valid
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	switch {
	case err != nil || current == latest:
		return err
	case current > latest:
		return errNewer
	}
	_, err = provider.Up(ctx)
	return err
}

// Close finishes the writes under way and lets go of this process's runs.
func (s *Store) Close() {
	if s.writer != nil {
		s.writer.close()
	}
	if s.db != nil {
		_ = s.db.Close() // every write has been committed
	}
	if s.owners != nil {
		s.owners.close()
	}
}

// ErrFailed is wrapped by every failure of the store itself.
var ErrFailed = errors.New("cannot use the run store")

func (s *Store) explain(err error) error {
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, errNewer):
		return fmt.Errorf("%w: %s %w", ErrFailed, s.path, err)
	case fromSQLite && failure.Code() == sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w %s: the disk is full; free some space, or run with --no-save", ErrFailed, s.path)
	}
	return fmt.Errorf("%w %s (%w); check the disk, set HONE_HOME to another folder, or run with --no-save",
		ErrFailed, s.path, atomicfile.Explain(s.path, err))
}

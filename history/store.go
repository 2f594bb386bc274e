// Package history keeps every session in one SQLite database.
//
// A session is an append-only log of ACP updates, numbered from 1 without gaps.
// A row never changes once it is committed. [Store.Commit] returns only when its
// batch would survive the death of the process; a power cut may lose the last
// moments, but leaves the database whole.
//
// Reads never wait for a write, and each is short and bounded in size, so that
// a slow reader holds neither memory nor the write-ahead log.
package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"sync"

	"github.com/pressly/goose/v3"

	"acpbridge/migrations"
)

// ErrNotFound reports that a session, turn or update does not exist.
var ErrNotFound = errors.New("not found")

// maxReaders bounds the read connections, each of which has a page cache of its own.
const maxReaders = 4

// A Store is an open database. Its methods are safe for concurrent use. The
// caller sees to it that only one process opens a database at a time.
type Store struct {
	reader *sql.DB
	writer *writer
	index  *index

	mu      sync.Mutex // guards waiting
	waiting []*job
}

// Open opens the database at path, creating or migrating it as needed. A file
// that is damaged, or that a newer Bridge wrote, is refused and left untouched.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (_ *Store, err error) {
	// SQLite would create the file readable by all, and its companions likewise.
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if err := checkCompanion(path); err != nil {
		return nil, err
	}
	reader, err := connect(path, "mode=ro", maxReaders)
	if err != nil {
		return nil, err
	}
	db, err := connect(path, "_txlock=immediate&_pragma=auto_vacuum(incremental)&_pragma=journal_mode(wal)"+
		"&_pragma=synchronous(normal)&_pragma=foreign_keys(on)&_pragma=secure_delete(fast)&_pragma=journal_size_limit(8388608)", 1)
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, reader.Close(), db.Close())
		}
	}()
	if err := checkFormat(ctx, reader); err != nil {
		return nil, err
	}
	migrator, err := goose.NewProvider(goose.DialectSQLite3, db, migrations.FS)
	if err == nil {
		_, err = migrator.Up(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("migrate: %w", explain(err))
	}
	w, err := newWriter(ctx, db, path)
	if err != nil {
		return nil, err
	}
	s := &Store{reader: reader, writer: w}
	s.startIndex()
	return s, nil
}

// connect prepares a pool of connections. It does not touch the file yet.
func connect(path, options string, size int) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", lockPatience.Milliseconds(), options)}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

// checkFormat refuses a database that this program must not write to.
func checkFormat(ctx context.Context, reader *sql.DB) error {
	var used, migrated bool
	err := reader.QueryRowContext(ctx, `SELECT count(*) > 0, count(*) FILTER (WHERE name = 'goose_db_version') FROM sqlite_schema`).Scan(&used, &migrated)
	var format int
	if err == nil && migrated {
		err = reader.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&format)
	}
	if err != nil {
		return explain(err)
	}
	if used && !migrated {
		return errors.New("it is another program's database; move it away to start afresh")
	}
	known, err := fs.Glob(migrations.FS, "*.sql")
	if err != nil {
		return err
	}
	if format > len(known) {
		return fmt.Errorf("a newer Bridge wrote it (format %d; this one reads up to %d): upgrade Bridge", format, len(known))
	}
	return nil
}

// Close closes the database. No other call may be in progress.
func (s *Store) Close() error {
	s.index.stop()
	// The last connection to close folds the write-ahead log into the database,
	// which a read-only one cannot do.
	return errors.Join(s.reader.Close(), s.writer.close())
}

// collect runs a query and scans every row.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		v, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, explain(rows.Err())
}

// one returns the only result of [collect], or [ErrNotFound].
func one[T any](all []T, err error) (v T, _ error) {
	if err != nil {
		return v, err
	}
	if len(all) == 0 {
		return v, ErrNotFound
	}
	return all[0], nil
}

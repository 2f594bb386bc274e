// Package database opens Bridge's SQLite files: the database, and the search
// index that is derived from it. The packages that use them write their own SQL.
//
// A write returns only when it would survive the death of the process; a power
// cut may lose the last moments, but leaves the file whole. Reads never wait for
// a write. A file that is damaged, another program's or a newer Bridge's is
// refused and left untouched. A server keeps a reserve of disk space, so that it
// can start and delete on a full disk.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"time"
)

// maxReaders bounds the read connections, each of which has a page cache of its own.
const maxReaders = 4

// readerCacheKiB is small, since a reader passes over most pages once, and the system caches the file.
const readerCacheKiB = 512

// A DB is an open database. Its methods are safe for concurrent use. The caller
// sees to it that only one process opens a database at a time.
type DB struct {
	path           string
	reader, writer *sql.DB

	mu              sync.Mutex // held for a whole transaction, and guards the fields below
	tx              Tx
	reserve         reserve
	flusher         flusher
	nextMaintenance time.Time
}

// Open opens the database at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*DB, error) {
	return open(ctx, path, migrate)
}

// open connects to a file, and has prepare check it and bring its schema up to date.
func open(ctx context.Context, path string, prepare func(ctx context.Context, reader, writer *sql.DB) error) (_ *DB, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("open %s: %w", path, err)
		}
	}()
	// SQLite would create the file readable by all, and its -wal and -shm files too.
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if err := checkWAL(path); err != nil {
		return nil, err
	}
	reader, err := connect(path, fmt.Sprintf("mode=ro&_pragma=cache_size(-%d)", readerCacheKiB), maxReaders)
	if err != nil {
		return nil, err
	}
	writer, err := connect(path, "_txlock=immediate&_pragma=auto_vacuum(incremental)&_pragma=journal_mode(wal)"+
		"&_pragma=synchronous(normal)&_pragma=foreign_keys(on)&_pragma=secure_delete(fast)"+fmt.Sprintf("&_pragma=journal_size_limit(%d)", keptWAL), 1)
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, reader.Close(), writer.Close())
		}
	}()
	if err := prepare(ctx, reader, writer); err != nil {
		return nil, err
	}
	conn, err := writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx := Tx{conn, map[string]*sql.Stmt{}}
	if err := tx.pragma(zeroFreedPages); err != nil { // only now, since a migration may free very many
		return nil, errors.Join(err, conn.Close())
	}
	return &DB{path: path, reader: reader, writer: writer, reserve: newReserve(path), tx: tx}, nil
}

// connect prepares a pool of connections. It does not touch the file yet.
func connect(path, options string, size int) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", lockTimeout.Milliseconds(), options)}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

// Close closes the database. No other call may be in progress.
func (db *DB) Close() error {
	db.flusher.running.Wait()
	// The last connection to close moves the write-ahead log into the database,
	// which a read-only one cannot do.
	errs := []error{db.reader.Close()}
	for _, stmt := range db.tx.prepared {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(append(errs, db.tx.conn.Close(), db.writer.Close())...)
}

package history

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

// A writer is the one connection that writes. It prepares each statement once,
// BEGIN and COMMIT included, since parsing costs as much as a small commit.
//
// Writes take no context: they are short, and one that was abandoned half way
// would leave its caller not knowing what is stored.
type writer struct {
	sync.Mutex // held for a whole transaction

	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	path     string
	nextLook time.Time // at the size of the write-ahead log
}

func newWriter(ctx context.Context, db *sql.DB, path string) (*writer, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &writer{db: db, conn: conn, path: path, prepared: map[string]*sql.Stmt{}}, nil
}

func (w *writer) exec(query string, args ...any) error {
	stmt, ok := w.prepared[query]
	if !ok {
		var err error
		if stmt, err = w.conn.PrepareContext(context.Background(), query); err != nil {
			return err
		}
		w.prepared[query] = stmt
	}
	_, err := stmt.ExecContext(context.Background(), args...)
	return err
}

// transact runs write in a transaction of its own.
func (w *writer) transact(write func() error) error {
	w.Lock()
	defer w.Unlock()
	return w.transactLocked(write)
}

func (w *writer) transactLocked(write func() error) error {
	if err := w.exec("BEGIN IMMEDIATE"); err != nil {
		return explain(err)
	}
	err := write()
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		_ = w.exec("ROLLBACK") // fails if SQLite has rolled back already, as on a full disk
		return explain(err)
	}
	w.boundWALLocked()
	return nil
}

func (w *writer) close() error {
	var errs []error
	for _, stmt := range w.prepared {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(append(errs, w.conn.Close(), w.db.Close())...)
}

// repeat runs a statement on the search index until it has nothing left to do,
// each time in a transaction of its own so that others get their turn. It reports
// whether it did anything. FTS5 counts one change even for a merge that was idle.
func (w *writer) repeat(query string, args ...any) (did bool, err error) {
	for more := true; more && err == nil; did = did || more {
		err = w.transact(func() error {
			var before int64
			ctx := context.Background()
			return errors.Join(
				w.conn.QueryRowContext(ctx, `SELECT total_changes()`).Scan(&before),
				w.exec(query, args...),
				w.conn.QueryRowContext(ctx, `SELECT total_changes() - ? > 1`, before).Scan(&more))
		})
	}
	return did, err
}

// durably runs one statement, and returns when it is on the disk.
func (w *writer) durably(query string, args ...any) error {
	w.Lock()
	defer w.Unlock()
	pragma := func(level string) error { // it acts when it is prepared, so it cannot be kept
		_, err := w.conn.ExecContext(context.Background(), "PRAGMA synchronous = "+level)
		return err
	}
	return errors.Join(pragma("FULL"), w.transactLocked(func() error { return w.exec(query, args...) }), pragma("NORMAL"))
}

package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Inspect makes the checks that [Open] makes, reads every page, and returns the
// database's format. It changes no file, and another process may be using it.
func Inspect(ctx context.Context, path string) (format int, _ error) {
	err := readOnly(path, func(reader *sql.DB) (err error) {
		if err = checkPages(ctx, reader); err == nil {
			format, err = checkFormat(ctx, reader)
		}
		return err
	})
	return format, err
}

// CheckFormat refuses a database that is of a format that [Open] would refuse. It
// reads little and changes no file, and another process may be using it.
func CheckFormat(ctx context.Context, path string) error {
	err := readOnly(path, func(reader *sql.DB) error {
		_, err := checkFormat(ctx, reader)
		return err
	})
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}

// InspectDerived is [Inspect] for a file of [OpenDerived].
func InspectDerived(ctx context.Context, path string) error {
	return readOnly(path, func(reader *sql.DB) error { return checkPages(ctx, reader) })
}

// DamagedSessions returns the ids of the sessions whose logs cannot be read to
// the end. Like [Inspect], it changes no file.
func DamagedSessions(ctx context.Context, path string) (ids []string, _ error) {
	err := readOnly(path, func(reader *sql.DB) error {
		ids = nil
		return each(ctx, reader, func(row *sql.Rows) (bool, error) {
			var id string
			var num int64
			if err := row.Scan(&id, &num); err != nil {
				return false, err
			}
			err := explain(reader.QueryRowContext(ctx, `SELECT
				(SELECT total(length(body)) FROM updates WHERE key BETWEEN ?1 AND ?2) +
				(SELECT total(length(body)) FROM originals WHERE key BETWEEN ?1 AND ?2)`, num<<32, (num+1)<<32-1).Scan(new(float64)))
			if IsDamaged(err) {
				ids, err = append(ids, id), nil
			}
			return true, err
		}, `SELECT id, num FROM sessions ORDER BY num`)
	})
	return ids, err
}

// readOnly may call read more than once.
func readOnly(path string, read func(*sql.DB) error) error {
	if err := checkWAL(path); err != nil {
		return err
	}
	// Even a reader would create the -wal and -shm files, or rebuild the latter.
	options := "immutable=1"
	if _, err := os.Stat(path + "-shm"); err == nil {
		options = "mode=ro&readonly_shm=1"
	}
	reader, err := connect(path, options, 2) // a query may run inside another
	if err != nil {
		return err
	}
	defer reader.Close()
	for range tornRetries {
		if err := read(reader); !isTornRead(err) {
			return err
		}
	}
	return read(reader)
}

// tornRetries is ample: each try would have to meet a commit within a microsecond or so.
const tornRetries = 5

// isTornRead reports whether a read began just as another process committed. It
// saw half a header in the -shm file, and being read-only, SQLite did not look again.
func isTornRead(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_READONLY_RECOVERY
}

func checkPages(ctx context.Context, reader *sql.DB) error {
	var verdict string
	if err := reader.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return explain(err)
	}
	if verdict != "ok" {
		return damaged(errors.New(verdict))
	}
	return nil
}

package doctor

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // the driver

	"acpbridge/internal/checkup"
	"acpbridge/internal/datadir"
	"acpbridge/migrations"
)

const databaseCheck checkup.Check = "database"

// Database reads the whole database, to see that it is sound and that this Bridge can use it.
func Database(ctx context.Context, dir datadir.Dir) checkup.Finding {
	path := dir.Database()
	if err := errors.Join(writable(string(dir), unix.X_OK), writable(path, unix.R_OK)); err != nil {
		return databaseCheck.Failed(err.Error(), "make it yours with chown and chmod, or choose another directory with --data-dir")
	}
	info, err := os.Stat(path)
	if err != nil {
		return databaseCheck.Passed("none yet; the first start creates %s", path)
	}
	if strayLog(path) {
		return databaseCheck.Failed(path+"-wal does not belong to the database beside it", "move it away, and "+filepath.Base(path)+"-shm too")
	}
	format, err := inspect(ctx, path)
	known, _ := fs.Glob(migrations.FS, "*.sql") // the pattern is sound
	switch {
	case err != nil:
		return databaseCheck.Failed(fmt.Sprintf("%s cannot be used: %v", path, err),
			"stop Bridge, move bridge.db and its -wal and -shm files away, and put a backup in its place if you have one")
	case format > len(known):
		return databaseCheck.Failed(fmt.Sprintf("a newer Bridge wrote %s (format %d; this one reads up to %d)", path, format, len(known)), "upgrade Bridge")
	}
	return databaseCheck.Passed("%s is sound (%.1f MiB, format %d)", path, float64(info.Size())/(1<<20), format)
}

// writable reports why path cannot be written, with the further right, or else created.
func writable(path string, further uint32) error {
	err := unix.Access(path, unix.W_OK|further)
	if errors.Is(err, fs.ErrNotExist) {
		return writable(filepath.Dir(path), unix.X_OK)
	} else if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}

func hasLog(path string) bool {
	info, err := os.Stat(path + "-wal")
	return err == nil && info.Size() > 0
}

// strayLog reports whether a write-ahead log lies beside a database whose header
// knows of none, as when a backup was copied over a killed server's file.
func strayLog(path string) bool {
	const journalByte, usesWAL = 18, 2
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header, _ := io.ReadAll(io.LimitReader(file, journalByte+1)) // SQLite reports what cannot be read
	return hasLog(path) && (len(header) <= journalByte || header[journalByte] != usesWAL)
}

// inspect checks the database's structure, and returns its format.
func inspect(ctx context.Context, path string) (format int, err error) {
	// Even a reader would create the -wal and -shm files, or rebuild the latter.
	options := "immutable=1"
	if _, err := os.Stat(path + "-shm"); err == nil {
		options = "mode=ro&readonly_shm=1&_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: options}).String())
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var verdict string
	var used, ours bool
	err = db.QueryRowContext(ctx, `SELECT (SELECT * FROM pragma_quick_check LIMIT 1), count(*) > 0, count(*) FILTER (WHERE name = 'goose_db_version')
		FROM sqlite_schema`).Scan(&verdict, &used, &ours)
	switch {
	case err != nil:
		return 0, err
	case verdict != "ok":
		return 0, fmt.Errorf("it is damaged (%s)", verdict)
	case !used:
		return 0, nil
	case !ours:
		return 0, errors.New("it is another program's database")
	}
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&format)
	return format, err
}

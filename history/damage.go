package history

import (
	"errors"
	"fmt"
	"io"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// explain adds the way out to an error of SQLite's that the user can act on.
func explain(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff { // the rest is detail
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return fmt.Errorf("%w; the database is damaged: restore it from a backup, or move it away to start afresh", err)
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return fmt.Errorf("%w; check that the disk has room", err)
		}
	}
	return err
}

// In a database's header, the byte at journalByte is usesWAL if it has a write-ahead log.
const journalByte, usesWAL = 18, 2

// checkCompanion refuses a write-ahead log that cannot be the database's own, as
// after a backup was copied over a killed server's file. SQLite would apply it
// to the backup, or delete it if the database is empty.
func checkCompanion(path string) error {
	if wal, err := os.Stat(path + "-wal"); err != nil || wal.Size() == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var mode [1]byte
	if _, err := file.ReadAt(mode[:], journalByte); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if mode[0] != usesWAL {
		return fmt.Errorf("it is damaged or was replaced, and %s-wal does not belong to it; move that away too", path)
	}
	return nil
}

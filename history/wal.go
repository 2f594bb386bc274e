package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// SQLite starts its write-ahead log over at 4 MiB, but only at a moment when
	// nobody reads. Past maxWAL the writer waits for such a moment.
	maxWAL = 16 << 20
	// walLook is the time between looks at its size, which keeps them off small commits.
	walLook = 20 * time.Millisecond
	// readerPatience is ample for a page. A backup takes longer, and must not hold up the writer.
	readerPatience = 100 * time.Millisecond
	// lockPatience is how long any other statement waits for a lock.
	lockPatience = 5 * time.Second
)

// boundWALLocked keeps reads that overlap without end from growing the write-ahead log.
func (w *writer) boundWALLocked() {
	if time.Now().Before(w.nextLook) {
		return
	}
	pause := walLook
	if wal, err := os.Stat(w.path + "-wal"); err == nil && wal.Size() > maxWAL {
		if emptied, _ := w.emptyWALLocked(); !emptied { // what is committed is safe either way
			pause = 5 * readerPatience
		}
	}
	w.nextLook = time.Now().Add(pause)
}

// emptyWALLocked moves the write-ahead log into the database, unless a reader stays in the way.
func (w *writer) emptyWALLocked() (emptied bool, err error) {
	ctx := context.Background()
	wait := func(patience time.Duration) error {
		_, err := w.conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", patience.Milliseconds()))
		return err
	}
	var busy bool
	err = errors.Join(
		wait(readerPatience),
		w.conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int)),
		wait(lockPatience))
	return err == nil && !busy, err
}

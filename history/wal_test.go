package history

import (
	"context"
	"database/sql"
	"os"
	"strings"
	"sync"
	"testing"
)

// snapshot begins a read, which lasts until it is closed.
func snapshot(ctx context.Context, s *Store) (*sql.Rows, error) {
	rows, err := s.reader.QueryContext(ctx, `SELECT num FROM sessions`)
	if err == nil && !rows.Next() {
		err = rows.Err()
	}
	return rows, err
}

func TestReadsThatAlwaysOverlapDoNotGrowTheWAL(t *testing.T) {
	s, path := newStore(t)
	log := newLog(t, s, "busy")
	ctx, stop := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	reader.Go(func() {
		for last, err := snapshot(ctx, s); err == nil; { //nolint:rowserrcheck // snapshot has
			ending := last
			last, err = snapshot(ctx, s) //nolint:rowserrcheck // likewise
			ending.Close()
		}
	})
	for seq, size := int64(1), int64(0); seq < 16*maxWAL/MaxText; seq += 8 {
		check(t, s.Commit(&Batch{Log: log, Entries: chunks(seq, 8, strings.Repeat("x", MaxText))}))
		wal, err := os.Stat(path + "-wal")
		check(t, err)
		if wal.Size() < size {
			return // it was emptied
		}
		if size = wal.Size(); size > 12*maxWAL { // which leaves a starved reader several tries
			t.Fatalf("the write-ahead log has %d MiB", size>>20)
		}
	}
}

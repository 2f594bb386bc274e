package database

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

// commitsPerFlush is about an eighth of the small commits between two checkpoints.
const commitsPerFlush = 64

// A flusher writes the write-ahead log to disk beside the writer. A checkpoint must do
// that first, and holds up every commit meanwhile, so it should find little left to write.
type flusher struct {
	commits int // guarded by the DB's lock
	busy    atomic.Bool
	running sync.WaitGroup
}

func (f *flusher) committed(path string) {
	if f.commits++; f.commits%commitsPerFlush != 0 || f.busy.Swap(true) {
		return
	}
	f.running.Go(func() {
		defer f.busy.Store(false)
		// Closing a file drops the process's locks on it, but SQLite holds none on this one.
		if log, err := os.Open(path + "-wal"); err == nil {
			_ = syscall.Fsync(int(log.Fd())) // the checkpoint reports any failure
			_ = log.Close()
		}
	})
}

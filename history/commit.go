package history

import "fmt"

// A Batch is a set of changes to one session that is stored whole or not at all.
type Batch struct {
	Log     Log
	Entries []Entry  // to append, numbered by the caller
	Turns   []Turn   // to add or replace
	Session *Session // the session's new record, if it changed
}

type job struct {
	batch *Batch
	err   error
}

// Commit stores b. Batches that arrive while a commit runs share the next
// transaction, so a lone one waits for no timer and a crowd costs little more.
func (s *Store) Commit(b *Batch) error {
	mine := &job{batch: b}
	s.mu.Lock()
	s.waiting = append(s.waiting, mine)
	s.mu.Unlock()

	// Whoever gets the writer commits for all who wait. Those then find
	// nothing left to do, and their result already set.
	s.writer.Lock()
	defer s.writer.Unlock()
	s.mu.Lock()
	group := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if len(group) > 0 {
		s.writer.commitLocked(group)
	}
	if mine.err != nil {
		return fmt.Errorf("write history: %w", mine.err)
	}
	if len(b.Entries) > 0 {
		s.index.touch(b.Log)
	}
	return nil
}

func (w *writer) commitLocked(group []*job) {
	err := w.transactLocked(func() error {
		for _, j := range group {
			if err := w.write(j.batch); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil || len(group) == 1 {
		group[0].err = err
		return
	}
	for i := range group { // one session's failure must not be another's
		w.commitLocked(group[i : i+1])
	}
}

func (w *writer) write(b *Batch) error {
	if b.Session != nil {
		if err := w.saveSession(b.Session); err != nil {
			return err
		}
	}
	for _, t := range b.Turns {
		if err := w.saveTurn(b.Log, t); err != nil {
			return err
		}
	}
	for _, e := range b.Entries {
		key := b.Log.key(e.Seq)
		if err := w.exec(`INSERT INTO updates VALUES (?, ?, ?, ?, ?)`, key, e.At, int64(e.Kind), e.Message, e.Body); err != nil {
			return err
		}
		if e.Original != "" {
			if err := w.exec(`INSERT INTO originals VALUES (?, ?)`, key, e.Original); err != nil {
				return err
			}
		}
	}
	return nil
}

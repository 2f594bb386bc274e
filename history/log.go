package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// A Log identifies a session's list of updates.
type Log int64

// maxSeq is the highest Seq: the low half of a row's key.
const maxSeq = 1<<32 - 1

func (l Log) key(seq int64) int64 { return int64(l)<<32 | min(max(seq, 0), maxSeq) }

// A read ends at whichever of these it reaches first. They bound what a client
// costs in memory, however far behind it is.
const (
	pageRows  = 2048
	pageBytes = 512 << 10
)

// Head returns the Seq of the log's last entry, or 0.
func (s *Store) Head(ctx context.Context, log Log) (int64, error) {
	var key int64
	err := s.reader.QueryRowContext(ctx, `SELECT key FROM updates WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1`,
		log.key(0), log.key(maxSeq)).Scan(&key)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, fmt.Errorf("read history: %w", err)
	}
	return key & maxSeq, nil
}

// After returns the first page of the entries in (after, last], with text merged.
func (s *Store) After(ctx context.Context, log Log, after, last int64) ([]Entry, error) {
	page, err := s.page(ctx, "ASC", log.key(after+1), log.key(last), pageRows)
	return Merge(page), err
}

// Before returns the entries that precede before, oldest first and with text
// merged. It reads at most limit rows, and never more than a page.
func (s *Store) Before(ctx context.Context, log Log, before int64, limit int) ([]Entry, error) {
	page, err := s.page(ctx, "DESC", log.key(0), log.key(before-1), min(limit, pageRows))
	slices.Reverse(page)
	return Merge(page), err
}

// Entries yields the entries in (after, last], reading a page at a time.
func (s *Store) Entries(ctx context.Context, log Log, after, last int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for after < last {
			page, err := s.After(ctx, log, after, last)
			if err != nil {
				yield(Entry{}, err)
			}
			if len(page) == 0 {
				return
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
				after = e.Seq
			}
		}
	}
}

func (s *Store) page(ctx context.Context, order string, from, to int64, limit int) ([]Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A page takes a few milliseconds, less than watching a context would save.
	rows, err := s.reader.QueryContext(context.WithoutCancel(ctx),
		`SELECT key, at, kind, message, body FROM updates WHERE key BETWEEN ? AND ? ORDER BY key `+order+` LIMIT ?`, from, to, limit)
	if err != nil {
		return nil, fmt.Errorf("read history: %w", err)
	}
	defer rows.Close()
	var (
		page      []Entry
		e         Entry
		key, kind int64
		columns   = []any{&key, &e.At, &kind, &e.Message, &e.Body}
	)
	for size := 0; size < pageBytes && rows.Next(); size += len(e.Body) {
		if err := rows.Scan(columns...); err != nil {
			return nil, fmt.Errorf("read history: %w", err)
		}
		e.Seq, e.Kind = key&maxSeq, Kind(kind)
		page = append(page, e)
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("read history: %w", err)
	}
	return page, nil
}

// Whole returns the entry at seq, unabridged.
func (s *Store) Whole(ctx context.Context, log Log, seq int64) (Entry, error) {
	return one(collect(ctx, s.reader, func(rows *sql.Rows) (Entry, error) {
		e := Entry{Seq: seq}
		err := rows.Scan(&e.At, &e.Kind, &e.Message, &e.Body)
		return e, err
	}, `SELECT at, kind, message, coalesce(originals.body, updates.body)
		FROM updates LEFT JOIN originals USING (key) WHERE key = ?`, log.key(seq)))
}

package database

import (
	"context"
	"database/sql"
	"errors"
)

// A Tx is the one connection that writes. It prepares each statement once,
// BEGIN and COMMIT included, since parsing costs as much as a small commit.
//
// Writes take no context: they are short, and one that was abandoned half way
// would leave its caller not knowing what is stored.
type Tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

// Exec runs a statement, which must be one of a fixed set.
func (tx *Tx) Exec(query string, args ...any) error {
	stmt, ok := tx.prepared[query]
	if !ok {
		var err error
		if stmt, err = tx.conn.PrepareContext(context.Background(), query); err != nil {
			return err
		}
		tx.prepared[query] = stmt
	}
	_, err := stmt.ExecContext(context.Background(), args...)
	return err
}

// Each is [DB.Each] within the transaction.
func (tx *Tx) Each(visit func(*sql.Rows) (more bool, err error), query string, args ...any) error {
	return each(context.Background(), tx.conn, visit, query, args...)
}

// QueryRow runs a statement that returns one row.
func (tx *Tx) QueryRow(query string, args ...any) *sql.Row {
	return tx.conn.QueryRowContext(context.Background(), query, args...)
}

// pragma is not kept like other statements, since it acts when it is prepared.
func (tx *Tx) pragma(setting string) error {
	_, err := tx.conn.ExecContext(context.Background(), "PRAGMA "+setting)
	return err
}

// Write runs write in a transaction, which is stored whole or not at all.
func (db *DB) Write(write func(*Tx) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.writeLocked(write)
}

// Exec runs one statement in a transaction of its own.
func (db *DB) Exec(query string, args ...any) error {
	return db.Write(func(tx *Tx) error { return tx.Exec(query, args...) })
}

// ExecDurably is like Exec, but not even a power cut undoes it.
func (db *DB) ExecDurably(query string, args ...any) error {
	return db.WriteDurably(func(tx *Tx) error { return tx.Exec(query, args...) })
}

// WriteDurably is like Write, but not even a power cut undoes it.
func (db *DB) WriteDurably(write func(*Tx) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return errors.Join(
		db.tx.pragma("synchronous = FULL"),
		db.writeLocked(write),
		db.tx.pragma("synchronous = NORMAL"))
}

func (db *DB) writeLocked(write func(*Tx) error) error {
	tx := &db.tx
	if err := tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return explain(err)
	}
	err := write(tx)
	if err == nil {
		err = tx.Exec("COMMIT")
	}
	if err != nil {
		_ = tx.Exec("ROLLBACK") // fails if SQLite has rolled back already, as on a full disk
		return explain(err)
	}
	db.flusher.committed(db.path)
	db.maintainLocked()
	return nil
}

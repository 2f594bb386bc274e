package history

import (
	"context"
	"database/sql"
	"fmt"
)

// A Device is a client with a token of its own.
type Device struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	TokenHash []byte `json:"-"`
	CreatedAt int64  `json:"createdAt"`        // Unix milliseconds
	SeenAt    int64  `json:"seenAt,omitempty"` // when it last connected
}

// Devices returns the devices, oldest first.
func (s *Store) Devices(ctx context.Context) ([]Device, error) {
	all, err := collect(ctx, s.reader, func(rows *sql.Rows) (d Device, err error) {
		err = rows.Scan(&d.ID, &d.Name, &d.TokenHash, &d.CreatedAt, &d.SeenAt)
		return d, err
	}, `SELECT id, name, token_hash, created_at, seen_at FROM devices ORDER BY rowid`)
	if err != nil {
		return nil, fmt.Errorf("read devices: %w", err)
	}
	return all, nil
}

// AddDevice stores a new device.
func (s *Store) AddDevice(d Device) error {
	return s.writer.durably(`INSERT INTO devices VALUES (?, ?, ?, ?, ?)`, d.ID, d.Name, d.TokenHash, d.CreatedAt, d.SeenAt)
}

// SeeDevice notes when a device connected.
func (s *Store) SeeDevice(id string, at int64) error {
	return s.writer.transact(func() error { return s.writer.exec(`UPDATE devices SET seen_at = ? WHERE id = ?`, at, id) })
}

// DeleteDevice removes a device. Not even a power cut brings it back.
func (s *Store) DeleteDevice(id string) error {
	return s.writer.durably(`DELETE FROM devices WHERE id = ?`, id)
}

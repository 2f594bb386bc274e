package history

import (
	"context"
	"database/sql"
	"errors"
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

// DeleteDevice removes a device and its subscription. Not even a power cut brings them back.
func (s *Store) DeleteDevice(id string) error {
	return s.writer.durably(`DELETE FROM devices WHERE id = ?`, id)
}

// A Subscription is where a device takes Web Push messages.
type Subscription struct {
	Device, Endpoint  string
	PublicKey, Secret string // in base64url, as the browser gave them
}

// Subscriptions returns every device's subscription.
func (s *Store) Subscriptions(ctx context.Context) ([]Subscription, error) {
	all, err := collect(ctx, s.reader, func(rows *sql.Rows) (p Subscription, err error) {
		err = rows.Scan(&p.Device, &p.Endpoint, &p.PublicKey, &p.Secret)
		return p, err
	}, `SELECT device, endpoint, public_key, secret FROM push_subscriptions`)
	if err != nil {
		return nil, fmt.Errorf("read subscriptions: %w", err)
	}
	return all, nil
}

// SaveSubscription stores a subscription, in place of any with the same device or endpoint.
func (s *Store) SaveSubscription(p Subscription) error {
	return s.writer.durably(`INSERT OR REPLACE INTO push_subscriptions VALUES (?, ?, ?, ?)`, p.Device, p.Endpoint, p.PublicKey, p.Secret)
}

// DeleteSubscription removes the subscription with an endpoint, if there is one.
func (s *Store) DeleteSubscription(endpoint string) error {
	return s.writer.durably(`DELETE FROM push_subscriptions WHERE endpoint = ?`, endpoint)
}

// PushKey returns the key that signs Web Push messages. If there is none yet, fresh becomes it.
func (s *Store) PushKey(ctx context.Context, fresh []byte) (key []byte, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT private_key FROM push_key`).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return fresh, s.writer.durably(`INSERT INTO push_key VALUES (1, ?)`, fresh)
	}
	return key, explain(err)
}

// Package pairing gives each device a token of its own, which can be taken back.
//
// A person gets a short code from a client that is already trusted, and a new
// device trades it for its token. A code works once and for a few minutes, wrong
// guesses are slowed, and only a token's hash is stored. Each pairing and
// revocation is logged in the transaction that stores it.
package pairing

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/text"
)

const (
	// CodeLife is long enough to find the phone.
	CodeLife = 5 * time.Minute
	// codeLength makes 60 bits, which no one guesses within a code's life.
	codeLength = 12

	// An address may guess wrongly a few times in a row, and then once in guessInterval.
	freeGuesses   = 5
	guessInterval = 10 * time.Second
	// maxGuessers bounds the addresses that are told apart. Any more share one limiter.
	maxGuessers = 1024

	// seenInterval is how often a device's visit is stored. One screen of pictures is many requests.
	seenInterval = time.Minute

	maxName = 80
)

// The reasons why a code is not taken, and why a device cannot be revoked.
var (
	ErrWrongCode = errors.New("the code is wrong, used or expired; run `bridge pair` for a new one")
	ErrGuessing  = errors.New("too many wrong codes; wait a minute and try again")
	ErrNoDevice  = reqerr.NotFound("no such device")
)

type hash = [sha256.Size]byte

func hashOf(secret string) hash { return sha256.Sum256([]byte(secret)) }

// Devices holds the paired devices. Its methods are safe for concurrent use.
type Devices struct {
	db *database.DB

	// changing is held to issue or revoke, so that a device cannot issue a token
	// that its revocation misses. Checking a token does not wait for it.
	changing sync.Mutex

	mu       sync.Mutex // guards the fields below
	byToken  map[hash]*Device
	codes    map[hash]invitation
	guessers map[string]*rate.Limiter
}

// A Device is one that is paired, or was until a moment ago.
type Device struct {
	acp.Actor
	Valid  context.Context // ends when it is revoked
	revoke context.CancelFunc
	seen   *rate.Limiter // of the writes that say when it connected
}

// An invitation is a code that is not yet used.
type invitation struct {
	issuer string
	expiry time.Time
}

// A record is what is stored of a device.
type record struct {
	api.Device
	tokenHash []byte
	issuer    api.Issuer // with no id if it is not known
}

// Open reads the devices that are paired.
func Open(ctx context.Context, db *database.DB) (*Devices, error) {
	d := &Devices{db: db, byToken: map[hash]*Device{}, codes: map[hash]invitation{}, guessers: map[string]*rate.Limiter{}}
	stored, err := d.records(ctx)
	for _, s := range stored {
		d.add(s)
	}
	return d, err
}

func (d *Devices) add(s record) {
	known := &Device{Actor: acp.Actor{ID: s.ID, Name: s.Name}, seen: rate.NewLimiter(rate.Every(seenInterval), 1)}
	known.Valid, known.revoke = context.WithCancel(context.Background())
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byToken[hash(s.tokenHash)] = known
}

// Get returns the device with an id, or nil.
func (d *Devices) Get(id string) *Device {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, known := range d.byToken {
		if known.ID == id {
			return known
		}
	}
	return nil
}

// Check returns the device that has a token, or nil. It records the visit, to the minute.
func (d *Devices) Check(token string) *Device {
	d.mu.Lock()
	known := d.byToken[hashOf(token)]
	d.mu.Unlock()
	if known == nil || !known.seen.Allow() {
		return known
	}
	if err := d.db.Exec(`UPDATE devices SET seen_at = ? WHERE id = ?`, time.Now().UnixMilli(), known.ID); err != nil {
		slog.Warn("cannot record when a device connected", "err", err)
	}
	return known
}

// NewCode returns a code in groups of four. The issuer is as for [Devices.Issue].
func (d *Devices) NewCode(issuer string) string {
	code := rand.Text()[:codeLength]
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.codes, func(_ hash, i invitation) bool { return time.Now().After(i.expiry) })
	d.codes[hashOf(code)] = invitation{issuer, time.Now().Add(CodeLife)}
	return code[:4] + "-" + code[4:8] + "-" + code[8:]
}

// A code has no 0, 1 or 8, so one that is typed was meant as the letter that it looks like.
var normalizeCode = strings.NewReplacer("-", "", " ", "", "0", "O", "1", "I", "8", "B")

// Redeem trades a code for a new device's token. From is the guesser's address.
func (d *Devices) Redeem(code, name, from string) (id, token string, err error) {
	issuer, err := d.consumeCode(hashOf(normalizeCode.Replace(strings.ToUpper(strings.TrimSpace(code)))), from)
	if err != nil {
		return "", "", err
	}
	if id, token, err = d.Issue(name, issuer); errors.Is(err, ErrNoDevice) { // revoked a moment ago
		err = ErrWrongCode
	}
	return id, token, err
}

func (d *Devices) consumeCode(code hash, from string) (issuer string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.guessers, func(_ string, limiter *rate.Limiter) bool { return limiter.Tokens() >= freeGuesses })
	if d.guessers[from] == nil && len(d.guessers) >= maxGuessers {
		from = ""
	}
	if d.guessers[from] == nil {
		d.guessers[from] = rate.NewLimiter(rate.Every(guessInterval), freeGuesses)
	}
	if d.guessers[from].Tokens() < 1 { // the right code too, or the refusal would slow nothing
		return "", ErrGuessing
	}
	invited := d.codes[code]
	if time.Now().After(invited.expiry) {
		d.guessers[from].Allow()
		return "", ErrWrongCode
	}
	delete(d.codes, code)
	return invited.issuer, nil
}

// Issue makes a token for a new device. This is the only time that it is known.
// The issuer is the id of the device that asks for it, or "" for the main token.
func (d *Devices) Issue(name, issuer string) (id, token string, err error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	by := api.MainToken
	if issuer != "" {
		device := d.Get(issuer)
		if device == nil {
			return "", "", fmt.Errorf("%w: %q", ErrNoDevice, issuer)
		}
		by = device.Actor
	}
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it cannot fail
	token = hex.EncodeToString(secret)
	sum := hashOf(token)
	s := record{
		Device:    api.Device{ID: strings.ToLower(rand.Text()[:8]), Name: cmp.Or(text.Line(name, maxName), "Unnamed device"), CreatedAt: time.Now().UnixMilli()},
		tokenHash: sum[:],
	}
	err = d.db.WriteDurably(func(tx *database.Tx) error {
		if err := tx.Exec(`INSERT INTO device_issuers VALUES (?, ?, ?)`, s.ID, by.ID, by.Name); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO devices VALUES (?, ?, ?, ?, 0)`, s.ID, s.Name, s.tokenHash, s.CreatedAt); err != nil {
			return err
		}
		return logEvent(tx, api.DevicePaired, s.CreatedAt, s.Device, by)
	})
	if err != nil {
		return "", "", fmt.Errorf("store the device: %w", err)
	}
	d.add(s)
	slog.Info("paired a device", "id", s.ID, "name", s.Name, "issuer", by.ID)
	return s.ID, token, nil
}

// List returns the devices, oldest first.
func (d *Devices) List(ctx context.Context) ([]api.Device, error) {
	stored, err := d.records(ctx)
	devices := make([]api.Device, len(stored))
	for i, s := range stored {
		if devices[i] = s.Device; s.issuer.ID != "" {
			devices[i].Issuer = &s.issuer
		}
	}
	return devices, err
}

func (d *Devices) records(ctx context.Context) ([]record, error) {
	fields := func(r *record) []any {
		return []any{&r.ID, &r.Name, &r.tokenHash, &r.CreatedAt, &r.SeenAt, &r.issuer.ID, &r.issuer.Name, &r.issuer.Revoked}
	}
	all, err := database.Collect(ctx, d.db, fields, `
		SELECT id, name, token_hash, created_at, seen_at, ifnull(issuer, ''), ifnull(issuer_name, ''),
			ifnull(issuer != ? AND issuer NOT IN (SELECT id FROM devices), 0)
		FROM devices LEFT JOIN device_issuers ON device = id ORDER BY devices.rowid`, api.MainToken.ID)
	if err != nil {
		return nil, fmt.Errorf("read devices: %w", err)
	}
	return all, nil
}

package pairing

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/storage/database"
)

// Revoke takes a device's token back and, if issued is set, every token that
// comes from it. That works for a device that was revoked earlier too. It also
// cancels the unused codes, any of which that device could have seen.
func (d *Devices) Revoke(ctx context.Context, id string, issued bool, by acp.Actor) (api.RevokeDeviceResult, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	result := api.RevokeDeviceResult{Revoked: []api.Device{}, Remaining: []api.Device{}}
	devices, err := d.List(ctx)
	if err != nil {
		return result, err
	}
	descendants, err := d.descendants(ctx, id)
	if err != nil {
		return result, err
	}
	var ids []string
	for _, device := range devices {
		switch {
		case device.ID == id || issued && descendants[device.ID]:
			result.Revoked, ids = append(result.Revoked, device), append(ids, device.ID)
		case descendants[device.ID]:
			result.Remaining = append(result.Remaining, device)
		}
	}
	if len(ids) == 0 || id == api.MainToken.ID {
		return result, fmt.Errorf("%w: %q", ErrNoDevice, id)
	}
	for _, device := range slices.Concat(result.Revoked, result.Remaining) {
		if device.Issuer != nil && slices.Contains(ids, device.Issuer.ID) {
			device.Issuer.Revoked = true
		}
	}
	err = d.remove(result.Revoked, by)
	d.endAccess(ids) // even if that cannot be stored
	slog.Info("revoked devices", "ids", ids, "by", by.ID)
	if err != nil {
		return result, fmt.Errorf("the device is shut out only until Bridge restarts, so revoke it again: %w", err)
	}
	return result, nil
}

func (d *Devices) remove(devices []api.Device, by acp.Actor) error {
	now := time.Now().UnixMilli()
	return d.db.WriteDurably(func(tx *database.Tx) error {
		for _, device := range devices {
			if err := tx.Exec(`DELETE FROM devices WHERE id = ?`, device.ID); err != nil {
				return err
			}
			if err := logEvent(tx, api.DeviceRevoked, now, device, by); err != nil {
				return err
			}
		}
		return nil
	})
}

// descendants returns the ids of the devices that a device issued, of those that
// they issued, and so on, whether or not they are still paired.
func (d *Devices) descendants(ctx context.Context, id string) (map[string]bool, error) {
	ids, err := database.Collect(ctx, d.db, func(id *string) []any { return []any{id} }, `
		WITH RECURSIVE issued (id) AS (
			SELECT device FROM device_issuers WHERE issuer = ?
			UNION SELECT device FROM device_issuers JOIN issued ON issuer = issued.id
		) SELECT id FROM issued`, id)
	if err != nil {
		return nil, fmt.Errorf("read what the device issued: %w", err)
	}
	set := map[string]bool{}
	for _, id := range ids {
		set[id] = true
	}
	return set, nil
}

func (d *Devices) endAccess(ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for token, known := range d.byToken {
		if slices.Contains(ids, known.ID) {
			known.revoke()
			delete(d.byToken, token)
		}
	}
	clear(d.codes)
}

package reference

import (
	"context"
	"encoding/base64"
	"errors"

	"golang.org/x/sync/semaphore"

	"acpbridge/internal/attached/picture"
	"acpbridge/session"
)

// A Reader reads what references stand for. A server has one, which bounds the memory that this takes.
type Reader struct {
	hub       *session.Hub
	reading   *semaphore.Weighted // one attachment is read and scaled at a time
	searching *semaphore.Weighted // and beside that one log is searched, which may take long and find nothing
}

// NewReader returns the reader for a hub's sessions.
func NewReader(hub *session.Hub) *Reader {
	return &Reader{hub: hub, reading: semaphore.NewWeighted(1), searching: semaphore.NewWeighted(1)}
}

// A scaler makes a small version of a picture.
type scaler func(context.Context, []byte) ([]byte, error)

// read returns the bytes that a reference stands for, through scale unless that is nil.
func (rd *Reader) read(ctx context.Context, reference string, scale scaler) ([]byte, error) {
	wanted, err := parseID(reference)
	if err == nil && wanted.orEarlier {
		wanted.place, err = rd.search(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	if err := rd.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer rd.reading.Release(1)
	data, _, err := wanted.find(ctx, rd.hub)
	if err != nil {
		return nil, err
	}
	content, err := base64.StdEncoding.DecodeString(data)
	if err != nil || scale == nil {
		return content, err
	}
	return scale(ctx, content)
}

// search returns the exact place of what an id stands for.
func (rd *Reader) search(ctx context.Context, wanted id) (place, error) {
	if err := rd.searching.Acquire(ctx, 1); err != nil {
		return place{}, err
	}
	defer rd.searching.Release(1)
	_, seq, err := wanted.find(ctx, rd.hub)
	return place{seq: seq}, err
}

// isUnreadable reports whether an error is the fault of an attachment's own bytes.
func isUnreadable(err error) bool {
	_, damaged := errors.AsType[base64.CorruptInputError](err)
	return damaged || errors.Is(err, picture.ErrNoPreview)
}

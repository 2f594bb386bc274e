package reference

import (
	"context"
	"math"
	"slices"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/attached/picture"
	"acpbridge/session"
)

const (
	// maxThumbnails is as many pictures as a screen holds. Each has to be decoded whole.
	maxThumbnails = 4
	// maxTail is how many updates are looked through for them.
	maxTail = 200
)

// Thumbnails passes to send a thumbnail of each of the last few pictures in a session's
// last tail updates after afterSeq, the newest first. It skips those that can have none.
func (rd *Reader) Thumbnails(ctx context.Context, s session.Session, afterSeq int64, tail int, send func(reference string, thumbnail []byte) error) error {
	pictures, err := rd.lastPictures(ctx, s, afterSeq, min(tail, maxTail))
	if err != nil {
		return err
	}
	for _, reference := range pictures {
		thumbnail, err := rd.read(ctx, reference, picture.Thumbnail)
		if err == nil {
			err = send(reference, thumbnail)
		}
		if err != nil && !isUnreadable(err) {
			return err
		}
	}
	return nil
}

func (rd *Reader) lastPictures(ctx context.Context, s session.Session, afterSeq int64, tail int) (references []string, _ error) {
	if err := rd.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer rd.reading.Release(1)
	for before := int64(math.MaxInt64); tail > 0; {
		page, err := s.History(ctx, before, tail)
		if err != nil || len(page) == 0 {
			return references, err
		}
		for _, e := range slices.Backward(page) {
			if e.Seq <= afterSeq {
				return references, nil
			}
			if references = append(references, picturesIn(ctx, s, e)...); len(references) >= maxThumbnails {
				return references[:maxThumbnails], nil
			}
		}
		before = page[0].First()
		tail -= int(page[len(page)-1].Seq - before + 1)
	}
	return references, nil
}

// picturesIn returns the references that a client gets for the images of a message or a tool call, the last first.
func picturesIn(ctx context.Context, s session.Session, e history.Entry) (references []string) {
	if lostData(e) {
		e, _ = s.Whole(ctx, e.Seq) // what cannot be read or decoded has no references
	}
	if e.Kind != history.Media && e.Kind != history.Tool || !mayHoldData(e) {
		return nil
	}
	u, _ := e.Update()
	edit(func(b acp.ContentBlock) acp.ContentBlock {
		if b.Type == acp.BlockImage && b.Data != "" {
			references = append(references, id{s.ID(), place{seq: e.Seq}, digestOf(b.Data)}.String())
		}
		return b
	}).update(u)
	slices.Reverse(references)
	return references
}

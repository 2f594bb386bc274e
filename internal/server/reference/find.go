package reference

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/reqerr"
	"acpbridge/session"
)

const (
	// digestBytes is enough that no two files of a session can be made to agree.
	digestBytes = 16
	// maxResolved is how many references a prompt may hold. Each may need a search of a log.
	maxResolved = 100
)

// ErrNotFound is the error for a reference that leads nowhere.
var ErrNotFound = errors.New("there is no such attachment; its session may have been deleted")

// A place is where a log holds some bytes.
type place struct {
	seq       int64
	orEarlier bool // a prompt that waits, or a call that is open, was logged at some time before
}

func upTo(seq int64) place { return place{seq: seq, orEarlier: true} }

// orEarlierMark follows the seq in the id of such a place.
const orEarlierMark = "-"

type id struct {
	session string
	place
	digest string
}

func (i id) String() string {
	seq := strconv.FormatInt(i.seq, 10)
	if i.orEarlier {
		seq += orEarlierMark
	}
	return i.session + "." + seq + "." + i.digest
}

func parseID(s string) (id, error) {
	parts := strings.Split(s, ".")
	if len(parts) != 3 {
		return id{}, ErrNotFound
	}
	number, orEarlier := strings.CutSuffix(parts[1], orEarlierMark)
	seq, err := strconv.ParseUint(number, 10, 32)
	if err != nil {
		return id{}, ErrNotFound
	}
	return id{parts[0], place{int64(seq), orEarlier}, parts[2]}, nil
}

func digestOf(data string) string {
	digest := sha256.Sum256([]byte(data))
	return hex.EncodeToString(digest[:digestBytes])
}

// find returns the bytes that i stands for, in base64, and the seq of the entry that holds them.
func (i id) find(ctx context.Context, hub *session.Hub) (data string, seq int64, _ error) {
	s := hub.Session(i.session)
	named, err := s.Whole(ctx, i.seq)
	for page := []history.Entry{named}; err == nil && len(page) > 0; page, err = s.History(ctx, page[0].First(), math.MaxInt) {
		for _, e := range slices.Backward(page) {
			if data, ok := i.dataIn(e); ok {
				return data, e.Seq, nil
			}
		}
		if !i.orEarlier {
			break
		}
	}
	if err == nil || errors.Is(err, session.ErrNotFound) || errors.Is(err, reqerr.ErrInvalid) {
		err = ErrNotFound
	}
	return "", 0, err
}

func (i id) dataIn(e history.Entry) (found string, ok bool) {
	if !mayHoldData(e) {
		return "", false
	}
	u, _ := e.Update() // no reference leads to what cannot be decoded
	edit(func(b acp.ContentBlock) acp.ContentBlock {
		if data, has := dataOf(b); has && !ok && digestOf(data) == i.digest {
			found, ok = data, true
		}
		return b
	}).update(u)
	return found, ok
}

// Resolve returns a prompt with bytes in place of its references, so that a client
// can send again what it was sent. The same limit applies as if it had sent the bytes.
func Resolve(ctx context.Context, hub *session.Hub, prompt []acp.ContentBlock) ([]acp.ContentBlock, error) {
	prompt = slices.Clone(prompt)
	count, size := 0, 0
	for i, b := range prompt {
		if b.Meta.Bridge.Reference == nil {
			continue
		}
		var data string
		wanted, err := parseID(b.Meta.Bridge.Reference.ID)
		if err == nil {
			data, _, err = wanted.find(ctx, hub)
		}
		if errors.Is(err, ErrNotFound) {
			return nil, reqerr.Invalidf("prompt[%d]: %v", i, err)
		} else if err != nil {
			return nil, err
		}
		if count, size = count+1, size+len(data); count > maxResolved || size > acp.MaxMessage {
			return nil, reqerr.Invalidf("the prompt's references are over the limit of %d, or of %d MiB", maxResolved, acp.MaxMessage>>20)
		}
		prompt[i] = withData(b, data)
	}
	return prompt, nil
}

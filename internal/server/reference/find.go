package reference

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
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

type id struct {
	session string
	seq     int64
	digest  string
}

func (i id) String() string { return fmt.Sprintf("%s.%d.%s", i.session, i.seq, i.digest) }

func parseID(s string) (_ id, ok bool) {
	parts := strings.Split(s, ".")
	if len(parts) != 3 {
		return id{}, false
	}
	seq, err := strconv.ParseUint(parts[1], 10, 32)
	return id{parts[0], int64(seq), parts[2]}, err == nil
}

func digestOf(data string) string {
	digest := sha256.Sum256([]byte(data))
	return hex.EncodeToString(digest[:digestBytes])
}

// Find returns the bytes that a reference stands for, in base64.
func Find(ctx context.Context, hub *session.Hub, reference string) (string, error) {
	wanted, ok := parseID(reference)
	if !ok {
		return "", ErrNotFound
	}
	data, err := wanted.find(ctx, hub.Session(wanted.session))
	if errors.Is(err, session.ErrNotFound) || errors.Is(err, reqerr.ErrInvalid) {
		err = ErrNotFound
	}
	return data, err
}

// find looks at the entry that i names. A prompt that waits, or a call that is open, was logged before that.
func (i id) find(ctx context.Context, s session.Session) (string, error) {
	named, err := s.Whole(ctx, i.seq)
	for page, before := []history.Entry{named}, i.seq+1; err == nil; {
		for _, e := range slices.Backward(page) {
			if data, ok := i.dataIn(e); ok {
				return data, nil
			}
		}
		if page, err = s.History(ctx, before, math.MaxInt); len(page) == 0 {
			break
		}
		before = page[0].First()
	}
	if err == nil {
		err = ErrNotFound
	}
	return "", err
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
		data, err := Find(ctx, hub, b.Meta.Bridge.Reference.ID)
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

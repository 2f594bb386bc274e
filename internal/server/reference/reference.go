// Package reference puts references in place of the bytes of images and files, and
// finds the bytes again.
//
// Nothing is stored for it, so it works on any log. A reference names a session, a
// digest of the bytes, and the seq of the entry that holds them, or else one from which
// to search back. It is good for as long as that session exists. No function changes its argument.
package reference

import (
	"context"
	"encoding/base64"
	"strings"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/attached/picture"
	"acpbridge/session"
)

// maxUnabridged is how much an update may grow by being sent whole, in place of its abridgement.
const maxUnabridged = 64 << 10

// A Maker makes references into one session. A nil Maker, which is for a client that wants the bytes, changes nothing.
type Maker struct{ Session session.Session }

// refer returns the edit that refers to what the log holds at a place.
func (m *Maker) refer(at place) edit {
	return func(b acp.ContentBlock) acp.ContentBlock {
		data, ok := dataOf(b)
		if m == nil || !ok {
			return b
		}
		r := &acp.Reference{ID: id{m.Session.ID(), at, digestOf(data)}.String(), Size: base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(data, "=")))}
		if b.Type == acp.BlockImage || b.Resource != nil && strings.HasPrefix(b.Resource.MimeType, "image/") {
			size := picture.Size(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
			r.Width, r.Height = size.X, size.Y
		}
		b = withData(b, "")
		b.Meta.Bridge.Reference = r
		return b
	}
}

// Entry returns an entry of the log with references. A tool call that was abridged only
// because of its images or files is small again without them, and is returned whole.
func (m *Maker) Entry(ctx context.Context, e history.Entry) history.Entry {
	if m == nil {
		return e
	}
	if lostData(e) {
		if whole, err := m.Session.Whole(ctx, e.Seq); err == nil { // the abridgement will do otherwise
			if whole = m.Whole(whole); len(whole.Body) <= len(e.Body)+maxUnabridged {
				return whole
			}
		}
	}
	return m.Whole(e)
}

// lostData reports whether an entry may have the note that abridging leaves for an image or a file.
func lostData(e history.Entry) bool {
	return e.Kind == history.Tool && strings.Contains(e.Body, `"abridged":true`) &&
		(strings.Contains(e.Body, acp.BlockImage+" of ") || strings.Contains(e.Body, acp.BlockResource+" of "))
}

// Whole is [Maker.Entry] for an entry that is not abridged.
func (m *Maker) Whole(e history.Entry) history.Entry {
	if m == nil || !mayHoldData(e) {
		return e
	}
	if u, err := e.Update(); err == nil { // what cannot be decoded is sent as it is stored
		if body, err := acp.MarshalUpdate(m.refer(place{seq: e.Seq}).update(u)); err == nil {
			e.Body = string(body)
		}
	}
	return e
}

// Snapshot returns a snapshot with references in its prompts and calls.
func (m *Maker) Snapshot(s session.Snapshot) session.Snapshot {
	refer := m.refer(upTo(s.Seq))
	if s.Turn != nil {
		s.Turn = new(refer.turn(*s.Turn))
	}
	s.Queue, s.Calls = mapped(s.Queue, refer.turn), mapped(s.Calls, refer.call)
	return s
}

// Prompt returns with references a prompt that the log holds at or before seq.
func (m *Maker) Prompt(prompt []acp.ContentBlock, seq int64) []acp.ContentBlock {
	return mapped(prompt, m.refer(upTo(seq)))
}

// Call returns with references a call that the log holds at or before seq.
func (m *Maker) Call(c acp.ToolCallUpdate, seq int64) acp.ToolCallUpdate {
	return acp.ToolCallUpdate(m.refer(upTo(seq)).call(acp.ToolCall(c)))
}

package server

import (
	"context"
	"maps"
	"slices"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/server/reference"
	"acpbridge/session"
)

// attachments holds the sessions that one connection follows.
type attachments struct {
	wire    *wire
	traffic *traffic
	device  acp.Actor  // for which each attachment's session acts
	paging  sync.Mutex // held while a page of any replay is read and sent

	mu        sync.Mutex // guards the fields below
	bySession map[string]*attachment
	client    api.InitializeParams // what it said of itself
}

func newAttachments(w *wire, t *traffic, device acp.Actor) *attachments {
	return &attachments{wire: w, traffic: t, device: device, bySession: map[string]*attachment{}}
}

func (as *attachments) setClient(client api.InitializeParams) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.client = client
}

// references returns what puts references into a session's updates, if the client has asked for them.
func (as *attachments) references(s session.Session) *reference.Maker {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.client.ClientCapabilities.Meta.Bridge.Attachments != api.ByReference {
		return nil
	}
	return &reference.Maker{Session: s}
}

// add attaches to a session after the given seq, in place of any earlier
// attachment. The caller must call its follow method, unless its replay fails.
func (as *attachments) add(s session.Session, afterSeq int64) (*attachment, error) {
	cursor, err := s.Follow(afterSeq)
	if err != nil {
		return nil, err
	}
	a := &attachment{set: as, session: s.By(as.device), cursor: cursor, references: as.references(s), done: make(chan struct{}), sent: afterSeq}
	a.ctx, a.stop = context.WithCancel(as.wire.ctx)
	as.mu.Lock()
	defer as.mu.Unlock()
	if a.replaces = as.bySession[s.ID()]; a.replaces != nil {
		a.replaces.stop()
	}
	a.oldModeField = as.client.ClientInfo.Name == "acp-ui"
	a.asked.modes = as.client.ClientCapabilities.Elicitation
	as.bySession[s.ID()] = a
	return a, nil
}

func (as *attachments) remove(a *attachment) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.bySession[a.session.ID()] == a {
		delete(as.bySession, a.session.ID())
	}
}

// get returns the attachment to a session, or nil.
func (as *attachments) get(sessionID string) *attachment {
	as.mu.Lock()
	defer as.mu.Unlock()
	if a := as.bySession[sessionID]; a != nil && a.ctx.Err() == nil {
		return a
	}
	return nil
}

// join returns the attachment to a session, making one from the present on if
// there is none. Some clients reconnect and prompt without loading.
func (as *attachments) join(s session.Session) (*attachment, error) {
	if a := as.get(s.ID()); a != nil {
		return a, nil
	}
	now, err := s.Snapshot()
	if err != nil {
		return nil, err
	}
	a, err := as.add(s, now.Seq)
	if err == nil {
		a.follow()
	}
	return a, err
}

// awaitSent returns when the client has been sent a session's updates up to
// seq, or no longer follows the session.
func (as *attachments) awaitSent(sessionID string, seq int64) {
	for a := as.get(sessionID); a != nil && !a.awaitSent(seq); {
		a = as.get(sessionID) // the client may have loaded it again
	}
}

// wait returns when the present attachments have ended.
func (as *attachments) wait() {
	as.mu.Lock()
	all := slices.Collect(maps.Values(as.bySession))
	as.mu.Unlock()
	for _, a := range all {
		<-a.done
	}
}

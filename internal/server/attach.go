package server

import (
	"context"
	"errors"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/session"
)

// An attachment sends one session's updates and approvals to one connection.
type attachment struct {
	conn     *conn
	session  session.Session
	cursor   *session.Cursor
	ctx      context.Context
	stop     context.CancelFunc
	done     chan struct{}
	replaces *attachment // which must fall silent first
	// oldModeField is for a client that reads a mode's id under its former name.
	oldModeField bool

	frame []byte
	asked map[string]context.CancelFunc // by approval

	mu       sync.Mutex // guards the fields below
	sent     int64
	advanced chan struct{} // closed when sent rises
}

// attach subscribes the connection to a session after the given seq, in place
// of any earlier subscription. The caller must see to it that run is called.
func (c *conn) attach(s session.Session, afterSeq int64) (*attachment, error) {
	cursor, err := s.Follow(afterSeq)
	if err != nil {
		return nil, err
	}
	a := &attachment{
		conn: c, session: s, cursor: cursor, done: make(chan struct{}), oldModeField: c.client == "acp-ui",
		asked: map[string]context.CancelFunc{}, sent: afterSeq,
	}
	a.ctx, a.stop = context.WithCancel(c.ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.replaces = c.attached[s.ID()]; a.replaces != nil {
		a.replaces.stop()
	}
	c.attached[s.ID()] = a
	return a, nil
}

// attachment returns the connection's subscription to a session, or nil.
func (c *conn) attachment(id string) *attachment {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.attached[id]; a != nil && a.ctx.Err() == nil {
		return a
	}
	return nil
}

// join returns the connection's subscription to a session, making one from the
// present on if there is none. Some clients reconnect and go straight on.
func (c *conn) join(t target) (*attachment, error) {
	if a := c.attachment(t.SessionID); a != nil {
		return a, nil
	}
	s := c.session(t)
	now, err := s.Snapshot()
	if err != nil {
		return nil, err
	}
	a, err := c.attach(s, now.Seq)
	if err == nil {
		c.tasks.Go(func() { a.run(now.Seq, func(error) {}) })
	}
	return a, err
}

// run sends the updates up to replayTo, calls replayed, and then sends whatever
// happens until the attachment ends.
func (a *attachment) run(replayTo int64, replayed func(error)) {
	defer a.detach()
	if a.replaces != nil {
		<-a.replaces.done
		a.replaces = nil
	}
	var err error
	for err == nil && a.cursor.Seq() < replayTo {
		a.conn.paging.Lock() // or a client that does not read would hold a page of every session
		err = a.conn.server.live.yieldAfter(func() error { return a.forward(replayTo) })
		a.conn.paging.Unlock()
	}
	if a.ctx.Err() != nil && err != nil {
		replayed(acp.Errorf(acp.CodeCancelled, "the session was closed or loaded again"))
		return
	}
	if replayed(err); err != nil {
		return
	}
	for err == nil {
		a.syncApprovals()
		err = a.forward(session.Live)
		a.conn.server.live.deliveries.Add(1)
	}
	if a.ctx.Err() == nil && !errors.Is(err, session.ErrNotFound) && !errors.Is(err, session.ErrClosed) {
		// The client must not go on believing that it hears everything.
		a.conn.log.Debug("cannot send updates", "session", a.session.ID(), "err", err)
		a.conn.socket.drop()
	}
}

func (a *attachment) detach() {
	a.stop()
	a.cursor.Close()
	c := a.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attached[a.session.ID()] == a {
		delete(c.attached, a.session.ID())
	}
	close(a.done)
}

// keptFrame is the largest buffer that an attachment keeps between updates.
const keptFrame = 4 << 10

// forward sends the next updates, up to limit.
func (a *attachment) forward(limit int64) error {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	entries, err := a.cursor.Next(a.ctx, limit)
	if err != nil {
		return err
	}
	err = a.conn.socket.together(func() error {
		for _, e := range entries {
			if err := a.send(e); err != nil {
				return err
			}
		}
		return nil
	})
	if cap(a.frame) > keptFrame {
		a.frame = nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sent = a.cursor.Seq(); a.advanced != nil {
		close(a.advanced)
		a.advanced = nil
	}
	return err
}

func (a *attachment) send(e history.Entry) error {
	if a.oldModeField && e.Kind == history.ModeChange {
		fields, id, _ := strings.Cut(strings.TrimSuffix(e.Body, "}"), `"currentModeId":`)
		e.Body = fields + `"currentModeId":` + id + `,"modeId":` + id + "}"
	}
	a.frame = append(a.frame[:0], `{"jsonrpc":"2.0","method":"session/update","params":`...)
	a.frame = append(e.AppendParams(a.frame, a.session.ID()), '}')
	return a.conn.socket.Write(a.frame)
}

// awaitSent returns when the client has been sent a session's updates up to
// seq, or no longer follows the session.
func (c *conn) awaitSent(id string, seq int64) {
	for a := c.attachment(id); a != nil; a = c.attachment(id) {
		a.mu.Lock()
		if a.advanced == nil {
			a.advanced = make(chan struct{})
		}
		sent, advanced := a.sent, a.advanced
		a.mu.Unlock()
		if sent >= seq {
			return
		}
		select {
		case <-advanced:
		case <-a.ctx.Done():
		}
	}
}

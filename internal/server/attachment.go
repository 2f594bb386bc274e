package server

import (
	"context"
	"errors"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/server/reference"
	"acpbridge/session"
)

// An attachment sends one session's updates and approvals to one connection.
type attachment struct {
	set      *attachments
	session  session.Session
	cursor   *session.Cursor
	ctx      context.Context
	stop     context.CancelFunc
	done     chan struct{}
	replaces *attachment // which must have ended before this one sends anything
	// oldModeField is for a client that reads a mode's id under its former name.
	oldModeField bool
	references   *reference.Maker

	frame []byte
	asked questions

	mu       sync.Mutex // guards the fields below
	sent     int64
	advanced chan struct{} // closed when sent rises
}

// replay sends the updates up to seq. If that fails, the attachment has ended.
func (a *attachment) replay(seq int64) (err error) {
	a.awaitReplaced()
	for err == nil && a.cursor.Seq() < seq {
		a.set.paging.Lock() // or a client that does not read would hold a page of every session
		err = a.set.traffic.yieldAfter(func() error { return a.sendNext(seq) })
		a.set.paging.Unlock()
	}
	if err == nil {
		return nil
	}
	if a.ctx.Err() != nil {
		err = acp.Errorf(acp.CodeCancelled, "the session was closed or loaded again")
	}
	a.detach()
	return err
}

// follow starts to send whatever happens, until the attachment ends.
func (a *attachment) follow() {
	w := a.set.wire
	w.tasks.Go(func() {
		defer a.detach()
		a.awaitReplaced()
		var err error
		for err == nil {
			a.asked.sync(a)
			err = a.sendNext(session.Live)
			a.set.traffic.deliveries.Add(1)
		}
		if a.ctx.Err() == nil && !errors.Is(err, session.ErrNotFound) && !errors.Is(err, session.ErrClosed) {
			// The client must not go on believing that it hears everything.
			w.log.Debug("cannot send updates", "session", a.session.ID(), "err", err)
			w.socket.drop()
		}
	})
}

func (a *attachment) awaitReplaced() {
	if a.replaces != nil {
		<-a.replaces.done
		a.replaces = nil
	}
}

func (a *attachment) detach() {
	a.stop()
	a.cursor.Close()
	a.set.remove(a)
	close(a.done)
}

// keptFrame is the largest buffer that an attachment keeps between updates.
const keptFrame = 1 << 10

// sendNext waits for updates and sends them, up to limit.
func (a *attachment) sendNext(limit int64) error {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	entries, err := a.cursor.Next(a.ctx, limit)
	if err != nil {
		return err
	}
	err = a.set.wire.socket.batch(func() error {
		for _, e := range entries {
			if err := a.send(a.references.Entry(a.ctx, e)); err != nil {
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
	return a.set.wire.socket.Write(a.frame)
}

// awaitSent reports whether the updates up to seq were sent before the attachment was stopped.
func (a *attachment) awaitSent(seq int64) bool {
	for {
		a.mu.Lock()
		if a.advanced == nil {
			a.advanced = make(chan struct{})
		}
		sent, advanced := a.sent, a.advanced
		a.mu.Unlock()
		if sent >= seq {
			return true
		}
		select {
		case <-advanced:
		case <-a.ctx.Done():
			return false
		}
	}
}

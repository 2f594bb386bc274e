package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/server/dispatch"
	"acpbridge/session"
)

// A transport is what a connection runs on.
type transport interface {
	acp.Transport
	batch(write func() error) error                   // runs write, sending its messages in as few system calls as it can
	keepAlive(context.Context)                        // drops the connection if the client falls silent
	reportTransfers()                                 // from now on, tells the client of messages that take long
	close(status websocket.StatusCode, reason string) // ends it with a close frame
	drop()                                            // ends it at once, and with it every blocked read and write
}

// A wire is the sending side of a connection, which all its parts share.
type wire struct {
	socket transport
	peer   *acp.Peer
	log    *slog.Logger
	ctx    context.Context // ends with the connection
	tasks  sync.WaitGroup  // every goroutine of the connection
}

// A conn is one client's connection. It reads requests and hands them to their
// methods, which keep in it what lasts longer than a request.
type conn struct {
	*wire
	device      acp.Actor
	methods     methodTable
	dispatcher  *dispatch.Dispatcher
	attachments *attachments
	streams     *streams
	inFlight    inFlight
	initialized bool // belongs to the goroutine that reads
}

func (s *Server) serveConn(socket transport, id, address string, device acp.Actor) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &wire{socket: socket, peer: acp.NewPeer(socket), log: slog.With("conn", id[:8]), ctx: ctx}
	c := &conn{
		wire: w, device: device, methods: s.methods,
		dispatcher: dispatch.New(&w.tasks), attachments: newAttachments(w, &s.traffic, device), streams: newStreams(w),
	}
	c.log.Debug("connected", "from", address)
	c.tasks.Go(func() { socket.keepAlive(ctx) })
	c.tasks.Go(func() {
		select {
		case <-s.closing.Done():
			if errors.Is(context.Cause(s.closing), errRestarting) {
				c.closeForRestart()
			} else {
				c.flushAndClose()
			}
		case <-ctx.Done():
		}
	})
	err := c.peer.Serve(c.handle)
	cancel()
	socket.drop()
	c.tasks.Wait()
	c.log.Debug("disconnected", "why", err)
}

// pairedID returns the id of the connection's device, or "" for the main token.
func (c *conn) pairedID() string {
	if c.device == api.MainToken {
		return ""
	}
	return c.device.ID
}

// flushAndClose gives the last updates and answers a moment to get out, and closes.
func (c *conn) flushAndClose() {
	ctx, cancel := context.WithTimeout(c.ctx, closeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.socket.drop)()
	c.attachments.wait()
	c.dispatcher.Drain(ctx)
	c.socket.close(websocket.StatusGoingAway, session.ErrClosed.Error())
}

// closeForRestart gives requests a moment to take effect, and closes. It waits for no turn.
func (c *conn) closeForRestart() {
	ctx, cancel := context.WithTimeout(c.ctx, restartGrace)
	defer cancel()
	c.dispatcher.Settle(ctx)
	defer time.AfterFunc(restartGrace, c.socket.drop).Stop()
	c.socket.close(websocket.StatusServiceRestart, errRestarting.Error())
}

func (c *conn) handle(r *acp.Request) {
	var err error
	switch serve, known := c.methods[r.Method]; {
	case !c.initialized && r.Method != api.Initialize.Name:
		err = acp.Errorf(acp.CodeInvalidRequest, "send initialize first")
	case !known:
		r.Unknown()
	default:
		err = serve(c, r)
		c.initialized = c.initialized || err == nil
	}
	if err != nil {
		r.Reply(nil, wireError(err, ""))
	}
}

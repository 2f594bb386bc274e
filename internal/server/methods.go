package server

import (
	"context"
	"errors"
	"path"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/status"
	"acpbridge/session"
)

// A methodTable holds every method that a client can call. Each entry starts to
// serve a request, or returns the error with which to refuse it.
type methodTable map[string]func(*conn, *acp.Request) error

// methodTable returns the handlers of all subjects. Each subject has a file of its own.
func (s *Server) methodTable() methodTable {
	c, t := s.config, methodTable{}
	board := status.Board{Hub: c.Hub, Terminals: c.Terminals}
	dirs := directories{hub: c.Hub, terminals: c.Terminals, scratch: c.Scratch}
	setupHandlers{hub: c.Hub, agents: &s.agents, notifier: c.Notifier, version: c.Version}.register(t)
	sessionHandlers{hub: c.Hub, agents: &s.agents}.register(t)
	turnHandlers{hub: c.Hub}.register(t)
	historyHandlers{hub: c.Hub}.register(t)
	pictureHandlers{hub: c.Hub, reader: s.reader}.register(t)
	rewindHandlers{hub: c.Hub}.register(t)
	usageHandlers{hub: c.Hub}.register(t)
	importHandlers{hub: c.Hub}.register(t)
	gitHandlers{dirs}.register(t)
	fileHandlers{dirs}.register(t)
	worktreeHandlers{hub: c.Hub}.register(t)
	landHandlers{hub: c.Hub, scratch: c.Scratch}.register(t)
	terminalHandlers{terminals: c.Terminals, board: board, closing: s.closing}.register(t)
	paneHandlers{board: board, closing: s.closing}.register(t)
	deviceHandlers{devices: c.Devices, address: c.Address}.register(t)
	pushHandlers{notifier: c.Notifier}.register(t)
	processHandlers{process: c.Process}.register(t)
	return t
}

// A request is what a handler gets beside its parameters: its connection, and
// its place in that connection's order.
type request struct {
	*conn
	*dispatch.Job
	ctx        context.Context // ends with the connection, or when the client cancels the request
	afterReply func()          // if a handler sets it, it runs once the answer has been sent
}

// streamAfterReply starts a stream of the connection's once the answer has been sent.
func (r *request) streamAfterReply(key string, send func(context.Context)) {
	r.afterReply = func() { r.streams.start(key, send) }
}

// handle makes handler serve a method. The flags say how its requests are
// ordered among the connection's others; see package dispatch.
func handle[P, R any](t methodTable, m api.Method[P, R], flags dispatch.Flags, handler func(*request, P) (R, error)) {
	t[m.Name] = func(c *conn, incoming *acp.Request) error {
		params, err := m.Decode(incoming)
		if p, ok := any(params).(interface{ Validate() error }); ok && err == nil {
			err = p.Validate()
		}
		if err != nil {
			return err
		}
		order := dispatch.Request{Method: m.Name, Subject: subjectOf(m.Name, params), Flags: flags, Size: len(incoming.Params)}
		incoming.Params = nil // it may be large, and its answer far off
		ctx, done := c.inFlight.add(c.ctx, incoming)
		err = c.dispatcher.Run(order, func(job *dispatch.Job) {
			defer done()
			r := &request{conn: c, Job: job, ctx: ctx}
			result, err := handler(r, params)
			if errors.Is(err, context.Canceled) && wasCancelled(ctx) {
				err = errRequestCancelled
			} else if isFailure(err) && c.ctx.Err() == nil {
				c.log.Error("request failed", "method", m.Name, "err", err)
			}
			incoming.Reply(result, wireError(err, order.Subject))
			if r.afterReply != nil {
				r.afterReply()
			}
		})
		if err != nil {
			done()
		}
		return err
	}
}

// subjectOf returns what a request is about: the session or terminal that it
// names, or else its group of methods, such as _bridge/push.
func subjectOf(method string, params any) string {
	switch p := params.(type) {
	case interface{ Session() string }:
		return p.Session()
	case interface{ Terminal() string }:
		return p.Terminal()
	case interface{ Pane() string }:
		return p.Pane()
	default:
		return path.Dir(method)
	}
}

// wireError gives an error its JSON-RPC code. Any other is sent as an internal error.
func wireError(err error, subject string) error {
	switch {
	case errors.Is(err, reqerr.ErrInvalid):
		return acp.Errorf(acp.CodeInvalidParams, "%v", err)
	case errors.Is(err, session.ErrNotFound):
		return &acp.Error{Code: acp.CodeNotFound, Message: err.Error(), Data: api.SessionRef{SessionID: subject}}
	case errors.Is(err, reqerr.ErrNotFound):
		return acp.Errorf(acp.CodeNotFound, "%v", err)
	default:
		return err
	}
}

// isFailure reports whether an error is Bridge's own, and so belongs in its log.
func isFailure(err error) bool {
	_, coded := errors.AsType[*acp.Error](wireError(err, ""))
	return err != nil && !coded && !errors.Is(err, session.ErrClosed)
}

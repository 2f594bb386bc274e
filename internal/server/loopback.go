package server

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
)

// connect returns a client of this server that needs no network, so that what is
// built on the method table works the same from inside Bridge as from outside.
func (s *Server) connect(ctx context.Context) (*client.Client, error) {
	release, err := s.admit()
	if err != nil {
		return nil, err
	}
	near, far := newPipe()
	go func() {
		defer release()
		s.serveConn(far, "internal", "this process", api.MainToken)
	}()
	return client.Greet(ctx, near, near.drop, nil)
}

// A pipe is one end of a connection in memory.
type pipe struct {
	in, out  chan []byte
	broken   chan struct{}
	breakOff func()
}

func newPipe() (near, far pipe) {
	near = pipe{in: make(chan []byte, 1), out: make(chan []byte, 1), broken: make(chan struct{})}
	near.breakOff = sync.OnceFunc(func() { close(near.broken) })
	return near, pipe{near.out, near.in, near.broken, near.breakOff}
}

func (p pipe) Read() ([]byte, error) {
	select {
	case message := <-p.in:
		return message, nil
	case <-p.broken:
		return nil, io.EOF
	}
}

func (p pipe) Write(message []byte) error {
	select {
	case p.out <- bytes.Clone(message):
		return nil
	case <-p.broken:
		return acp.ErrClosed
	}
}

func (pipe) batch(write func() error) error       { return write() }
func (pipe) keepAlive(context.Context)            {}
func (pipe) reportTransfers()                     {}
func (p pipe) drop()                              { p.breakOff() }
func (p pipe) close(websocket.StatusCode, string) { p.breakOff() }

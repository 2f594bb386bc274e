// Package server puts a session hub on the network: ACP v1 over WebSocket.
//
// Every route but the open ones needs a token, on loopback too. A connection's
// requests take effect in the order in which they arrive, and it is read all the
// time, so that a cancel or a ping gets through during a turn or a replay. A
// client that is slow, rude or gone affects no other client and no turn.
package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"acpbridge/session"
)

const (
	// maxConnections is far more than one person's devices, and bounds descriptors.
	maxConnections = 1024
	// maxPending is how many requests of one connection may await their answers.
	maxPending = 1024
	// defaultSilence is how long a connection may leave pings unanswered. It
	// allows for a phone that changes networks.
	defaultSilence = time.Minute
	// farewell is how long a client gets, at shutdown, to receive the last updates.
	farewell = 2 * time.Second
)

// Config is what a [Server] serves, and to whom.
type Config struct {
	Hub     *session.Hub
	Token   string
	Version string
	Silence time.Duration // after which a connection counts as dead; 0 for the default
}

// A Server is an http.Handler that must be closed.
type Server struct {
	config  Config
	mux     http.ServeMux
	slots   *semaphore.Weighted // one for each connection
	closing context.Context
	close   context.CancelFunc
	once    sync.Once
}

// A route is one entry in the server's table of paths.
type route struct {
	pattern string
	open    bool // needs no token
	serve   http.HandlerFunc
}

// New returns a server.
func New(config Config) *Server {
	if config.Silence == 0 {
		config.Silence = defaultSilence
	}
	s := &Server{config: config, slots: semaphore.NewWeighted(maxConnections)}
	s.closing, s.close = context.WithCancel(context.Background())
	for _, r := range s.routes() {
		if !r.open {
			r.serve = s.guard(r.serve)
		}
		s.mux.Handle(r.pattern, r.serve)
	}
	return s
}

func (s *Server) routes() []route {
	return []route{
		{"GET /healthz", true, func(w http.ResponseWriter, _ *http.Request) { say(w, "ok") }},
		{"GET /{$}", true, s.serveRoot},
		{"GET /acp", false, s.serveSocket},
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

// serveRoot takes WebSocket clients too, since some are given only a host.
func (s *Server) serveRoot(w http.ResponseWriter, r *http.Request) {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.guard(s.serveSocket)(w, r)
		return
	}
	say(w, "This is Bridge. Connect an ACP client to /acp over WebSocket.")
}

func say(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text+"\n") // the client has left
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if s.closing.Err() != nil {
		http.Error(w, session.ErrClosed.Error(), http.StatusServiceUnavailable)
		return
	}
	if !s.slots.TryAcquire(1) {
		http.Error(w, fmt.Sprintf("Bridge has its limit of %d connections", maxConnections), http.StatusServiceUnavailable)
		return
	}
	defer s.slots.Release(1)
	id := uuid.NewString()
	w.Header().Set("Acp-Connection-Id", id)
	if socket, err := accept(w, r); err == nil { // accept has answered otherwise
		s.serveConn(socket, id, r.RemoteAddr)
	}
}

// Close ends every connection and waits for that. Close the hub first, and
// clients are told how their turns ended.
func (s *Server) Close() {
	s.once.Do(func() {
		s.close()
		_ = s.slots.Acquire(context.Background(), maxConnections) // fails only with its context
	})
}

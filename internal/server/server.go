// Package server puts a session hub on the network: ACP v1 over WebSocket.
//
// Every route but the open ones needs a token, on loopback too. A connection's
// requests take effect in the order in which they arrive, yet a slow one holds up
// neither a cancel nor another session; see package dispatch. A client that is
// slow, faulty or gone affects no other client and no turn.
//
// Package api declares the methods. Their handlers are in the handle_*.go files,
// one for each subject.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/server/mcp"
	"acpbridge/internal/server/notify"
	"acpbridge/internal/server/pairing"
	"acpbridge/internal/server/reference"
	"acpbridge/internal/terminal"
	"acpbridge/session"
)

const (
	// maxConnections is far more than one person's devices, and bounds descriptors.
	maxConnections = 1024
	// defaultSilence is how long a connection may leave pings unanswered. It
	// allows for a phone that changes networks.
	defaultSilence = time.Minute
	// closeTimeout is how long a client gets, at shutdown, to receive the last updates.
	closeTimeout = 2 * time.Second
	// restartGrace is how long each step of a restart waits for clients, who catch up afterwards.
	restartGrace = 150 * time.Millisecond
)

// errRestarting is why a server closes that another is about to replace.
var errRestarting = errors.New("Bridge is restarting")

// Config is what a [Server] serves, and to whom.
type Config struct {
	Hub       *session.Hub
	Terminals *terminal.Set
	Devices   *pairing.Devices
	Notifier  *notify.Notifier
	Process   Process
	Agents    []Agent
	Page      http.Handler // the web client
	Address   api.Address
	Token     string
	// Scratch is a directory for temporary files, which no agent can write.
	Scratch string
	// MCPToken opens /mcp alone, and there only the tools that look. It may be empty.
	MCPToken string
	// Control gives Token the tools that act at /mcp.
	Control bool
	Version string
	Silence time.Duration // after which a connection counts as dead; 0 for the default
}

// A Server is an http.Handler that must be closed.
type Server struct {
	config  Config
	mux     http.ServeMux
	slots   *semaphore.Weighted // one for each connection
	methods methodTable
	reader  *reference.Reader
	traffic traffic
	closing context.Context
	close   context.CancelCauseFunc
	agents  atomic.Pointer[[]Agent]
	once    sync.Once
}

// A route is one entry in the server's table of paths.
type route struct {
	pattern     string
	open        bool // needs no token
	crossOrigin bool // the page of another Bridge may fetch it
	serve       http.HandlerFunc
	readOnly    http.HandlerFunc // what the MCP token gets, if anything
}

// New returns a server.
func New(config Config) *Server {
	if config.Silence == 0 {
		config.Silence = defaultSilence
	}
	s := &Server{config: config, slots: semaphore.NewWeighted(maxConnections), reader: reference.NewReader(config.Hub)}
	s.closing, s.close = context.WithCancelCause(context.Background())
	s.SetAgents(config.Agents)
	s.methods = s.methodTable()
	for _, r := range s.routes() {
		if !r.open {
			r.serve = s.guard(r)
		}
		if r.crossOrigin {
			r.serve = s.allowOtherOrigins(r)
		}
		s.mux.Handle(r.pattern, r.serve)
	}
	return s
}

// SetAgents replaces the agents that clients are told of.
func (s *Server) SetAgents(agents []Agent) { s.agents.Store(&agents) }

func (s *Server) routes() []route {
	tools, readOnlyTools := s.mcp(s.config.Control), s.mcp(false)
	return []route{
		{pattern: "GET /healthz", open: true, serve: s.serveHealth},
		{pattern: "GET /healthz/{key}", open: true, crossOrigin: true, serve: s.serveKeyCheck},
		{pattern: "GET /", open: true, serve: s.serveRoot},
		{pattern: "POST /pair", open: true, crossOrigin: true, serve: s.servePair},
		{pattern: "GET /token", crossOrigin: true, serve: serveTokenCheck},
		{pattern: "GET /attachments/{id}", crossOrigin: true, serve: s.reader.ServeWhole},
		{pattern: "GET /attachments/{id}/preview", crossOrigin: true, serve: s.reader.ServePreview},
		{pattern: "GET /acp", serve: s.serveSocket},
		{pattern: "POST /mcp", serve: tools, readOnly: readOnlyTools},
		{pattern: "GET /mcp", serve: tools, readOnly: readOnlyTools},
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

// serveRoot serves the page, and takes WebSocket clients too, since some are given only a host.
func (s *Server) serveRoot(w http.ResponseWriter, r *http.Request) {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.guard(route{serve: s.serveSocket})(w, r)
		return
	}
	s.config.Page.ServeHTTP(w, r)
}

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set(api.KeyHeader, s.config.Notifier.Key())
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "ok\n") // the client has left
}

// serveKeyCheck tells a page whether this is the Bridge with a key that it knows.
// A page may not read the key itself, by which any site could recognize this computer.
func (s *Server) serveKeyCheck(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("key") != s.config.Notifier.Key() {
		http.Error(w, "this is another Bridge", http.StatusMisdirectedRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// admit counts a connection in, until release is called.
func (s *Server) admit() (release func(), err error) {
	if s.closing.Err() != nil {
		return nil, context.Cause(s.closing)
	}
	if !s.slots.TryAcquire(1) {
		return nil, fmt.Errorf("Bridge has its limit of %d connections", maxConnections)
	}
	return func() { s.slots.Release(1) }, nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	release, err := s.admit()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer release()
	id := uuid.NewString()
	w.Header().Set("Acp-Connection-Id", id)
	if socket, err := accept(w, r, s.config.Silence); err == nil { // accept has answered otherwise
		defer context.AfterFunc(r.Context(), func() { socket.closeIfRevoked(context.Cause(r.Context())) })()
		s.serveConn(socket, id, r.RemoteAddr, deviceOf(r))
	}
}

// mcp returns the handler of /mcp. Its tools are set up on first use.
func (s *Server) mcp(control bool) http.HandlerFunc {
	handler := sync.OnceValue(mcp.Config{Connect: s.connect, Version: s.config.Version, Control: control}.Handler)
	return func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // a tool may take long; if this fails, so does the write
		r.Body = http.MaxBytesReader(w, r.Body, acp.MaxMessage)
		handler().ServeHTTP(w, r)
	}
}

// Close ends every connection and waits for that. Close the hub first, and
// clients are told how their turns ended.
func (s *Server) Close() {
	s.once.Do(func() {
		s.close(session.ErrClosed)
		_ = s.slots.Acquire(context.Background(), maxConnections) // fails only with its context
	})
}

// CloseForRestart tells every client to come back, with status 1012. It waits
// only briefly, since the next server answers for whatever is cut short.
func (s *Server) CloseForRestart() {
	s.close(errRestarting)
	ctx, cancel := context.WithTimeout(context.Background(), 2*restartGrace) // to answer, and then to close
	defer cancel()
	if s.slots.Acquire(ctx, maxConnections) == nil {
		s.slots.Release(maxConnections)
	}
}

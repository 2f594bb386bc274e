package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// requestLimit is how long a client with no token can hold a connection without a whole request.
	requestLimit = 10 * time.Second
	// maxHeaderBytes is ample for a token, and bounds what such a client can make Bridge hold.
	maxHeaderBytes = 32 << 10
	// maxAccepted counts such clients too, which could otherwise use up the descriptors
	// that agents and the database need. Further connections wait their turn.
	maxAccepted = 2 * maxConnections
)

// ErrCertificate begins the error of [Listen] for a certificate or key that cannot be used.
var ErrCertificate = errors.New("load the TLS certificate")

// A Listener is a bound port, with or without TLS.
type Listener struct {
	net.Listener
	tls *tls.Config
	// socket is a second descriptor, which keeps the port bound when Serve has returned.
	socket *os.File
	busy   busyConns
}

// Listen binds an address. The two files, in PEM, are empty for plain HTTP.
func Listen(ctx context.Context, address, certFile, keyFile string) (*Listener, error) {
	return newListener(certFile, keyFile, func() (net.Listener, error) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("cannot listen on %q: give a host and a port, as in 127.0.0.1:9099", address)
		}
		bound, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("another program is listening on %s; stop it, or choose another port with --listen", address)
		}
		return bound, err
	})
}

// Inherit is [Listen] for a TCP socket that is listening already. The caller still has to close the file.
func Inherit(socket *os.File, certFile, keyFile string) (*Listener, error) {
	return newListener(certFile, keyFile, func() (net.Listener, error) { return net.FileListener(socket) })
}

func newListener(certFile, keyFile string, bind func() (net.Listener, error)) (*Listener, error) {
	l := &Listener{busy: busyConns{conns: map[net.Conn]bool{}}}
	if certFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%w %s with the key %s: %w", ErrCertificate, certFile, keyFile, err)
		}
		l.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	bound, err := bind()
	if err != nil {
		return nil, err
	}
	if l.socket, err = bound.(*net.TCPListener).File(); err != nil {
		return nil, errors.Join(err, bound.Close())
	}
	l.Listener = netutil.LimitListener(unsentLimiter{bound.(*net.TCPListener)}, maxAccepted)
	if l.tls != nil {
		l.Listener = tls.NewListener(l.Listener, l.tls)
	} else if !l.address().IP.IsLoopback() {
		slog.Warn("listening beyond this computer without TLS: anyone on the network can read the token, and with it run commands here; " +
			"use --tls-cert and --tls-key, or a tunnel")
	}
	return l, nil
}

// Close frees the port.
func (l *Listener) Close() error { return errors.Join(l.Listener.Close(), l.socket.Close()) }

// SyscallConn returns the listening socket, for the next server to inherit.
func (l *Listener) SyscallConn() (syscall.RawConn, error) { return l.socket.SyscallConn() }

func (l *Listener) address() net.TCPAddr { return *l.Addr().(*net.TCPAddr) }

// URL returns the ACP endpoint as a program on this computer reaches it.
func (l *Listener) URL() string {
	address := l.address()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if l.tls != nil {
		return "wss://" + address.String() + "/acp"
	}
	return "ws://" + address.String() + "/acp"
}

// Certificate returns the server's certificate in DER, or nil without TLS.
func (l *Listener) Certificate() []byte {
	if l.tls == nil {
		return nil
	}
	return l.tls.Certificates[0].Certificate[0]
}

// Serve accepts connections until ctx ends. Later ones wait in the socket's queue,
// for the next server or for Close. It leaves WebSockets open; they are the handler's to close.
func (l *Listener) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes, ConnState: l.busy.track,
		ReadTimeout: requestLimit, WriteTimeout: defaultSilence, IdleTimeout: defaultSilence, // none applies to a WebSocket
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = l.Listener.Close() })() // Serve reports how it ended
	if err := server.Serve(l.Listener); ctx.Err() == nil {
		return err
	}
	l.busy.wait()
	return nil
}

// busyConns holds the connections that are owed an answer. [http.Server.Shutdown]
// would hang up on one whose request it has yet to read.
type busyConns struct {
	mu    sync.Mutex // guards conns
	conns map[net.Conn]bool
}

func (b *busyConns) track(conn net.Conn, state http.ConnState) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if state != http.StateNew && state != http.StateActive {
		delete(b.conns, conn)
	} else {
		b.conns[conn] = true
	}
}

// wait gives them a moment to get it.
func (b *busyConns) wait() {
	for deadline := time.Now().Add(restartGrace); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		b.mu.Lock()
		idle := len(b.conns) == 0
		b.mu.Unlock()
		if idle {
			return
		}
	}
}

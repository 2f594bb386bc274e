package server

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// pingsPerSilence is how many pings a client leaves unanswered before it counts as dead.
	pingsPerSilence = 4
	// slowestLink is how many bytes a live client takes between two pings, at least: about 4 KB a second.
	slowestLink = 64 << 10
	// maxInTransit bounds how long a client is waited for after a lot was written: the
	// slowest link takes 16 minutes for this much.
	maxInTransit = 4 << 20
	// maxUnsent is how much the system may hold for a connection beside what is on its way.
	maxUnsent = 128 << 10
)

// A pulse decides whether a client is alive.
//
// A ping waits behind all that was written before it, in the buffers of the system
// and of any tunnel, where Bridge cannot see it move. So silence counts against a
// client only once the slowest link would have delivered those bytes.
type pulse struct {
	delivered int64 // how many bytes a live client has by now, at least
	missed    int   // pings
}

// alive is called once for each ping, with whether anything came from the client since the
// last, how many bytes were written in all, and how many of those a pong has confirmed.
func (p *pulse) alive(heard bool, sent, confirmed int64) bool {
	p.delivered = min(max(p.delivered+slowestLink, confirmed, sent-maxInTransit), sent)
	if p.missed++; heard || p.delivered < sent {
		p.missed = 0
	}
	return p.missed < pingsPerSilence
}

// keepAlive pings the client until ctx ends, or until it counts as dead.
func (s *socket) keepAlive(ctx context.Context) {
	var pinging sync.WaitGroup
	defer pinging.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ticker := time.NewTicker(s.silence / pingsPerSilence)
	defer ticker.Stop()
	var confirmed atomic.Int64
	for p := new(pulse); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		sent := s.link.sent.Load()
		if !p.alive(s.link.heard.Swap(false), sent, confirmed.Load()) { // any byte counts, since the pong may be behind an upload
			break
		}
		pinging.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, s.silence)
			defer cancel()
			if s.ws.Ping(ctx) == nil {
				confirmed.Store(sent)
			}
		})
	}
	slog.Info("dropped a connection that went silent", "from", s.link.RemoteAddr())
	s.drop()
}

// An unsentLimiter keeps the system from taking megabytes for a slow client. An approval
// would wait behind them, and a dead client would seem to be reading.
type unsentLimiter struct{ *net.TCPListener }

func (l unsentLimiter) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	if socket, err := conn.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { // the connection works without it
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
		})
	}
	return conn, nil
}

package server

import (
	"bufio"
	"encoding/binary"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// The parts of a frame's first byte, from RFC 6455 and RFC 7692.
const (
	continuationFrame byte = 0x0
	textFrame         byte = 0x1
	closeFrame        byte = 0x8
	compressedBit     byte = 0x40
	finalBit          byte = 0x80
)

const (
	// corkSize is how much a corked link gathers before it writes anyway, and the most that it writes at once.
	corkSize = 64 << 10
	// maxControls is how many bytes of pings and pongs may wait behind a frame. Further ones are left out.
	maxControls = 4 << 10
)

// A link is the connection under a socket. It writes whole frames, notices bytes
// in both directions, and can hold outgoing ones back: a system call for each
// small frame is most of the cost of a replay.
type link struct {
	net.Conn
	onRead func() // called when bytes have come
	heard  atomic.Bool
	sent   atomic.Int64 // bytes that the system has taken

	controlsMu sync.Mutex // guards controls
	controls   []byte     // pings and pongs that wait for their turn

	// turn is a lock that goes to whoever has waited longest, so that a pong follows the
	// present fragment. It orders writes, and guards the fields below.
	turn    chan struct{}
	corks   int
	held    []byte
	closing bool // a close frame was written, which nothing may follow
}

func newLink(onRead func()) *link { return &link{onRead: onRead, turn: make(chan struct{}, 1)} }

func (l *link) lock()   { l.turn <- struct{}{} }
func (l *link) unlock() { <-l.turn }

func (l *link) Read(b []byte) (int, error) {
	n, err := l.Conn.Read(b)
	if n > 0 {
		l.heard.Store(true)
		l.onRead()
	}
	return n, err
}

// Write takes one control frame from the library, which closes the connection if that
// takes 5 seconds. So a ping or a pong is sent in the background, until the link is closed.
func (l *link) Write(frame []byte) (int, error) {
	if frame[0] == closeFrame|finalBit {
		l.lock()
		defer l.unlock()
		l.held, l.closing = append(l.held, frame...), true
		return len(frame), l.flushLocked()
	}
	l.controlsMu.Lock()
	defer l.controlsMu.Unlock()
	if len(l.controls) == 0 {
		go l.sendControls()
	}
	if len(l.controls) < maxControls {
		l.controls = append(l.controls, frame...)
	}
	return len(frame), nil
}

func (l *link) sendControls() {
	l.lock()
	defer l.unlock()
	l.controlsMu.Lock()
	if !l.closing {
		l.held = append(l.held, l.controls...)
	}
	l.controls = nil
	l.controlsMu.Unlock()
	_ = l.flushLocked() // the reader of a broken connection fails too
}

// writeFrame sends a frame that begins with the given byte.
func (l *link) writeFrame(first byte, payload []byte) error {
	l.lock()
	defer l.unlock()
	if l.closing {
		return net.ErrClosed
	}
	l.held = appendFrameHeader(l.held, first, len(payload))
	if len(l.held)+len(payload) <= corkSize {
		if l.held, payload = append(l.held, payload...), nil; l.corks > 0 {
			return nil
		}
	}
	if err := l.flushLocked(); err != nil {
		return err
	}
	return l.sendLocked(payload)
}

func appendFrameHeader(b []byte, first byte, size int) []byte {
	const twoByteSize, eightByteSize = 126, 127
	switch {
	case size < twoByteSize:
		return append(b, first, byte(size))
	case size <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, first, twoByteSize), uint16(size))
	default:
		return binary.BigEndian.AppendUint64(append(b, first, eightByteSize), uint64(size))
	}
}

func (l *link) cork() {
	l.lock()
	defer l.unlock()
	l.corks++
}

func (l *link) uncork() error {
	l.lock()
	defer l.unlock()
	l.corks--
	return l.flushLocked()
}

func (l *link) flushLocked() error {
	err := l.sendLocked(l.held)
	if l.held = l.held[:0]; l.corks == 0 {
		l.held = nil // an idle connection keeps no buffer
	}
	return err
}

// sendLocked writes in pieces, so that progress shows in sent.
func (l *link) sendLocked(b []byte) error {
	for piece := range slices.Chunk(b, corkSize) {
		if _, err := l.Conn.Write(piece); err != nil {
			return err
		}
		l.sent.Add(int64(len(piece)))
	}
	return nil
}

// A hijacker puts a link under the WebSocket library.
type hijacker struct {
	http.ResponseWriter
	link *link
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.link.Conn = conn
	buffers.Writer.Reset(h.link)
	return h.link, buffers, nil
}

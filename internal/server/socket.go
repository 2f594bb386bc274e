package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"acpbridge/acp"
)

const (
	// largeMessage is the size from which a message that is not compressed goes in
	// fragments, so that pings and pongs get through between them.
	largeMessage = 256 << 10
	// fragmentSize takes a few seconds on the slowest link.
	fragmentSize = 32 << 10
)

// A socket is a WebSocket as an acp.Transport: one text message for each of ACP's.
//
// The library shakes hands, reads, and makes the control frames. Messages are framed
// here, because the library keeps over a megabyte for each connection that it
// compresses for, and closes one whose pong has to wait behind a long message.
type socket struct {
	ws        *websocket.Conn
	link      *link
	revoked   atomic.Bool
	silence   time.Duration // after which it counts as dead
	transfers transferReports

	mu       sync.Mutex // orders messages, and guards deflater
	deflater *deflater  // nil unless the client has offered compression
}

func accept(w http.ResponseWriter, r *http.Request, silence time.Duration) (*socket, error) {
	s := &socket{silence: silence}
	s.link = newLink(s.reportReceiving)
	ws, err := websocket.Accept(hijacker{w, s.link}, r, &websocket.AcceptOptions{
		Subprotocols:       []string{"acp.v1"},
		InsecureSkipVerify: true, // of the Origin; see guard
		// Safari fails if it is asked to drop its own context.
		CompressionMode: websocket.CompressionContextTakeover,
	})
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(-1) // Read has its own, with a better message
	s.ws, s.deflater = ws, newDeflater(w.Header().Get("Sec-WebSocket-Extensions"))
	return s, nil
}

// Neither Read nor Write takes a context, whose end would close the connection.

func (s *socket) Read() ([]byte, error) {
	for {
		kind, inflated, err := s.ws.Reader(context.Background())
		if err != nil {
			return nil, err
		}
		s.transfers.beginMessage()
		message, err := io.ReadAll(io.LimitReader(inflated, acp.MaxMessage+1))
		s.transfers.endMessage()
		if len(message) > acp.MaxMessage {
			reason := fmt.Sprintf("a message is over the limit of %d MiB", acp.MaxMessage>>20)
			return nil, errors.Join(errors.New(reason), s.ws.Close(websocket.StatusMessageTooBig, reason))
		}
		if s.revoked.Load() {
			return nil, errRevoked
		}
		if err != nil || kind == websocket.MessageText { // binary frames mean nothing in ACP
			return message, err
		}
	}
}

func (s *socket) Write(message []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := textFrame
	if s.deflater != nil && (len(message) < largeMessage || compressesWell(message)) {
		kind, message = textFrame|compressedBit, s.deflater.compress(message)
	}
	if err := s.reportSendingLocked(len(message)); err != nil {
		return err
	}
	if kind&compressedBit != 0 || len(message) < largeMessage { // Safari cannot inflate a message in fragments
		return s.link.writeFrame(kind|finalBit, message)
	}
	for fragment := range slices.Chunk(message[:len(message)-fragmentSize], fragmentSize) {
		if err := s.link.writeFrame(kind, fragment); err != nil {
			return err
		}
		kind = continuationFrame
	}
	return s.link.writeFrame(kind|finalBit, message[len(message)-fragmentSize:])
}

func (s *socket) batch(write func() error) error {
	s.link.cork()
	err := write()
	return errors.Join(err, s.link.uncork())
}

// closeIfRevoked closes the connection if its token was revoked. Nothing more is read
// from it, and it has a moment at most to answer the close frame.
func (s *socket) closeIfRevoked(cause error) {
	if errors.Is(cause, errRevoked) {
		s.revoked.Store(true)
		defer time.AfterFunc(closeTimeout, s.drop).Stop()
		_ = s.ws.Close(websocket.StatusPolicyViolation, cause.Error()) // the client may not answer
	}
}

func (s *socket) close(status websocket.StatusCode, reason string) {
	_ = s.ws.Close(status, reason) // the client may not answer
}

func (s *socket) drop() {
	_ = s.link.SetDeadline(time.Now()) // so that TLS does not wait to send its close alert
	_ = s.ws.CloseNow()                // it may be closed already
}

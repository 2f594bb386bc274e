package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/api"
)

// A thinConn is the client's end of a connection in memory. It carries rate bytes a
// second, and counts those that it has read.
type thinConn struct {
	net.Conn
	rate int
	read atomic.Int64
}

func (c *thinConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b[:min(len(b), 4096)])
	c.read.Add(int64(n))
	time.Sleep(time.Duration(n) * time.Second / time.Duration(c.rate))
	return n, err
}

func (c *thinConn) Write(b []byte) (int, error) {
	time.Sleep(time.Duration(len(b)) * time.Second / time.Duration(c.rate))
	return c.Conn.Write(b)
}

// A oneConn is a listener that accepts a single connection.
type oneConn chan net.Conn

func (l oneConn) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (oneConn) Close() error   { return nil }
func (oneConn) Addr() net.Addr { return nil }

// A thinLink is a socket and its client, for a test whose clock is synctest's.
type thinLink struct {
	socket  *socket
	client  rawSocket
	wire    *thinConn
	got     chan []byte   // what the socket has read
	dropped chan struct{} // closed when its connection has ended
}

func newThinLink(t *testing.T, rate int, mode websocket.CompressionMode) *thinLink {
	near, far := net.Pipe()
	l := &thinLink{wire: &thinConn{Conn: near, rate: rate}, got: make(chan []byte, 1), dropped: make(chan struct{})}
	listener, accepted := make(oneConn, 1), make(chan *socket)
	listener <- far
	close(listener)
	_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s, _ := accept(w, r, defaultSilence)
		accepted <- s
	}))
	dial := func(context.Context, string, string) (net.Conn, error) { return l.wire, nil }
	ws, _, err := websocket.Dial(t.Context(), "ws://bridge.test", &websocket.DialOptions{ //nolint:bodyclose // the library has
		HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}}, CompressionMode: mode,
	})
	check(t, err)
	ws.SetReadLimit(-1)
	l.socket, l.client = <-accepted, rawSocket{ws}
	var running sync.WaitGroup
	running.Go(func() { l.socket.keepAlive(t.Context()) })
	running.Go(func() {
		defer close(l.dropped)
		for message, err := l.socket.Read(); err == nil; message, err = l.socket.Read() {
			l.got <- message
		}
	})
	t.Cleanup(func() {
		l.socket.drop()
		l.client.cut()
		running.Wait()
	})
	return l
}

// send has the socket write a message, which the client must get.
func (l *thinLink) send(t *testing.T, message []byte) {
	t.Helper()
	go func() { _ = l.socket.Write(message) }()
	_, got, err := l.client.Conn.Read(t.Context())
	check(t, err)
	if !bytes.Equal(got, message) {
		t.Fatalf("a message of %d bytes arrived as %.100q", len(message), got)
	}
}

func noise(size int) []byte {
	b := make([]byte, size/4*3)
	_, _ = rand.Read(b)
	return base64.StdEncoding.AppendEncode(nil, b)
}

var compressionModes = map[string]websocket.CompressionMode{
	"plain": websocket.CompressionDisabled, "compressed": websocket.CompressionContextTakeover, "without context": websocket.CompressionNoContextTakeover,
}

func TestMessagesOfEverySizeArriveWhole(t *testing.T) {
	for _, mode := range compressionModes {
		synctest.Test(t, func(t *testing.T) {
			l := newThinLink(t, 1e9, mode)
			for _, size := range []int{1, 5, 125, 126, 127, deflateWindow, 3000, 65535, 65536, largeMessage, largeMessage + 4, 200, 200} {
				l.send(t, noise(size + 4)[:size])
				l.send(t, bytes.Repeat([]byte("ab cd "), size)[:size])
			}
		})
	}
}

func TestAnAnswerStreamedByTheTokenTakesAQuarterOfItsJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newThinLink(t, 1e9, websocket.CompressionContextTakeover)
		before, size := l.wire.read.Load(), 0
		for i := range int64(500) {
			e := history.Entry{Seq: 900 + i, At: 1_798_000_000_000 + 23*i, Kind: history.AgentText, Message: 900, Body: " " + string(noise(4))}
			update := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"session/update","params":%s}`, e.AppendParams(nil, "0b9f6c1e-7d52-4a38-9c41-e5a07f3d82b6"))
			l.send(t, update)
			size += len(update)
		}
		wire := int(l.wire.read.Load() - before)
		if t.Logf("%d bytes on the wire for %d of JSON", wire, size); wire > size/4 {
			t.Fail()
		}
	})
}

func TestTheLimitOnAMessageHoldsAfterInflating(t *testing.T) {
	w, _, err := start(t).upgrade("/acp?token="+token, &websocket.DialOptions{CompressionMode: websocket.CompressionContextTakeover}) //nolint:bodyclose // the library has
	check(t, err)
	contains(t, exchange(t, w, initialize+strings.Repeat(" ", 1<<20)), `"result"`)
	check(t, w.Write(bytes.Repeat([]byte(" "), acp.MaxMessage+1)))
	_, err = w.Read()
	equal(t, websocket.CloseStatus(err), websocket.StatusMessageTooBig)
}

func TestASlowClientGetsALargeMessageWhileItPings(t *testing.T) {
	photo, prose := noise(2<<20), bytes.ToLower(noise(2<<20)) // one goes in fragments, and one compressed in a single frame
	for _, rate := range []int{50_000, 8_000} {
		synctest.Test(t, func(t *testing.T) {
			l := newThinLink(t, rate, websocket.CompressionContextTakeover)
			waited := make(chan time.Duration, 2)
			ping := func() {
				began := time.Now()
				if l.client.Ping(t.Context()) == nil {
					waited <- time.Since(began)
				}
			}
			time.AfterFunc(time.Second, ping)
			l.send(t, photo)
			if wait := <-waited; wait > 15*time.Second {
				t.Errorf("a pong waited %v behind a photo", wait)
			}
			time.AfterFunc(time.Second, ping)
			l.send(t, prose)
			l.send(t, []byte("still there"))
		})
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newThinLink(t, 50_000, websocket.CompressionDisabled)
		go func() { _ = l.socket.Write(noise(4 << 20)) }()
		_, message, err := l.client.Reader(t.Context())
		check(t, err)
		_, err = io.CopyN(io.Discard, message, 2<<20)
		check(t, err)
		stopped := time.Now()
		<-l.dropped
		if took := time.Since(stopped); took < defaultSilence/2 || took > 5*defaultSilence {
			t.Errorf("it was dropped after %v", took)
		}
	})
}

func TestSilenceCountsOnceTheSlowestLinkWouldHaveDeliveredAll(t *testing.T) {
	for name, c := range map[string]struct {
		atOnce, eachPing, confirmed int64
		pings                       int
	}{
		"idle":                    {pings: 4},
		"a stream of tokens":      {eachPing: 20 << 10, pings: 4},
		"a photo inside a tunnel": {atOnce: 1 << 20, pings: 19},
		"a photo that arrived":    {atOnce: 1 << 20, confirmed: 1 << 20, pings: 4},
		"a gigabyte":              {atOnce: 1 << 30, pings: 68},
	} {
		pings := 1
		for p := new(pulse); p.alive(false, c.atOnce+int64(pings)*c.eachPing, c.confirmed); {
			pings++
		}
		if pings != c.pings {
			t.Errorf("%s: dead after %d pings, want %d", name, pings, c.pings)
		}
	}
}

func TestLongTransfersAreReportedToAClientThatAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newThinLink(t, 50_000, websocket.CompressionDisabled)
		photo := noise(500_000)
		l.send(t, photo)

		l.socket.reportTransfers()
		go func() { _ = l.socket.Write(photo) }()
		for _, want := range []string{`"nextBytes":500000`, string(photo[:50])} {
			got, err := l.client.Read()
			check(t, err)
			contains(t, string(got), want)
		}

		go func() { _ = l.client.Write(photo) }()
		for range 5 { // of the ten seconds that it takes
			began := time.Now()
			got, err := l.client.Read()
			check(t, err)
			contains(t, string(got), api.Transfer.Name)
			equal(t, time.Since(began) < 2*reportInterval, true)
		}
	})
}

func TestTheSystemTakesLittleForAClientThatDoesNotRead(t *testing.T) {
	listener, err := Listen(t.Context(), "127.0.0.1:0", "", "")
	check(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	check(t, err)
	defer client.Close()
	conn, err := listener.Accept()
	check(t, err)
	defer conn.Close()
	check(t, conn.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	taken, _ := conn.Write(make([]byte, 8<<20))
	if t.Logf("it took %d bytes", taken); taken > 1<<20 {
		t.Fail()
	}
}

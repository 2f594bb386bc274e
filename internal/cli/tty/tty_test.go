package tty

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An awayServer is a transport that answers initialize, and the rest only once back is closed.
type awayServer struct {
	back    chan struct{}
	answers chan []byte
	ctx     context.Context
	typed   bytes.Buffer
}

func (s *awayServer) Write(message []byte) error {
	var request struct {
		ID     json.RawMessage
		Method string
		Params api.TerminalInputParams
	}
	if err := json.Unmarshal(message, &request); err != nil {
		return err
	}
	s.typed.Write(request.Params.Base64)
	go func() {
		if request.Method != api.Initialize.Name {
			select {
			case <-s.back:
			case <-s.ctx.Done():
				return
			}
		}
		s.answers <- []byte(`{"jsonrpc":"2.0","id":` + string(request.ID) + `,"result":{}}`)
	}()
	return nil
}

func (s *awayServer) Read() ([]byte, error) {
	select {
	case answer := <-s.answers:
		return answer, nil
	case <-s.ctx.Done():
		return nil, acp.ErrClosed
	}
}

func newAwayServer() *awayServer {
	return &awayServer{back: make(chan struct{}), answers: make(chan []byte, 1)}
}

// detaches joins a terminal of the server while typist runs, and returns what the user was told.
func (s *awayServer) detaches(t *testing.T, in *os.File, typist func()) string {
	t.Helper()
	ctx, closeTransport := context.WithCancel(t.Context())
	s.ctx = ctx
	c, err := client.Greet(ctx, s, closeTransport, nil)
	must(t, err)
	defer c.Close()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	must(t, err)
	defer out.Close()
	_, exit, err := New(in, out, out).Join(ctx, c, false, func() (string, error) {
		go typist()
		return "id", nil
	})
	if exit != nil || err != nil {
		t.Fatalf("it ended with %v, %v", exit, err)
	}
	said, err := os.ReadFile(out.Name())
	must(t, err)
	return string(said)
}

func TestTheDetachKeyWorksHoweverMuchWaitsForBridge(t *testing.T) {
	keyboard, in, err := pty.Open()
	must(t, err)
	defer in.Close()
	defer keyboard.Close()
	said := newAwayServer().detaches(t, in, func() { _, _ = io.WriteString(keyboard, strings.Repeat("x", typeAhead+1<<20)+"\x1d") })
	if strings.Count(said, "more is dropped") != 1 || !strings.Contains(said, "did not reach the program") {
		t.Errorf("the user was told %q", said)
	}
}

func TestAPipeThatHadToWaitGoesOnOnceBridgeIsBack(t *testing.T) {
	in, pipe, err := os.Pipe()
	must(t, err)
	defer in.Close()
	defer pipe.Close()
	const mayWait, more = pipeAhead * readSize, 64 * readSize
	server, input := newAwayServer(), strings.Repeat("0123456789abcde\n", (mayWait+more)/16)
	server.detaches(t, in, func() {
		_, _ = io.WriteString(pipe, input[:mayWait])
		close(server.back)
		_, _ = io.WriteString(pipe, input[mayWait:]+"\x1d")
	})
	if typed := server.typed.String(); len(typed) < more || !strings.HasPrefix(input, typed) {
		t.Errorf("%d bytes arrived, or not in order", len(typed))
	}
}

// Its input may end before SIGHUP arrives, or with none.
func TestClosingTheWindowDetachesAndTypesNothing(t *testing.T) {
	keyboard, in, err := pty.Open()
	must(t, err)
	defer in.Close()
	server := newAwayServer()
	close(server.back)
	server.detaches(t, in, func() { _ = keyboard.Close() })
	if server.typed.Len() > 0 {
		t.Errorf("the program was sent %q", &server.typed)
	}
}

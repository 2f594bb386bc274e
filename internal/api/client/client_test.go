package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/internal/api/client"
	"acpbridge/internal/storage/datadir"
)

func serve(t *testing.T, handler http.HandlerFunc) client.Target {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return client.Target{Server: datadir.Server{URL: server.URL}}
}

func closeForRestart(w http.ResponseWriter, r *http.Request) {
	if ws, err := websocket.Accept(w, r, nil); err == nil {
		_ = ws.Close(websocket.StatusServiceRestart, "")
	}
}

func TestWhichFailuresToConnectAreCutOffs(t *testing.T) {
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
	}
	for name, test := range map[string]struct {
		server http.HandlerFunc
		want   bool
	}{
		"a hang-up in the handshake": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true},
		"a hang-up after it":         {closeForRestart, true},
		"a server that is closing":   {answer(http.StatusServiceUnavailable), true},
		"a wrong token":              {answer(http.StatusUnauthorized), false},
		"another program":            {answer(http.StatusNotFound), false},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := serve(t, test.server).Connect(t.Context(), nil); err == nil || client.IsCutOff(err) != test.want {
				t.Errorf("got %v; want a cut-off: %v", err, test.want)
			}
		})
	}
}

func TestACallAfterAHangUpFailsLikeOneBeforeIt(t *testing.T) {
	socket, err := serve(t, closeForRestart).Dial(t.Context())
	must(t, err)
	defer socket.Close()
	peer := acp.NewPeer(socket)
	_ = peer.Serve((*acp.Request).Unknown)
	if err := peer.Call(t.Context(), "late", nil, nil); !errors.Is(err, acp.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestCompressionIsOfferedUnlessTheServerIsLocal(t *testing.T) {
	offers := make(chan string, 1)
	local := serve(t, func(_ http.ResponseWriter, r *http.Request) { offers <- r.Header.Get("Sec-WebSocket-Extensions") })
	t.Setenv("BRIDGE_URL", local.URL)
	tunnel, err := client.Find("")
	if err != nil {
		t.Fatal(err)
	}
	for want, target := range map[string]client.Target{"": local, "permessage-deflate": tunnel} {
		_, _ = target.Dial(t.Context()) // the server only listens to the offer
		if got := <-offers; got != want {
			t.Errorf("offered %q, want %q", got, want)
		}
	}
}

func TestAPingDuringALongUploadKeepsTheConnection(t *testing.T) {
	done := make(chan struct{})
	defer close(done)
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = ws.CloseNow() }()
		_, _, _ = ws.Reader(t.Context()) // the upload has begun, and gets no further
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = ws.Ping(ctx)
		_ = ws.Write(t.Context(), websocket.MessageText, []byte("after the ping"))
		<-done
	})
	socket, err := target.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	go func() { _ = socket.Write(make([]byte, acp.MaxMessage)) }()
	if message, err := socket.Read(); string(message) != "after the ping" {
		t.Errorf("got %q, %v", message, err)
	}
}

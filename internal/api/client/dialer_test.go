package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"acpbridge/internal/api/client"
	"acpbridge/internal/storage/datadir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDir returns a data directory with a token and no server.
func dialerOn(dir datadir.Dir) client.Dialer {
	return client.Dialer{Find: func() (client.Target, error) { return client.Find(dir) }}
}

func newDir(t *testing.T) datadir.Dir {
	for _, name := range []string{"BRIDGE_URL", "BRIDGE_TOKEN", "BRIDGE_RECONNECT"} {
		t.Setenv(name, "")
	}
	dir := datadir.Dir(t.TempDir())
	_, err := dir.EnsureToken()
	must(t, err)
	return dir
}

func leaveNote(t *testing.T, dir datadir.Dir, url string) {
	must(t, os.WriteFile(filepath.Join(string(dir), "server.json"), []byte(`{"url":"`+url+`"}`), 0o600))
}

func TestHowLongANewCommandWaits(t *testing.T) {
	for name, test := range map[string]struct {
		killed, starting bool
		least, most      time.Duration
		says             string
	}{
		"after a stop":   {says: "no Bridge is running"},
		"after a kill":   {killed: true, least: time.Second, most: 1200 * time.Millisecond, says: "no Bridge is running"},
		"during a start": {starting: true, least: 15 * time.Second, most: 16 * time.Second, says: "still starting"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newDir(t)
			if test.killed {
				leaveNote(t, dir, "ws://unused.invalid/acp")
			}
			if test.starting {
				lock, err := dir.Lock(t.Context())
				must(t, err)
				defer func() { must(t, lock.Release()) }()
			}
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				_, err := dialerOn(dir).Dial(t.Context())
				if waited := time.Since(start); err == nil || !strings.Contains(err.Error(), test.says) || waited < test.least || waited > test.most {
					t.Errorf("got %v after %v", err, waited)
				}
			})
		})
	}
}

func TestACommandThatStartsInAGapReachesTheNextServerAndNeverTheLastOnesPort(t *testing.T) {
	var strayed atomic.Bool
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer stranger.Close()
	next := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			_, _, _ = ws.Read(context.Background())
		}
	}))
	defer next.Close()

	dir := newDir(t)
	leaveNote(t, dir, stranger.URL)
	dialed := make(chan error)
	go func() {
		conn, err := dialerOn(dir).Dial(t.Context())
		if err == nil {
			conn.Close()
		}
		dialed <- err
	}()
	lock, err := dir.Lock(t.Context())
	must(t, err)
	must(t, dir.Announce(datadir.Server{URL: next.URL}))
	if must(t, errors.Join(<-dialed, lock.Release())); strayed.Load() {
		t.Error("the token went to the dead server's port")
	}
}

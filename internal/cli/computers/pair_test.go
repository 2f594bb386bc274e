package computers

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"acpbridge/internal/api"
)

// standIn serves as a computer with a key, which an older one does not show at /healthz.
// It issues the token "new", and notes whether it is shown another.
func standIn(t *testing.T, key string, older bool) (_ Invitation, sawOther *atomic.Bool) {
	t.Helper()
	sawOther = new(atomic.Bool)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !older {
			w.Header().Set(api.KeyHeader, key)
		}
	})
	mux.HandleFunc("POST /pair", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"deviceId": "2", "token": "new"}`) })
	mux.HandleFunc("GET /acp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" {
			sawOther.Store(true)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		ws, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = ws.CloseNow() }()
		var request struct{ ID json.RawMessage }
		for wsjson.Read(t.Context(), ws, &request) == nil {
			_ = wsjson.Write(t.Context(), ws, map[string]any{"jsonrpc": "2.0", "id": request.ID, "result": map[string]string{"key": key}})
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	invitation, err := ParseInvitation(server.URL, "CODE")
	if err != nil {
		t.Fatal(err)
	}
	return invitation, sawOther
}

func TestATokenIsKeptFromAnotherServerAtItsAddress(t *testing.T) {
	for _, test := range []struct {
		key                       string
		older, pairedOlder, taken bool
	}{
		{key: "issuer"},
		{key: "issuer", older: true, pairedOlder: true},
		{key: "issuer", pairedOlder: true},
		{key: "another", taken: true},
		{key: "another", older: true, taken: true},
		{key: "another", pairedOlder: true, taken: true},
	} {
		invitation, sawToken := standIn(t, test.key, test.older)
		c := Computer{Name: "desk", URL: invitation.Page.String(), Token: "old", Key: "issuer", KeyHidden: test.pairedOlder}
		if err := c.Revoke(t.Context()); errors.Is(err, ErrAddressTaken) != test.taken || sawToken.Load() == test.taken {
			t.Errorf("%+v: got %v; the token was sent: %v", test, err, sawToken.Load())
		}
	}
}

func TestPairingWithAnOlderBridgeReplacesOnlyTheSameComputer(t *testing.T) {
	for key, want := range map[string]string{"issuer": "new", "another": "old"} {
		invitation, sawOld := standIn(t, key, true)
		d := Dir(t.TempDir())
		if err := d.save(Computer{Name: "desk", URL: invitation.Page.String(), DeviceID: "1", Token: "old", Key: "issuer"}); err != nil {
			t.Fatal(err)
		}
		if _, _, err := d.Add(t.Context(), invitation, "desk", "laptop"); (err == nil) != (want == "new") {
			t.Errorf("%s: pairing gave %v", key, err)
		}
		if c, err := d.Get("desk"); err != nil || c.Token != want || sawOld.Load() {
			t.Errorf("%s: saved %+v, %v; the old token was sent: %v", key, c, err, sawOld.Load())
		}
	}
}

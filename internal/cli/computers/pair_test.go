package computers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// standIn serves as a computer with a key. It issues the token "new", and notes whether it is shown another.
func standIn(t *testing.T, key string) (_ Invitation, sawOther *atomic.Bool) {
	t.Helper()
	sawOther = new(atomic.Bool)
	mux := http.NewServeMux()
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

func TestPairingAgainShowsTheOldTokenOnlyToItsIssuer(t *testing.T) {
	for key, want := range map[string]bool{"issuer": true, "another": false} {
		invitation, sawOld := standIn(t, key)
		d := Dir(t.TempDir())
		if err := d.save(Computer{Name: "desk", URL: invitation.Page.String(), DeviceID: "1", Token: "old", Key: "issuer"}); err != nil {
			t.Fatal(err)
		}
		if _, err := d.Add(t.Context(), invitation, "", "laptop"); err != nil {
			t.Fatal(err)
		}
		if c, err := d.Get("desk"); err != nil || c.Token != "new" || sawOld.Load() != want {
			t.Errorf("%s: saved %+v, %v; the old token was sent: %v", key, c, err, sawOld.Load())
		}
	}
}

package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"acpbridge/acp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A tape is a transport that plays its input and then ends.
type tape struct{ in, out []string }

func (t *tape) Read() ([]byte, error) {
	if len(t.in) == 0 {
		return nil, io.EOF
	}
	next := t.in[0]
	t.in = t.in[1:]
	return []byte(next), nil
}

func (t *tape) Write(message []byte) error {
	t.out = append(t.out, string(message))
	return nil
}

type embedded struct {
	Name string `json:"name"`
}

func handle(r *acp.Request) {
	switch r.Method {
	case "ok":
		var params struct {
			embedded
			Counts []int `json:"counts"`
		}
		r.Reply(nil, r.Decode(&params))
	case "echo":
		r.Reply(r.Params, nil)
	case "fail":
		r.Reply(nil, errors.New("it broke"))
	case "unencodable":
		r.Reply(json.RawMessage("{"), nil)
	default:
		r.Unknown()
	}
}

func TestPeerAnswersEachMessageAndGoesOn(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"id 0", `{"id":0,"method":"ok"}`, `"id":0,"result":{}`},
		{"string id", `{"id":"a","method":"ok"}` + "\n", `"id":"a","result":{}`},
		{"id past float precision", `{"id":9007199254740993,"method":"ok"}`, `"id":9007199254740993,`},
		{"malformed", `{"id":1,`, `"id":null,"error":{"code":-32700`},
		{"two in one", `{"id":1,"method":"ok"}{"id":2,"method":"ok"}`, `"id":null,"error":{"code":-32700`},
		{"batch", `[{"id":1,"method":"ok"}]`, `"id":null,"error":{"code":-32600,"message":"a message must be one JSON object`},
		{"null", `null`, `"id":null,"error":{"code":-32600`},
		{"object as id", `{"id":{},"method":"ok"}`, `"id":null,"error":{"code":-32600,"message":"id must be`},
		{"number as method", `{"id":1,"method":5}`, `"id":1,"error":{"code":-32600`},
		{"unknown method", `{"id":1,"method":"x"}`, `"code":-32601`},
		{"params of the wrong type", `{"id":1,"method":"ok","params":[]}`, `-32602,"message":"params must be an object; got array"`},
		{"field of the wrong type", `{"id":1,"method":"ok","params":{"counts":"x"}}`, `"counts must be an array; got string"`},
		{"embedded field of the wrong type", `{"id":1,"method":"ok","params":{"name":1}}`, `"name must be a string; got number"`},
		{"plain error", `{"id":1,"method":"fail"}`, `"code":-32603,"message":"it broke"`},
		{"result that cannot be encoded", `{"id":1,"method":"unencodable"}`, `"id":1,"error":{"code":-32603`},
		{"bad UTF-8", "{\"id\":1,\"method\":\"echo\",\"params\":\"\xff\"}", "\"result\":\"\ufffd\""},
		{"notification", `{"method":"x"}`, ""},
		{"blank", " \r\n", ""},
		{"stray result", `{"id":7,"result":null}`, ""},
		{"error without an id", `{"id":null,"error":{"code":-32700,"message":"x"}}`, ""},
		{"odd error", `{"id":{},"error":"x"}`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			wire := &tape{in: []string{c.in, `{"id":"last","method":"ok"}`}}
			if err := acp.NewPeer(wire).Serve(handle); !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			answers, ok := strings.CutSuffix(strings.Join(wire.out, ""), `{"jsonrpc":"2.0","id":"last","result":{}}`)
			if !ok || !strings.Contains(answers, c.want) || len(wire.out) != 1+min(len(c.want), 1) {
				t.Errorf("sent %q, want %q and then the last answer", wire.out, c.want)
			}
		})
	}
}

func TestCallsGetTheirOwnAnswersOrFailAtClose(t *testing.T) {
	peer := acp.NewPeer(&tape{in: []string{`{"id":2,"error":{"code":-32002,"message":"no"}}`, `{"id":1,"result":5}`, `{"id":1,"result":6}`}})
	answered, refused, ignored := peer.Start("a", nil), peer.Start("b", nil), peer.Start("c", nil)
	_ = peer.Serve(handle)
	var n int
	if err := answered.Wait(t.Context(), &n); err != nil || n != 5 {
		t.Errorf("the answered call gave %d, %v", n, err)
	}
	if err, _ := errors.AsType[*acp.Error](refused.Wait(t.Context(), nil)); err == nil || err.Code != acp.CodeNotFound {
		t.Errorf("the refused call gave %v", err)
	}
	for _, call := range []*acp.Call{ignored, peer.Start("late", nil)} {
		if err := call.Wait(t.Context(), nil); !errors.Is(err, acp.ErrClosed) {
			t.Errorf("call %d gave %v", call.ID, err)
		}
	}
}

func TestAnEndedContextStopsTheWaitButLosesNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 50 { // select chooses at random
		peer := acp.NewPeer(&tape{in: []string{`{"id":2,"result":{}}`}})
		if err := peer.Call(ctx, "unanswered", nil, nil); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		call := peer.Start("answered", nil)
		_ = peer.Serve(handle)
		if err := call.Wait(ctx, nil); err != nil {
			t.Fatal(err)
		}
	}
}

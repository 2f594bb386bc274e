package acp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"acpbridge/acp"
)

// Whatever arrives gets one well-formed answer at most, and the next request gets its own.
func FuzzPeer(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"method":"ok","params":{"counts":[1],"name":"a"}}`, `{"id":"a","method":"echo","params":"` + "\xff" + `"}`, `{"id":null,"method":"fail"}`,
		`{"id":1,"result":5}`, `{"id":1,"error":{"code":1,"message":"x","data":[]}}`, `[{"id":1}]`, `{"id":{},"method":5}`, `{"method":"x"}`, `{`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		wire := &tape{in: []string{message, message, `{"id":"last","method":"ok"}`}}
		peer := acp.NewPeer(wire)
		call := peer.Start("waiting", nil)
		if err := peer.Serve(handle); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		_ = call.Wait(t.Context(), new(int)) // it may end in any way, but has to end
		answers := wire.out[1:]
		if n := len(answers); n != 1 && n != 3 || !strings.Contains(answers[n-1], `"id":"last","result"`) {
			t.Fatalf("sent %q", answers)
		}
		for _, answer := range answers {
			var m map[string]json.RawMessage
			if err := json.Unmarshal([]byte(answer), &m); err != nil || !utf8.ValidString(answer) || strings.Contains(answer, "\n") ||
				m["id"] == nil || (m["result"] == nil) == (m["error"] == nil) {
				t.Fatalf("sent %q (%v)", answer, err)
			}
		}
	})
}

// What is stored can be read back, and is then stored the same.
func FuzzUpdate(f *testing.F) {
	for _, seed := range []string{
		`{"sessionUpdate":"agent_message_chunk","messageId":"m","content":{"type":"text","text":"é\n"}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"a","title":"T","rawInput":{"a":[1]},"content":[{"type":"diff","path":"p","newText":""}]}`,
		`{"sessionUpdate":"session_info_update","_meta":{"bridge":{"turn":{"id":"t","state":"queued","prompt":[{"type":"image","data":"AA=="}]}}}}`,
		`{"sessionUpdate":"plan","entries":[{"content":"c"}]}`, `{"sessionUpdate":"usage_update","used":1,"size":2}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		u, err := acp.UnmarshalUpdate(data)
		if err != nil {
			return
		}
		first, err := acp.MarshalUpdate(u)
		if err != nil {
			t.Fatal(err)
		}
		if u, err = acp.UnmarshalUpdate(first); err != nil {
			t.Fatalf("%s: %v", first, err)
		}
		if second, err := acp.MarshalUpdate(u); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%s became %s (%v)", first, second, err)
		}
	})
}

package catchup_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acpbridge/internal/api/client/catchup"
)

// A wire plays both the client and the server. It is for orders of events that
// real ones seldom produce; the tests in e2e use those.
type wire struct {
	*catchup.Tracker
	t   *testing.T
	ids map[string]json.RawMessage // of the latest request that the server got, by method
}

// attached returns a wire whose client has the session "s" at seq 10.
func attached(t *testing.T) *wire {
	w := &wire{catchup.New(), t, map[string]json.RawMessage{}}
	w.request(1, "session/resume", "").serverGets("session/resume")
	return w.answer("session/resume", `{"_meta":{"bridge":{"seq":10}}}`).clientGets(`"id":1`)
}

// request sends a request about the session, or a notification if id is 0.
func (w *wire) request(id int, method, more string) *wire {
	member := ""
	if id != 0 {
		member = fmt.Sprintf(`"id":%d,`, id)
	}
	w.FromClient(fmt.Appendf(nil, `{%s"method":%q,"params":{"sessionId":"s"%s}}`, member, method, more))
	return w
}

func (w *wire) server(format string, args ...any) *wire {
	w.FromServer(fmt.Appendf(nil, format, args...))
	return w
}

func (w *wire) answer(method, result string) *wire {
	return w.server(`{"id":%s,"result":%s}`, w.ids[method], result)
}

func (w *wire) update(seq int, update string) *wire {
	return w.server(`{"method":"session/update","params":{"sessionId":"s","update":%s,"_meta":{"bridge":{"seq":%d}}}}`, update, seq)
}

func (w *wire) user(seq int, text string) *wire {
	return w.update(seq, fmt.Sprintf(`{"sessionUpdate":"user_message_chunk","messageId":"m%d","content":{"type":"text","text":%q}}`, seq, text))
}

func (w *wire) running(seq int, promptID string) *wire {
	return w.update(seq, `{"_meta":{"bridge":{"turn":{"state":"running","promptId":"`+promptID+`"}}}}`)
}

// reconnect expects a load from the given seq, and nothing else until that is answered.
func (w *wire) reconnect(afterSeq int) *wire {
	w.t.Helper()
	w.Reconnect()
	return w.serverGets(fmt.Sprintf(`session/load "afterSeq":%d}`, afterSeq))
}

// serverGets expects exactly these messages, each given as some of its parts.
func (w *wire) serverGets(want ...string) *wire {
	w.t.Helper()
	for _, data := range w.expect("server", w.ToServer, want) {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		if err := json.Unmarshal([]byte(data), &m); err != nil {
			w.t.Fatal(err)
		}
		w.ids[m.Method] = m.ID
	}
	return w
}

func (w *wire) clientGets(want ...string) *wire {
	w.t.Helper()
	w.expect("client", w.ToClient, want)
	return w
}

func (w *wire) expect(who string, next func() []byte, want []string) (got []string) {
	w.t.Helper()
	for message := next(); message != nil; message = next() {
		got = append(got, string(message))
	}
	ok := len(got) == len(want)
	for i := 0; ok && i < len(want); i++ {
		for part := range strings.FieldsSeq(want[i]) {
			ok = ok && strings.Contains(got[i], part)
		}
	}
	if !ok {
		w.t.Fatalf("the %s got:\n%s\nwant %q", who, strings.Join(got, "\n"), want)
	}
	return got
}

const withID = `,"_meta":{"bridge":{"promptId":"p"}}`

func TestAPromptGetsAnIDAndKeepsAllElse(t *testing.T) {
	w := attached(t).request(2, "session/prompt", `,"prompt":[{"text":"<b>"}],"_meta":{"theirs":12345678901234567890}`)
	w.serverGets(`"promptId":" "<b>" "theirs":12345678901234567890`)
	w.request(3, "session/prompt", `,"_meta":7`).serverGets(`"_meta":7`)
}

func TestAPromptWaitsUntilItsSessionsSeqIsKnown(t *testing.T) {
	w := &wire{catchup.New(), t, map[string]json.RawMessage{}}
	w.request(1, "session/prompt", "").serverGets("session/resume")
	w.answer("session/resume", `{"_meta":{"bridge":{"seq":7}}}`).serverGets("session/prompt").clientGets()
	w.reconnect(7)
}

func TestOwnWordsStayOutWhenTheCutFallsJustBeforeThem(t *testing.T) {
	w := attached(t).request(2, "session/prompt", withID).serverGets("session/prompt")
	w.running(11, "p").clientGets("running").reconnect(11)
	w.user(12, "mine").running(13, "q").user(14, "theirs").clientGets("running", "theirs")
}

func TestACancelThatWasAnsweredIsRepeatedForItsTurnAlone(t *testing.T) {
	w := attached(t).request(2, "session/prompt", "").request(0, "session/cancel", "").request(3, "session/prompt", "")
	w.serverGets(`"id":2`, "session/cancel").answer("session/cancel", "{}").serverGets(`"id":3`).clientGets()
	w.reconnect(10).answer("session/load", "{}").serverGets(`"id":2`, `$/cancel_request "requestId":2`)
	w.answer("$/cancel_request", "{}").serverGets(`"id":3`).clientGets()
}

func TestALoadThatIsCutGoesOnWhereItsReplayStopped(t *testing.T) {
	w := attached(t).request(2, "session/load", "").serverGets("session/load")
	w.user(11, "live").clientGets("live").reconnect(11) // the replay has not begun
	w.answer("session/load", "{}").serverGets(`session/load "id":2`)
	w.user(1, "old").clientGets("old").reconnect(1)
	w.user(2, "next").answer("session/load", "{}").serverGets(`session/resume "id":2`)
	w.answer("session/resume", `{"_meta":{"bridge":{"seq":11}}}`).clientGets("next", `"id":2`)
}

func TestASteerIsNeverRepeatedAndShowsOnlyIfItsOutcomeIsUnknown(t *testing.T) {
	steer := func(text string) string { return `,"prompt":[{"type":"text","text":"` + text + `"}]` }
	w := attached(t).request(2, "_bridge/session/steer", steer("left")).serverGets(`"echo":true`)
	w.answer("_bridge/session/steer", "{}").request(3, "_bridge/session/steer", steer("right")).serverGets("right")
	w.reconnect(10).clientGets(`"id":2 result`, `"id":3 "lost":true`)
	w.user(11, "left").user(12, "right").user(13, "left").clientGets("right", `left "seq":13`)
	w.answer("session/load", "{}").serverGets()
}

func TestAPromptThatCameBackHeldIsAnswered(t *testing.T) {
	w := attached(t).request(2, "session/prompt", withID).serverGets("session/prompt").reconnect(10)
	w.answer("session/load", `{"_meta":{"bridge":{"queue":[{"state":"held","promptId":"p"}]}}}`)
	w.clientGets(`"id":2 error held`).serverGets()
}

func TestAClosedSessionIsNotLoadedAgain(t *testing.T) {
	w := attached(t).request(0, "session/close", "").serverGets("session/close").answer("session/close", "{}")
	w.Reconnect()
	w.serverGets().clientGets()
}

func TestAnAnswerGoesToItsApprovalWhateverIDThatHasNow(t *testing.T) {
	const ask = `{"id":%d,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"_meta":{"bridge":{"approval":{"id":%q}}}}}}`
	w := attached(t).server(ask, 1, "a").server(`{"id":2,"method":"_bridge/presence"}`).clientGets(`"id":1`, `"id":2`)
	w.FromClient([]byte(`{"id":1,"result":"yes"}`))
	w.serverGets(`"id":1 yes`).reconnect(10).clientGets(`"requestId":2`)
	w.FromClient([]byte(`{"id":2,"result":"looking"}`))
	w.answer("session/load", "{}").server(ask, 1, "b").server(ask, 2, "a")
	w.clientGets(`"id":3 "b"`).serverGets(`"id":2 yes`)
	w.server(`{"method":"$/cancel_request","params":{"requestId":1}}`).clientGets(`"requestId":3`)
}

func TestAFormStaysOpenAcrossAReconnect(t *testing.T) {
	const ask = `{"id":%d,"method":"elicitation/create","params":{"sessionId":"s","_meta":{"bridge":{"approval":{"id":"a"}}}}}`
	w := attached(t).server(ask, 1).clientGets(`"id":1`).reconnect(10)
	w.FromClient([]byte(`{"id":1,"result":"filled"}`))
	w.answer("session/load", "{}").server(ask, 7).clientGets().serverGets(`"id":7 filled`)
}

func TestAWaitGoesOnForTheTimeThatIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := attached(t).request(2, "_bridge/status/wait", "").serverGets("wait")
		for _, left := range []string{"18", "6", "0"} {
			time.Sleep(12 * time.Second)
			w.reconnect(10).answer("session/load", "{}").serverGets(`"timeout_secs":` + left + "}")
		}
	})
}

func TestATerminalsReplaySkipsWhatWasShown(t *testing.T) {
	const output = `{"method":"_bridge/terminal/output","params":{"terminalId":"t",%s}}`
	w := &wire{catchup.New(), t, map[string]json.RawMessage{}}
	w.request(1, "_bridge/terminal/attach", `,"terminalId":"t","fromStart":true`).serverGets("attach").answer("_bridge/terminal/attach", "{}")
	w.server(output, `"data":"één "`).clientGets("result", "één").Reconnect()
	w.serverGets(`"fromStart":true`).server(output, `"data":"é"`).server(output, `"data":"én two"`).clientGets(`"data":"two"`).Reconnect()
	w.serverGets(`"fromStart":true`).server(output, `"data":"all","fresh":true`).clientGets("all fresh").Reconnect()
	w.serverGets(`{"terminalId":"t"}`)
}

func TestATerminalThatWasClosedDuringAGapIsReportedAsTheServerWould(t *testing.T) {
	w := &wire{catchup.New(), t, map[string]json.RawMessage{}}
	w.request(1, "_bridge/status/watch", "").serverGets("watch").answer("_bridge/status/watch", "{}")
	w.server(`{"method":"_bridge/status/changed","params":{"pane_id":"t","kind":"terminal","state":"running"}}`).clientGets("result", "running").Reconnect()
	w.serverGets("watch", "_bridge/status").answer("_bridge/status", `{"agents":[]}`).clientGets(`"pane_id":"t" "kind":"terminal" "state":"gone"`)
}

func TestEveryRequestIsAnsweredWhenBridgeStaysAway(t *testing.T) {
	w := attached(t).request(2, "session/prompt", "").serverGets("session/prompt")
	w.request(0, "session/cancel", "").request(3, "session/list", "").Fail(errors.New("gone"))
	if w.clientGets(`"id":2 gone`, `"id":3 gone`); !w.Idle() {
		t.Error("something is left")
	}
}

package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testclient"
)

// These tests cover what the ACP clients on phones and in browsers need.

func offering(token string) map[string]func(path string) (string, *websocket.DialOptions) {
	return map[string]func(string) (string, *websocket.DialOptions){
		"header": func(path string) (string, *websocket.DialOptions) {
			return path, &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
		},
		"subprotocol": func(path string) (string, *websocket.DialOptions) {
			return path, &websocket.DialOptions{Subprotocols: []string{"acp.v1", "bearer." + token}, HTTPHeader: http.Header{"Origin": {"https://elsewhere.example"}}}
		},
		"URL": func(path string) (string, *websocket.DialOptions) {
			return path + "?token=" + token, &websocket.DialOptions{}
		},
	}
}

func TestTheTokenIsTakenInEachFormOnBothPathsFromAnyOrigin(t *testing.T) {
	b := start(t)
	for form, offer := range offering(token) {
		for _, path := range []string{"/", "/acp"} {
			w, response, err := b.upgrade(offer(path)) //nolint:bodyclose // the library has
			check(t, err)
			equal(t, w.Subprotocol() == "acp.v1", form == "subprotocol")
			equal(t, len(response.Header.Get("Acp-Connection-Id")), 36)
			b.over(w).Initialize("test")
		}
	}
}

// Methods are reached only through a socket, so the routes that open one guard them all.
func TestEveryRouteButTheOpenOnesRefusesAMissingWrongOrRevokedToken(t *testing.T) {
	b := startWith(t, Config{MCPToken: "for-mcp"})
	id, revoked, err := b.server.config.Devices.Issue("Lost", "")
	check(t, err)
	_, err = b.server.config.Devices.Revoke(t.Context(), id, false, api.MainToken)
	check(t, err)
	for _, r := range b.server.routes() {
		verb, path, _ := strings.Cut(r.pattern, " ")
		equal(t, r.open, path == "/" || path == "/healthz" || path == "/healthz/{key}" || path == "/pair")
		wrongs := map[string]string{"": "a token is required", token[1:]: "the token is wrong", token + "0": "the token is wrong", revoked: "the token is wrong"}
		if path != "/mcp" {
			wrongs["for-mcp"] = "the token is wrong"
		}
		if r.open && path != "/" { // which needs a token to upgrade
			continue
		}
		for wrong, cause := range wrongs {
			for _, request := range [][2]string{{"Authorization", "Bearer " + wrong}, {"Sec-WebSocket-Protocol", "acp.v1, bearer." + wrong}, {"Query", wrong}} {
				ask, _ := http.NewRequest(verb, b.url+path, nil)
				if ask.Header.Set(request[0], request[1]); request[0] == "Query" {
					ask.URL.RawQuery = "token=" + wrong
				}
				ask.Header.Set("Upgrade", "websocket")
				ask.Close = true
				response, err := http.DefaultClient.Do(ask)
				check(t, err)
				body, _ := io.ReadAll(response.Body)
				check(t, response.Body.Close())
				equal(t, response.StatusCode, http.StatusUnauthorized)
				contains(t, string(body), cause)
			}
		}
	}
	health := httptest.NewRecorder()
	b.server.ServeHTTP(health, httptest.NewRequest(http.MethodGet, "/healthz", nil))
	equal(t, health.Body.String(), "ok\n")
}

func TestLooseFramesAreTaken(t *testing.T) {
	w := start(t).rawSocket()
	checked := testclient.Checked(t, w)
	contains(t, exchange(t, checked, `{"id":0,"method":"initialize","params":{"protocolVersion":2,"capabilities":{}}}`+"\n"), `"id":0,`, `"protocolVersion":1`)
	check(t, w.Write([]byte(`{"jsonrpc":"2.0","method":"$/ping"}`)))
	check(t, w.Conn.Write(t.Context(), websocket.MessageBinary, []byte(initialize)))
	contains(t, exchange(t, checked, `{"id":"x","method":"session\/new","params":{"cwd":"\/"},"stray":1}`), `"id":"x","result"`)
	after, err := checked.Read() // a new session's updates follow its result
	check(t, err)
	contains(t, string(after), "available_commands_update", `"name":"mode"`, `"name":"access"`, `"name":"queue"`)
}

func TestPingsAreAnsweredDuringATurn(t *testing.T) {
	b := start(t)
	w := b.rawSocket()
	b.begin(b.over(w).Initialize("test").New(""))
	check(t, w.Ping(t.Context()))
}

func TestAPromptOrModeChangeAttachesAStoredSession(t *testing.T) {
	b := start(t)
	id := b.dial().New("").ID
	b = b.restart()
	chooser := b.dial().Session(id)
	chooser.Must("session/set_mode", chooser.Params(object{"modeId": "b"}), nil)
	equal(t, b.dial().Session(id).Prompt("hi").Text(acp.Agent), "b: hi")
	chooser.Await(says("b: hi"))
}

func TestCancelWithAnIDIsAnswered(t *testing.T) {
	b := start(t)
	s := b.dial().New("")
	turn, _ := b.begin(s)
	var result object
	s.Must("session/cancel", s.Params(nil), &result)
	equal(t, result, object{})
	turn.Ends(acp.Cancelled)
}

func TestABlankCwdMeansUnspecifiedAndEveryOpeningHasModes(t *testing.T) {
	b := start(t)
	c := b.dial()
	for i, blank := range []string{"", "/"} {
		var opened testclient.Opened
		id := ""
		for _, method := range []string{"session/new", "session/load", "session/resume"} {
			opened.Modes, opened.Meta.Bridge.Dir = acp.Modes{}, ""
			c.Must(method, object{"sessionId": id, "cwd": blank, "mcpServers": []any{}}, &opened)
			id = opened.SessionID
			equal(t, opened.Meta.Bridge.Dir, b.dir)
			equal(t, opened.Modes, acp.Modes{Current: "a", Available: []acp.Mode{b.a.Mode, b.b.Mode}})
		}
		equal(t, len(list(c, object{"cwd": blank}).Sessions), i+1)
	}
}

func TestAPromptReachesEveryoneButItsSenderAndIsReplayed(t *testing.T) {
	b := start(t)
	s := b.dial().New("")
	other := b.load(s.ID)
	const text = `-n "$(x)" <b>`
	turn, agent := b.begin(s)
	queued := s.Send(text, acp.ContentBlock{Type: acp.BlockImage, Data: "AA==", MimeType: "image/png"})
	equal(t, other.Await(turnsAre("running queued")).Text(acp.User), "manual")
	agent.End(nil)
	turn.Ends(acp.EndTurn)
	equal(t, queued.Ends(acp.EndTurn).Text(acp.Agent), "a: "+text)
	for _, c := range testclient.All[acp.Chunk](s.Timeline()) {
		equal(t, c.Speaker, acp.Agent)
	}
	equal(t, other.Await(turnsAre("end_turn end_turn")).Text(acp.User), "manual"+text)
	equal(t, b.load(s.ID).Timeline().Canonical(), other.Timeline().Canonical())
}

func TestAToolCallFollowsAMessageAndHasItsOutputInContent(t *testing.T) {
	b := start(t)
	turn, agent := b.begin(b.dial().New(""))
	agent.Update(acp.ToolCall{ID: "c", Status: acp.Completed, Content: acp.TextOutput("out")})
	agent.End(nil)
	tl := turn.Ends(acp.EndTurn)
	contains(t, string(tl[len(tl)-3].Raw), string(acp.Thought))
	equal(t, testclient.Output(tl[len(tl)-2].Update.(acp.ToolCall)), "out")
}

func TestOnlyACPUIGetsTheOldModeField(t *testing.T) {
	b := start(t)
	for name, want := range map[string]bool{"acp-ui": true, "zed": false} {
		tl := b.over(b.rawSocket()).Initialize(name).New("", "mode", "b").Await(func(tl timeline) bool { return len(tl) == 3 })
		equal(t, tl[1].Update, acp.Update(acp.ModeChange{ModeID: "b"}))
		equal(t, strings.Contains(string(tl[1].Raw), `"modeId":"b"`), want)
		equal(t, tl[2].Update.(acp.OptionsChange).Options[0].Current, "b")
	}
}

func TestAReplayMergesChunksAndResumeReplaysNothing(t *testing.T) {
	b := start(t)
	s := b.dial().New("")
	_, agent := b.begin(s)
	for i := range 3 {
		agent.Say(fmt.Sprint(i))
		s.Await(says(fmt.Sprint(i)))
	}
	tl := b.load(s.ID).Timeline()
	last := tl[len(tl)-1]
	equal(t, last.Update.(acp.Chunk).Content.Text, "012")
	equal(t, []int64{last.FirstSeq, last.Seq}, []int64{s.Timeline().Seq() - 2, s.Timeline().Seq()})

	resumed := b.dial().Session(s.ID)
	resumed.Must("session/resume", s.Params(nil), nil)
	agent.Say("3")
	equal(t, len(resumed.Await(says("3"))), 1)
}

func TestATurnOutlivesAClientThatClosesOrLeaves(t *testing.T) {
	b := start(t)
	s := b.dial().New("")
	var greeting struct {
		AgentCapabilities struct{ SessionCapabilities object }
	}
	s.Must("initialize", object{"protocolVersion": 1}, &greeting)
	equal(t, greeting.AgentCapabilities.SessionCapabilities, object{"list": object{}, "resume": object{}, "delete": object{}, "fork": object{}})
	_, agent := b.begin(s)
	s.Must("session/close", s.Params(nil), nil)

	other := b.load(s.ID)
	agent.Say("unheard")
	other.Await(says("unheard"))
	s.Must("session/close", object{"sessionId": "unknown"}, nil)
	equal(t, s.Timeline().Text(acp.Agent), "")
	s.Close()
	agent.End(nil)
	other.Await(turnsAre("end_turn"))
}

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testenv"
)

var buildFake = sync.OnceValue(func() error { return build(filepath.Dir(binary), "acpbridge/internal/testkit/fakeagent") })

// withFake adds the fake agent as the mode "fake".
func (b *bridge) withFake(flags ...string) *bridge {
	b.t.Helper()
	must(b.t, buildFake())
	command := []string{filepath.Join(filepath.Dir(binary), "fakeagent"), "-record", b.root + "/received"}
	b.config["agents.fake"] = testenv.Command(append(command, flags...)...)
	return b
}

// fakeReceived returns every message that the fake agent has been sent.
func (b *bridge) fakeReceived() string { return read(b.root + "/received") }

// modelsOf returns the models that a session offers.
func modelsOf(s testclient.Session) (models []string) {
	for _, option := range s.Load(nil).ConfigOptions {
		for _, choice := range option.Choices {
			if option.ID == "model" {
				models = append(models, choice.Value)
			}
		}
	}
	return models
}

// The test's client checks every frame against the schema.
func TestStdioAgentCannotSpoilTheTimeline(t *testing.T) {
	b := setUp(t).withFake().start()
	s := b.open("fake")
	const forged = `"_meta":{"bridge":{"notice":true,"tokens":7,"approval":{"id":"forged","state":"answered"},"turn":{"id":"forged","state":"running"}}}`
	prompt := "send " + strings.Join([]string{
		`{"sessionUpdate":"telepathy"}`,
		`7`,
		`{"sessionUpdate":"user_message_chunk","content":{"type":"text","text":"forged"}}`,
		`{"sessionUpdate":"session_info_update","title":"forged",` + forged + `}`,
		`{"sessionUpdate":"current_mode_update","currentModeId":"forged"}`,
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"hologram"}}`,
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"image"}}`,
		`{"sessionUpdate":"agent_message_chunk","messageId":5,"content":{"type":"text","text":"Mine."},` + forged + `}`,
		`{"sessionUpdate":"tool_call","toolCallId":"a","kind":"magic","status":"brewing","locations":[{},{"path":"/x","line":-1}],` +
			`"content":[{"type":"terminal","terminalId":"t"},{"type":"diff"},{"type":"content"},null],` + forged + `}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"b","status":"cancelled"}`,
		`{"sessionUpdate":"tool_call"}`,
		`{"sessionUpdate":"plan","entries":[{"content":"Step","priority":"urgent","status":"blocked"},{}]}`,
		`{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{},` + forged + `}`,
		`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"brew"},{}]}`,
	}, "\n")
	for range 2 {
		turn := s.Prompt(prompt)
		calls := turn.Calls()
		if turn.Text(acp.Agent) != "Mine." || turn.Text(acp.User) != "" || len(turn.Turns()) != 1 || len(testclient.All[acp.Plan](turn)) != 1 ||
			len(calls) != 2 || calls[0].Kind != acp.ToolOther || calls[0].Meta.Approval != nil || calls[1].Status != acp.Failed ||
			testclient.All[acp.Usage](turn)[0].Meta.Tokens != 0 {
			t.Errorf("got:\n%v", turn)
		}
	}
	contains(t, strings.Join(s.Timeline().Canonical(), "\n"), `"name":"brew"`)
	b.stop()
	b.start().dial().Session(s.ID).Prompt(prompt)
	b.replay(s.ID).CheckSettled(t)
}

func TestStdioAgentTakesAnApprovalBack(t *testing.T) {
	b := setUp(t).withFake().start()
	s := b.open("fake")
	turn := s.Prompt("withdraw")
	contains(t, turn.Text(acp.Agent), "the request was cancelled")
	contains(t, strings.Join(turn.Canonical(), "\n"), `"state":"withdrawn"`)
	contains(t, b.fakeReceived(), `"code":-32800`)
	b.replay(s.ID).CheckSettled(t)
}

func TestStdioNoticesAreShownAndUnknownKindsLoggedOnce(t *testing.T) {
	b := setUp(t).withFake().start()
	s := b.open("fake")
	for range 2 {
		s.Prompt("request mind/read")
		s.Prompt("request terminal/create")
		turn := s.Prompt(`send {"sessionUpdate":"telepathy"}
			{"sessionUpdate":"session_info_update","title":"Theirs"}
			{"sessionUpdate":"notice","severity":"warning","title":"Quota is low.","description":"5% left"}
			{"sessionUpdate":"current_mode_update","currentModeId":"yolo"}`)
		contains(t, turn.Notices(), `The agent reports "Quota is low. 5% left".`, `its own mode "yolo"`)
	}
	b.stop()
	for kind, want := range map[string]int{"telepathy": 1, "mind/read": 1, "terminal/create": 0, "session_info_update": 0} {
		if got := strings.Count(b.output.String(), "kind="+kind); got != want {
			t.Errorf("%s was logged %d times, want %d", kind, got, want)
		}
	}
}

func TestStdioErrorsArePlain(t *testing.T) {
	b := setUp(t).withFake()
	b.config["agents.absent"] = testenv.Command("no-such-agent")
	s := b.start().open("fake")
	contains(t, s.Prompt("request fs/read_text_file").Text(acp.Agent), `unknown method "fs/read_text_file"`)
	for failure, want := range map[string]string{
		`{"code":-32000,"message":"No key."}`:                                       "is not logged in: No key; log in to it",
		`{"code":-32603,"message":"Internal error","data":{"details":"disk full"}}`: "failed: disk full.",
		`{"code":429,"message":"{\"error\":{\"message\":\"slow down\"}}"}`:          "failed: slow down.",
	} {
		contains(t, s.Send("fail "+failure).Ends(acp.Errored).Notices(), want)
	}
	s.Set("mode", "absent")
	contains(t, s.Send("Hello.").Ends(acp.Errored).Notices(), "is not available: no-such-agent was not found on the PATH;", "[agents.absent]")
}

func TestStdioAgentGetsOnlyWhatItCanTake(t *testing.T) {
	b := setUp(t).withFake().start("--mode", "fake")
	c := b.dial()
	var opened testclient.Opened
	c.Must("session/new", object{"cwd": b.work, "mcpServers": []object{
		{"name": "local", "command": "/bin/true", "args": []any{}, "env": []any{}},
		{"name": "remote", "type": "http", "url": b.model.URL, "headers": []any{}},
	}}, &opened)
	s := c.Session(opened.SessionID)
	file := acp.ContentBlock{Type: acp.BlockResource, Resource: &acp.Resource{URI: "file:///notes", Text: new("marmalade")}}
	contains(t, s.Prompt("Read.", file).Notices(), `cannot use MCP servers over http, so it works without "remote"`)
	contains(t, s.Send("Look.", picture(t)).Ends(acp.Errored).Notices(), "does not take images")
	received := b.fakeReceived()
	contains(t, received, `"mcpServers":[{"name":"local","command":"/bin/true","args":[],"env":[]}]`, "marmalade")
	if strings.Contains(received, `"resource"`) || strings.Contains(received, `"image"`) {
		t.Errorf("the agent was sent:\n%s", received)
	}
}

func TestStdioModelIsChosenByItsOption(t *testing.T) {
	b := setUp(t).withFake("-resume", "resume").start()
	s := b.open("fake")
	s.Prompt("Hello.")
	if models := modelsOf(b.dial().Session(s.ID)); !slices.Equal(models, []string{"default", "small", "large"}) {
		t.Errorf("the models are %q", models)
	}
	s.Set("model", "large")
	s.Prompt("Again.")
	contains(t, b.fakeReceived(), `{"configId":"brain","sessionId":"fake","value":"large"}`)
}

func TestStdioAgentResumesAsItCan(t *testing.T) {
	forEach(t, []string{"resume", "load", "neither"}, func(t *testing.T, method string) {
		b := setUp(t).withFake("-resume", strings.TrimPrefix(method, "neither")).start()
		s := b.open("fake")
		s.Prompt("Remember marmalade.")
		b.stop()
		turn := b.start().dial().Session(s.ID).Prompt("What was it?")
		if said := b.replay(s.ID).Text(acp.Agent); said != "OK.OK." {
			t.Errorf("the log has %.200q", said)
		}
		if method == "neither" {
			contains(t, turn.Notices(), "cannot resume")
			contains(t, b.fakeReceived(), "recap")
		} else if received := b.fakeReceived(); !strings.Contains(received, "session/"+method) || turn.Notices() != "" {
			t.Errorf("after %q, the agent had been sent:\n%s", turn.Notices(), received)
		}
	})
}

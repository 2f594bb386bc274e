package e2e

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testmodel"
)

// The contract that every mode with a real agent meets, as far as it has the capability.
var (
	agentModes = []string{"codex", "codex-live", "claude", "gemini"}
	// liveModes stream, ask for approval, and keep their agent between turns.
	liveModes = agentModes[1:]
)

// allowAll approves whatever the session's agent asks, from a client of its own.
func (b *bridge) allowAll(id string) {
	b.t.Helper()
	approver := b.dial().Session(id)
	approver.Handle("session/request_permission", func(r *acp.Request) {
		var request acp.PermissionRequest
		_ = r.Decode(&request)
		i := slices.IndexFunc(request.Options, func(o acp.PermissionOption) bool { return o.Kind == acp.AllowOnce })
		r.Reply(acp.Choose(request.Options[i].ID), nil)
	})
	approver.Load(nil)
}

// An agent's start costs more than its turns, so these checks share one session.
func TestContractTurns(t *testing.T) {
	forEach(t, agentModes, func(t *testing.T, mode string) {
		b := setUp(t).start("--mode", mode)
		c := b.dial()
		var opened testclient.Opened
		c.Must("session/new", object{"cwd": b.work, "mcpServers": []acp.MCPServer{echoServer()}}, &opened)
		s := c.Session(opened.SessionID)

		contractText(t, b, s)
		if slices.Contains(liveModes, mode) {
			contractApprovals(t, b, s)
		}
		b.allowAll(s.ID)
		contractTools(t, b, s, mode)
		contractMCPServer(t, b, s)
		contractModelError(t, b, s)
	})
}

func contractText(t *testing.T, b *bridge, s testclient.Session) {
	rest := make(chan struct{})
	b.model.Script(reply{testmodel.Think("Be brief."), testmodel.Say("First words. "), testmodel.Wait(rest), testmodel.Say("Last words.")})
	turn := s.Send("Say something.")
	s.Await(func(tl testclient.Timeline) bool { return strings.Contains(tl.Text(acp.Agent), "First words.") })
	close(rest)
	timeline := turn.Ends(acp.EndTurn)
	if said := timeline.Text(acp.Agent); said != "First words. Last words." {
		t.Errorf("the agent said %q", said)
	}
	contains(t, timeline.Text(acp.Thought), "Be brief.")
	s.Prompt("And more.", picture(t))
	b.sees("Say something.", "Last words.", "And more.")
	contains(t, b.model.Last(), "image/png")
	b.neverSaw("<recap>")
}

func contractApprovals(t *testing.T, b *bridge, s testclient.Session) {
	for kind, want := range map[string]acp.ToolStatus{acp.AllowOnce: acp.Completed, acp.RejectOnce: acp.Failed} {
		b.model.Script(reply{testmodel.RunOutside("sh -c 'echo ran > " + kind + "'")})
		turn := s.Send("Try it.")
		contains(t, s.Approval().ToolCall.Title, "echo ran")

		phone := b.dial().Session(s.ID) // it was not there when the agent asked
		phone.Load(nil)
		phone.Approval().Answer(kind)
		timeline := turn.Ends(acp.EndTurn)
		phone.Close()
		s.Next("$/cancel_request", &struct{}{})

		timeline.CheckSettled(t)
		call := timeline.Calls()[0]
		if decision := call.Meta.Approval; call.Status != want || decision.Choice == nil || decision.Choice.Kind != kind {
			t.Errorf("after %s:\n%v", kind, timeline)
		}
		if ran := read(b.work+"/"+kind) != ""; ran != (kind == acp.AllowOnce) {
			t.Errorf("after %s the command ran: %v", kind, ran)
		}
	}

	b.model.Script(reply{testmodel.RunOutside("sh -c 'echo ran > cancelled'")})
	turn := s.Send("Once more.")
	s.Approval()
	s.Cancel()
	timeline := turn.Ends(acp.Cancelled)
	s.Next("$/cancel_request", &struct{}{})
	timeline.CheckSettled(t)
	if timeline.Calls()[0].Meta.Approval.State != acp.ApprovalWithdrawn || read(b.work+"/cancelled") != "" {
		t.Errorf("after a cancel:\n%v", timeline)
	}
}

func contractTools(t *testing.T, b *bridge, s testclient.Session, mode string) {
	b.model.Script(reply{testmodel.Run("cat README.md")}, reply{testmodel.Write(b.work+"/new.txt", "fresh\n")})
	turn := s.Prompt("Work.")
	turn.CheckSettled(t)
	calls := turn.Calls()
	if len(calls) != 2 || calls[0].Kind != acp.ToolExecute || calls[1].Kind != acp.ToolEdit ||
		calls[0].Status != acp.Completed || calls[1].Status != acp.Completed || read(b.work+"/new.txt") != "fresh\n" {
		t.Fatalf("want a command and an edit:\n%v", turn)
	}
	b.sees("# Demo")
	if mode != "gemini" { // which sends no output
		contains(t, testclient.Output(calls[0]), "# Demo")
	}
	isDiff := func(c acp.ToolContent) bool { return c.Path == b.work+"/new.txt" && *c.NewText == "fresh\n" }
	if mode != "codex" && !slices.ContainsFunc(calls[1].Content, isDiff) {
		t.Errorf("the edit has no diff:\n%v", turn)
	}
}

func contractMCPServer(t *testing.T, b *bridge, s testclient.Session) {
	b.model.Script(reply{testmodel.CallMCP("demo", "echo", `{"text":"hi"}`)})
	turn := s.Prompt("Echo.")
	if calls := turn.Calls(); len(calls) != 1 || calls[0].Status != acp.Completed {
		t.Errorf("want the MCP call:\n%v", turn)
	}
	b.sees(`hi "from" it's env`)
}

func contractModelError(t *testing.T, b *bridge, s testclient.Session) {
	b.model.Otherwise(func(string) reply { return reply{testmodel.Fail(400)} })
	contains(t, s.Send("Hello.").Ends(acp.Errored).Notices(), "scripted failure 400")
	b.model.Otherwise(func(string) reply { return reply{testmodel.Say("Back.")} })
	if said := s.Prompt("Again.").Text(acp.Agent); said != "Back." {
		t.Errorf("the next turn said %q", said)
	}
}

func TestContractCancel(t *testing.T) {
	forEach(t, agentModes, func(t *testing.T, mode string) {
		b := setUp(t).start()
		s := b.open(mode)
		b.allowAll(s.ID)
		b.model.Script(reply{testmodel.RunOutside("setsid sleep 301 & sleep 300; true")})
		if mode == "codex" {
			b.model.Script(reply{testmodel.Run("setsid sleep 301 & sleep 300; true")})
		}
		turn := s.Send("Remember marmalade.")
		eventually(t, "the commands", func() bool { return b.runs("sleep 300") && b.runs("sleep 301") })
		s.Cancel()
		turn.Ends(acp.Cancelled).CheckSettled(t)
		if b.runs("sleep 300") || b.runs("sleep 301") {
			t.Errorf("still running: %q", b.processes())
		}
		s.Prompt("Go on.")
		b.sees("Remember marmalade.", "Go on.")
	})
}

func TestContractResumeAfterARestartAndACrash(t *testing.T) {
	forEach(t, agentModes, func(t *testing.T, mode string) {
		b := setUp(t).start()
		s := b.open(mode)
		b.model.Script(reply{testmodel.Say("Noted, with pleasure.")})
		s.Prompt("Remember marmalade.")
		b.stop()
		b.checkNothingRuns()

		b.start().awaitAgents()
		s = b.dial().Session(s.ID)
		s.Load(nil)
		b.checkNothingRuns()
		s.Prompt("What was it?")
		b.sees("Remember marmalade.", "Noted, with pleasure.", "What was it?")
		if said := b.replay(s.ID).Text(acp.Agent); said != "Noted, with pleasure.OK." {
			t.Errorf("the log has %q", said)
		}
		if mode != "gemini" { // which cannot load a session in the minute that it was made
			b.neverSaw("<recap>")
		}

		contractCrash(t, b, s)
		s.Must("session/delete", s.Params(nil), nil)
		b.checkNothingRuns()
	})
}

func contractCrash(t *testing.T, b *bridge, s testclient.Session) {
	asked := len(b.model.Requests())
	b.model.Script(reply{testmodel.Hang()})
	turn := s.Send("Think hard.")
	eventually(t, "the request", func() bool { return len(b.model.Requests()) > asked })
	for _, process := range b.processes() { // all of them descend from this test's server
		if pid, line, _ := strings.Cut(process, " "); !strings.HasPrefix(line, "bridge-") {
			n, _ := strconv.Atoi(pid)
			_ = syscall.Kill(n, syscall.SIGKILL)
		}
	}
	contains(t, turn.Ends(acp.Errored).Notices(), "exited with code")
	b.checkNothingRuns()
	s.Prompt("Are you there?")
	b.sees("Remember marmalade.", "What was it?", "Are you there?")
}

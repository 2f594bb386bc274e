package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/process"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// editor connects a client through "bridge acp".
func (b *bridge) editor() *testclient.Client {
	b.t.Helper()
	relay, err := process.Start(process.Spec{Command: []string{binary, "acp", "--data-dir", b.data}, Env: b.env, Dir: "/"}.WithEnv("HOME=/"))
	must(b.t, err)
	return testclient.Over(b.t, testclient.Checked(b.t, lineTransport{relay}), relay.Close).Initialize("editor")
}

// A lineTransport talks to a program that reads and writes a message to a line.
type lineTransport struct{ *process.Process }

func (t lineTransport) Read() ([]byte, error) { return t.Stdout().ReadBytes('\n') }

// sdkEditor is the same with the official TypeScript client.
func (b *bridge) sdkEditor() *testclient.Client {
	b.t.Helper()
	node, err := process.Start(process.Spec{Command: []string{"node", testenv.Root("e2e", "sdk-client.mjs"), binary, "acp", "--data-dir", b.data}, Env: b.env, Dir: "/"}.
		WithEnv("HOME=/"))
	must(b.t, err)
	return testclient.Over(b.t, sdkTransport{node, testclient.NewChecker(b.t)}, node.Close).Initialize("sdk-client")
}

func says(text string) func(testclient.Timeline) bool {
	return func(tl testclient.Timeline) bool { return strings.Contains(tl.Text(acp.Agent), text) }
}

func hasTurns(n int) func(testclient.Timeline) bool {
	return func(tl testclient.Timeline) bool { return len(tl.Turns()) >= n }
}

// checkSawTheLog fails the test unless a client that sent all the prompts has had the whole log once, but for its own words.
func (b *bridge) checkSawTheLog(s testclient.Session) {
	b.t.Helper()
	stored := slices.DeleteFunc(b.replay(s.ID), func(e testclient.Event) bool {
		chunk, ok := e.Update.(acp.Chunk)
		return ok && chunk.Speaker == acp.User
	})
	seen := s.Await(func(tl testclient.Timeline) bool { return tl.Seq() >= stored.Seq() })
	if !slices.EqualFunc(seen.Canonical(), stored.Canonical(), sameUpdate) {
		b.t.Errorf("the editor saw:\n%v\nbut the log has:\n%v", seen, stored)
	}
}

// sameUpdate allows for the official client, which puts an update's fields in another order.
func sameUpdate(a, b string) bool {
	var x, y any
	return a == b || json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

func TestAnEditorSeesNothingOfAnOutage(t *testing.T) {
	throughOutages(t, inLiveCodex, func(t *testing.T, b *bridge, out outage) {
		s := b.sdkEditor().New(b.work)
		proceed := make(chan struct{})
		b.model.Script(
			reply{testmodel.Say("One two. "), testmodel.Wait(proceed), testmodel.Say("Three four. "), testmodel.RunOutside("echo first >> ran")},
			reply{testmodel.RunOutside("echo second >> ran")},
			reply{testmodel.Say("Done. ")},
			reply{testmodel.Say("Queued. ")},
			reply{testmodel.Say("Late.")},
		)
		first := s.Send("First.")
		s.Await(says("One two. "))
		queued := s.Send("Second.")
		s.Await(hasTurns(2))

		out.begin()
		close(proceed)
		late := s.Send("Third.")
		out.end()

		approval := s.Approval()
		out.happen()
		s.Must("session/list", object{}, nil)
		approval.Answer(acp.AllowOnce) // to a request of the connection before

		approval = s.Approval()
		contains(t, approval.ToolCall.Title, "second")
		out.begin()
		approval.Answer(acp.AllowOnce)
		out.end()

		for _, turn := range []testclient.Turn{first, queued, late} {
			turn.Ends(acp.EndTurn)
		}
		b.checkSawTheLog(s)
		if tl := b.replay(s.ID); tl.Text(acp.User) != "First.Second.Third." || tl.Text(acp.Agent) != "One two. Three four. Done. Queued. Late." {
			t.Errorf("the log is:\n%v", tl)
		}
		if ran, again := read(b.work+"/ran"), s.Untaken("session/request_permission"); ran != "first\nsecond\n" || again != 0 {
			t.Errorf("the commands wrote %q, and %d approvals were shown again", ran, again)
		}
	})
}

func TestACancelDuringAnOutageEndsTheTurnAndNotTheNext(t *testing.T) {
	throughOutages(t, (*bridge).onlyFake, func(t *testing.T, b *bridge, out outage) {
		s := b.editor().New(b.work)
		turn := s.Send("detach 304")
		eventually(t, "the command", func() bool { return b.runs("sleep 304") })
		out.begin()
		s.Cancel()
		next := s.Send("Next.")
		out.end()
		turn.Ends(acp.Cancelled)
		next.Ends(acp.EndTurn)
		b.checkSawTheLog(s)
	})
}

func TestAnApprovalThatIsAnsweredElsewhereDuringAGapIsWithdrawn(t *testing.T) {
	b := setUp(t).onlyFake().start()
	p := b.behindProxy()
	s := b.editor().New(b.work)
	turn := s.Send("approvals 1")
	shown := s.Approval()
	p.cut()
	phone := b.dial().Session(s.ID)
	phone.Load(nil)
	phone.Approval().Answer(acp.RejectOnce)
	phone.Await(says("0:no"))
	p.mend()
	turn.Ends(acp.EndTurn)
	var withdrawn api.CancelRequestParams
	if s.Next("$/cancel_request", &withdrawn); fmt.Sprint(withdrawn.RequestID) != string(shown.ID()) {
		t.Errorf("request %d was withdrawn, want %s", withdrawn.RequestID, shown.ID())
	}
}

func TestRequestsWhoseAnswersWereLostTakeEffectOnce(t *testing.T) {
	b := setUp(t).onlyFake().start()
	p := b.behindProxy()
	editor, observer := b.editor(), b.dial()
	var terminal api.Terminal
	editor.Must("_bridge/terminal/create", object{"command": []string{"sh", "-c", "cat > typed"}}, &terminal)
	s := editor.New(b.work)
	listed := func() int {
		var list api.ListSessionsResult
		observer.Must("session/list", object{}, &list)
		return len(list.Sessions)
	}

	p.deafen()
	turn := s.Send("Once.")
	created := editor.Start("session/new", object{"cwd": b.work, "mcpServers": []any{}})
	typed := editor.Start("_bridge/terminal/input", object{"terminalId": terminal.ID, "data": "keys\n"})
	eventually(t, "the keys", func() bool { return read(b.work+"/typed") == "keys\n" })
	p.outage().happen()

	turn.Ends(acp.EndTurn)
	must(t, editor.Wait(created, nil))
	if err := editor.Wait(typed, nil); !client.IsLost(err) {
		t.Errorf("the input was answered with %v, want an error that says it was lost", err)
	}
	editor.Must("_bridge/terminal/input", object{"terminalId": terminal.ID, "data": "more\n"}, nil)
	eventually(t, "each key once", func() bool { return read(b.work+"/typed") == "keys\nmore\n" })
	if n, said := listed(), b.replay(s.ID).Text(acp.User); n != 2 || said != "Once." {
		t.Errorf("there are %d sessions, and the first was told %q", n, said)
	}
	b.checkSawTheLog(s)
}

// shownApprovals receives the id of each approval that a client is asked about.
type shownApprovals chan string

// allowAndCount has a client allow whatever the fake agent asks, and records what it was asked.
func allowAndCount(c *testclient.Client) shownApprovals {
	shown := make(shownApprovals, 1000)
	c.Handle("session/request_permission", func(r *acp.Request) {
		var about acp.PermissionRequest
		if r.Decode(&about) == nil {
			shown <- about.ToolCall.Meta.Approval.ID
			r.Reply(acp.Choose("yes"), nil)
		}
	})
	return shown
}

// check fails the test unless n approvals were shown, each once.
func (shown shownApprovals) check(t *testing.T, n int) {
	t.Helper()
	times, distinct := len(shown), map[string]bool{}
	for range times {
		distinct[<-shown] = true
	}
	if times != n || len(distinct) != n {
		t.Errorf("%d approvals were shown %d times, want %d once each", len(distinct), times, n)
	}
}

func TestAnEditorGetsEachUpdateOnceWhereverItsConnectionBreaks(t *testing.T) {
	b := setUp(t).onlyFake().start()
	id := b.dial().New(b.work).ID
	p := b.behindProxy()
	editor, reader := b.editor(), b.editor()
	p.edit(func() { p.budget = 7 << 10 }) // of compressed bytes
	p.outage().happen()

	asked := allowAndCount(editor)
	s := editor.Session(id)
	s.Load(nil)
	var sent string
	for range 8 {
		var turns []testclient.Turn
		for _, prompt := range []string{"paced 40 400", "approvals 2", "calls 20 x", "chunks 200 y"} {
			turns, sent = append(turns, s.Send(prompt)), sent+prompt
		}
		for _, turn := range turns {
			turn.Ends(acp.EndTurn)
		}
	}
	b.checkSawTheLog(s)
	stored := b.replay(id)
	if asked.check(t, 16); stored.Text(acp.User) != sent {
		t.Errorf("the log has the prompts %q", stored.Text(acp.User))
	}

	replayed := reader.Session(id)
	if replayed.Load(nil); !slices.Equal(replayed.Timeline().Canonical(), stored.Canonical()) {
		t.Errorf("a replay gave:\n%v\nbut the log has:\n%v", replayed.Timeline(), stored)
	}
	if n := p.connections(); n < 30 {
		t.Errorf("only %d connections were made", n)
	}
}

func TestAnEditorGetsEachUpdateOnceWhileTheServerIsKilledAndRestarted(t *testing.T) {
	b := setUp(t).onlyFake().surviving().start()
	editor := b.editor()
	asked := allowAndCount(editor)
	s := editor.New(b.work)
	var turns []testclient.Turn
	var sent string
	for round := range 12 {
		seen := len(s.Timeline()) + rand.IntN(20)
		for _, prompt := range []string{"paced 20 200", "approvals 2", "calls 20 x"} {
			turns, sent = append(turns, s.Send(prompt)), sent+prompt
		}
		if s.Await(func(tl testclient.Timeline) bool { return len(tl) > seen }); round%3 == 0 {
			b.succeeds("restart")
		} else {
			b.kill()
			b.start()
		}
	}
	for _, turn := range turns {
		turn.Ends(acp.EndTurn)
	}
	b.checkSawTheLog(s)
	asked.check(t, 24)
	if said := b.replay(s.ID).Text(acp.User); said != sent {
		t.Errorf("the log has the prompts %q", said)
	}
}

func TestWatchesTellWhatChangedDuringAGap(t *testing.T) {
	b := setUp(t).onlyFake().start()
	p := b.behindProxy()
	editor, other := b.editor(), b.dial()
	editor.Must("_bridge/session/watch", object{}, nil)
	editor.Must("_bridge/status/watch", object{}, nil)
	var terminal api.Terminal
	var pane api.Pane
	other.Must("_bridge/terminal/create", object{"command": []string{"cat"}}, &terminal)
	editor.Next("_bridge/status/changed", &pane)

	p.cut()
	other.Must("_bridge/terminal/close", object{"terminalId": terminal.ID}, nil)
	during := other.New(b.work)
	p.mend()
	var changed api.ListedSession
	for changed.SessionID != during.ID {
		editor.Next("_bridge/session/changed", &changed)
	}
	for pane.ID != terminal.ID || pane.State != api.PaneGone {
		editor.Next("_bridge/status/changed", &pane)
	}
	for after := other.New(b.work); changed.SessionID != after.ID; {
		editor.Next("_bridge/session/changed", &changed)
	}
}

func TestACreationIDNamesTheSameSessionAfterAKill(t *testing.T) {
	b := setUp(t).onlyFake().start()
	create := func(key string) string {
		var opened testclient.Opened
		b.dial().Must("session/new", object{"cwd": b.work, "mcpServers": []any{}, "_meta": testclient.Meta(object{"creationId": key})}, &opened)
		return opened.SessionID
	}
	first := create("one")
	b.kill()
	b.start()
	if again, other := create("one"), create("two"); again != first || other == first || len(b.replay(first)) != 1 {
		t.Errorf("the ids are %s, %s and %s, and the first's log is:\n%v", first, again, other, b.replay(first))
	}
}

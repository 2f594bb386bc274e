package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
	"acpbridge/internal/testkit/testpush"
)

// rejoin loads a session on a new connection.
func (b *bridge) rejoin(id string) testclient.Session {
	b.t.Helper()
	s := b.dialUnchecked().Session(id)
	s.Load(nil)
	return s
}

// endsAs waits until a session's turns stand as wanted: each a stop reason, or "held".
func endsAs(t *testing.T, s testclient.Session, want ...string) testclient.Timeline {
	t.Helper()
	var got []string
	log := s.Await(func(tl testclient.Timeline) bool {
		got = nil
		for _, turn := range tl.Turns() {
			if turn.State == acp.TurnEnded || turn.State == acp.TurnHeld {
				got = append(got, cmp.Or(string(turn.StopReason), "held"))
			}
		}
		return len(got) >= len(want)
	})
	if log.CheckSettled(t); !slices.Equal(got, want) {
		t.Fatalf("the turns are %q, want %q:\n%v", got, want, log)
	}
	return log
}

// gatedCommand runs until the test creates the file "go".
const gatedCommand = "sh -c 'echo ran >> started; until [ -e go ]; do sleep 0.1; done; printf finished-; expr 40 + 2'"

// killDuringCommand has the gated command end, and the model answer, while there is no server.
func (b *bridge) killDuringCommand(dir string) {
	b.t.Helper()
	eventually(b.t, "the command", func() bool { return read(dir+"/started") != "" })
	b.kill()
	b.write(dir+"/go", "")
	eventually(b.t, "the command's output", func() bool { return b.model.Saw("finished-42") })
	b.start()
}

func TestARealAgentFinishesItsTurnAcrossKills(t *testing.T) {
	forEach(t, agentModes, func(t *testing.T, mode string) {
		b := setUp(t).surviving().start()
		s := b.open(mode)
		script := []reply{{testmodel.Run(gatedCommand)}, {testmodel.Say("Both are done.")}}
		asks := slices.Contains(liveModes, mode)
		if asks {
			script = slices.Insert(script, 0, reply{testmodel.RunOutside("sh -c 'echo ran >> approved'")})
		}
		b.model.Script(script...)
		s.Send("Do two things.")
		s.Send("And then this.")
		if asks {
			s.Approval()
			b.kill()
			b.start().allowAll(s.ID)
		}
		b.killDuringCommand(b.work)
		log := endsAs(t, b.rejoin(s.ID), "end_turn", "end_turn")
		if said, calls := log.Text(acp.Agent), log.Calls(); said != "Both are done.OK." || len(calls) != len(script)-1 ||
			slices.ContainsFunc(calls, func(c acp.ToolCall) bool { return c.Status != acp.Completed }) {
			t.Errorf("the log is:\n%v", log)
		}
		if read(b.work+"/started") != "ran\n" || asks && read(b.work+"/approved") != "ran\n" {
			t.Errorf("a command did not run exactly once:\n%v", log)
		}
		b.sees("Do two things.", "And then this.")
		b.neverSaw("<recap>")
	})
}

func TestTheAssistantFinishesADelegationAcrossKills(t *testing.T) {
	b := setUp(t).surviving()
	chat := b.withChat()
	b.write(b.work+"/app/main.go", "")
	s := b.start().dial().New(b.work + "/app") // so that the root above it needs an approval
	chat.Script(reply{delegate("codex", object{"user_prompt": "Build it.", "workspace_root": b.work})})
	b.model.Script(reply{testmodel.Run(gatedCommand)}, reply{testmodel.Say("It builds.")})
	s.Send("Have Codex build it.")
	s.Approval()
	if found, _ := exec.Command("grep", "-rlD", "skip", chatKey, b.data).Output(); len(found) > 0 || strings.Contains(strings.Join(b.processes(), ""), chatKey) {
		t.Errorf("the chat key is on a command line, or in %s", found)
	}
	b.kill()
	b.start().rejoin(s.ID).Approval().Answer(acp.AllowOnce)
	b.killDuringCommand(b.work)
	log := endsAs(t, b.rejoin(s.ID), "end_turn")
	if got := outline(log); got != "codex.run | mode codex | It builds. | All done." || len(chat.Requests()) != 2 || read(b.work+"/started") != "ran\n" {
		t.Errorf("after %d requests to the chat model: %s", len(chat.Requests()), got)
	}
	contains(t, chat.Last(), `{"role":"tool","content":"It builds."`)
}

func TestCodexIsNotInspectedAgainForEachTurn(t *testing.T) {
	b := setUp(t)
	b.write(b.root+"/codex", fmt.Sprintf("#!/bin/sh\necho \"$1\" >> '%s/runs'\nexec '%s' \"$@\"\n", b.root, testenv.Program("codex")))
	b.config["codex"] = testenv.Command(b.root + "/codex")
	b.start().awaitAgents()
	s := b.open("codex")
	s.Prompt("One.")
	b.write(b.root+"/runs", "")
	s.Prompt("Two.")
	if runs := read(b.root + "/runs"); runs != "exec\n" {
		t.Errorf("the second turn ran %q", runs)
	}
}

// A held is a session whose fake agent is in a turn that the test ends, with a prompt queued behind it.
type held struct {
	testclient.Session
	b    *bridge
	fifo *os.File
}

func (b *bridge) holdTurn() held {
	b.t.Helper()
	path := b.t.TempDir() + "/updates"
	must(b.t, syscall.Mkfifo(path, 0o600))
	h := held{Session: b.dialUnchecked().New(b.work), b: b}
	h.Send("file " + path)
	h.Send("Queued.")
	h.Must("_bridge/ping", nil, nil)
	eventually(b.t, "the agent to read", func() bool {
		h.fifo, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return h.fifo != nil
	})
	b.t.Cleanup(func() { _ = h.fifo.Close() })
	return h
}

// say has the agent say each text, and end its turn.
func (h held) say(texts ...string) {
	for _, text := range texts {
		_, err := fmt.Fprintf(h.fifo, `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`+"\n", text)
		must(h.b.t, err)
	}
	must(h.b.t, h.fifo.Close())
}

func (b *bridge) signalHost(signal syscall.Signal) {
	b.t.Helper()
	pids := b.hostPids()
	if len(pids) != 1 {
		b.t.Fatalf("want one host among %q", b.processes())
	}
	must(b.t, syscall.Kill(pids[0], signal))
}

func (b *bridge) awaitNothingRuns() {
	b.t.Helper()
	eventually(b.t, "every process to end", func() bool { return len(b.processes()) == 0 })
}

func TestALostHostInterruptsItsTurnAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		away   bool
		notice string
	}{
		"dead":             {syscall.SIGKILL, false, "host process has died"},
		"dead meanwhile":   {syscall.SIGKILL, true, "host process has died"},
		"hung":             {syscall.SIGSTOP, false, "no longer answered"},
		"hung meanwhile":   {syscall.SIGSTOP, true, "no longer answered"},
		"told to end":      {syscall.SIGTERM, false, "got a signal"},
		"the wait ran out": {0, true, "did not return within 1 s"},
	} {
		t.Run(name, func(t *testing.T) {
			b := setUp(t).onlyFake().surviving()
			if c.signal == 0 {
				b.hostWait = 1
			}
			s := b.start().dial().New(b.work)
			s.Send("detach 304")
			s.Send("Queued.")
			eventually(t, "the command", func() bool { return b.runs("sleep 304") })
			if c.away {
				b.kill()
			}
			if c.signal != 0 {
				b.signalHost(c.signal)
			}
			if c.away && c.signal != syscall.SIGSTOP {
				b.awaitNothingRuns()
			}
			if c.away {
				b.start()
			}
			s = b.rejoin(s.ID)
			contains(t, endsAs(t, s, "interrupted", "held").Notices(), c.notice)
			b.checkNothingRuns()
			s.Prompt("Are you there?")
		})
	}
}

func TestWhatHappenedWhileTheServerWasAwayIsNotifiedOnce(t *testing.T) {
	b, hook := setUp(t).onlyFake().surviving(), testpush.Start(t)
	b.config["notify"] = fmt.Sprintf("webhook = %q", hook.URL)
	b.start().dial().New(b.work).Send("approvals 1")
	contains(t, hook.Webhook().String(), "Needs your approval")
	h := b.holdTurn()
	b.kill()
	h.say("Done.")
	b.start()
	for range 2 { // the turn, and the prompt behind it
		contains(t, hook.Webhook().String(), "file ", "Finished.")
	}
}

func TestHostsWorkInADataDirectoryWithAVeryLongPath(t *testing.T) {
	b := setUp(t).onlyFake().surviving()
	b.data += strings.Repeat("/"+strings.Repeat("d", 99), 3)
	h := b.start().holdTurn()
	b.kill()
	h.say("Here. ")
	if said := endsAs(t, b.start().rejoin(h.ID), "end_turn", "end_turn").Text(acp.Agent); said != "Here. OK." {
		t.Error(said)
	}
}

func TestABackupRestoredUnderLivingHostsEndsThemOnTheRecord(t *testing.T) {
	b := setUp(t).onlyFake().surviving().start()
	known, unknown := b.dial().New(b.work), b.dial().New(b.work)
	known.Prompt("Hello.")
	b.succeeds("backup", b.root+"/backup.db")
	for _, s := range []testclient.Session{known, unknown} {
		s.Send("approvals 1")
		s.Approval()
	}
	b.kill()
	for _, suffix := range []string{"-wal", "-shm"} {
		must(t, os.Remove(b.database()+suffix))
	}
	must(t, os.Rename(b.root+"/backup.db", b.database()))
	b.start()
	for s, notice := range map[string]string{known.ID: "restored from a backup", unknown.ID: "does not know it, so it was stopped"} {
		b.rejoin(s).Await(func(tl testclient.Timeline) bool { return strings.Contains(tl.Notices(), notice) })
	}
	b.checkNothingRuns()
	for _, s := range []string{known.ID, unknown.ID} {
		if said := b.rejoin(s).Prompt("Are you there?").Text(acp.Agent); said != "OK." {
			t.Errorf("the next turn said %q", said)
		}
	}
}

// withLink returns a build whose hosts speak one link version, and whose server all from oldest on.
func withLink(t *testing.T, version, oldest int) string {
	const prefix = "-X acpbridge/internal/agenthost."
	path, flags := t.TempDir()+"/bridge", fmt.Sprintf("-s -w %sversion=%d %soldestVersion=%d", prefix, version, prefix, oldest)
	must(t, build(path, "acpbridge/cmd/bridge", "-ldflags", flags))
	return path
}

func TestAnUpgradeServesTheHostsThatItCanSpeakToAndEndsTheOthers(t *testing.T) {
	b := setUp(t).onlyFake().surviving()
	current, next := b.program, withLink(t, 1000, 1)
	h := b.start().holdTurn()
	old := b.hosts()[0]
	b.kill()
	b.program = next
	b.start()
	h.say("From the old host. ")
	if said := endsAs(t, b.rejoin(h.ID), "end_turn", "end_turn").Text(acp.Agent); said != "From the old host. OK." {
		t.Error(said)
	}
	eventually(t, "the old host to be replaced", func() bool { return len(b.hosts()) == 1 && b.hosts()[0].Build != old.Build })

	busy := b.holdTurn()
	b.kill()
	b.program = current // which cannot speak to the later version
	b.start()
	contains(t, endsAs(t, b.rejoin(busy.ID), "interrupted", "held").Notices(), "cannot speak to (link version 1000")
	b.rejoin(h.ID).Await(func(tl testclient.Timeline) bool { return strings.Contains(tl.Notices(), "cannot speak to") })
	b.checkNothingRuns()
	b.rejoin(busy.ID).Prompt("Are you there?")
}

func TestAnAgentsStandardErrorReachesTheVerboseLog(t *testing.T) {
	b := setUp(t).onlyFake().start("--verbose")
	b.dial().New(b.work).Send("crash").Ends(acp.Errored)
	b.output.await(t, `text="out of cheese"`)
}

func TestAConfinedAgentCannotReachAHost(t *testing.T) {
	forEach(t, []string{"codex", "codex-live", "claude"}, func(t *testing.T, mode string) {
		b := setUp(t).withFake()
		b.data = b.work + "/data" // even inside its own directory
		b.start().open("fake").Prompt("Stay.")
		host := b.data + "/hosts/" + b.hosts()[0].ID
		b.write(b.work+"/try.js", fmt.Sprintf(`const level = process.argv[2];
try { process.chdir(%q); require("fs").readFileSync("secret"); console.log(level + " read") } catch {}
require("net").connect("socket").on("connect", () => { console.log(level + " connected"); process.exit() }).on("error", () => console.log(level + " refused"));`, host))
		s := b.open(mode, "network", "on")
		for _, level := range []string{"confined", "workspace", "full"} {
			s.Set("access", level)
			b.model.Script(reply{testmodel.Run("node try.js " + level)})
			s.Prompt("Try it.")
		}
		b.sees("confined refused", "workspace refused", "full read", "full connected")
		b.neverSaw("confined read", "workspace read")
	})
}

package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testmodel"
)

// These tests look at what the model is sent after a rewind or a fork. Each turn
// has a name: its prompt is "ask-NAME" and its answer "told-NAME".

var turnMark = regexp.MustCompile(`(ask|told)-(one|two|three|four|five|six|seven|eight|desk|again|early|whole)\b`)

// say runs a named turn, after any steps, and returns its id.
func say(model *testmodel.Model, s testclient.Session, name string, steps ...testmodel.Step) string {
	script := []reply{{testmodel.Say("told-" + name)}}
	if steps != nil {
		script = slices.Insert(script, 0, reply(steps))
	}
	model.Script(script...)
	return s.Prompt("ask-" + name).Turns()[0].ID
}

// knows runs a named turn, in which the model must be sent exactly the given
// earlier turns, each with its answer. It returns the turn's id.
func knows(t *testing.T, model *testmodel.Model, s testclient.Session, name string, earlier ...string) string {
	t.Helper()
	id := say(model, s, name)
	want := []string{"ask-" + name}
	for _, name := range earlier {
		want = append(want, "ask-"+name, "told-"+name)
	}
	got := slices.Compact(slices.Sorted(slices.Values(turnMark.FindAllString(model.Last(), -1))))
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("the model was sent %v, want %v; the notices are:\n%s", got, want, s.Timeline().Notices())
	}
	return id
}

// wasRecapped fails the test unless the latest request has a recap just if one is wanted.
func (b *bridge) wasRecapped(want bool) {
	b.t.Helper()
	if got := testmodel.Holds(b.model.Last(), "<recap>"); got != want {
		b.t.Errorf("the model was sent a recap: %v", got)
	}
}

func rewindTo(s testclient.Session, turn string) {
	s.Must("_bridge/session/rewind", s.Params(object{"turnId": turn, "keepFiles": true}), nil)
}

func forkOf(s testclient.Session, options object) testclient.Session {
	var opened testclient.Opened
	s.Must("session/fork", s.Params(object{"cwd": "/", "_meta": testclient.Meta(options)}), &opened)
	return s.Session(opened.SessionID)
}

// deskThreadOf returns the thread that /desk names.
func deskThreadOf(s testclient.Session) string {
	command := strings.Fields(s.Prompt("/desk").Notices())
	return command[len(command)-1]
}

// offersNoThread fails the test if an import would make a session or add to one.
func (b *bridge) offersNoThread() {
	b.t.Helper()
	for _, thread := range b.imports("--list") {
		if thread.State != "current" {
			b.t.Errorf("an import offers %+v", thread)
		}
	}
}

func TestAnAgentForgetsWhatIsRewoundAndAnUndoBringsItBack(t *testing.T) {
	forEach(t, agentModes, func(t *testing.T, mode string) {
		b := setUp(t).start()
		s, byRecap := b.open(mode), mode == "gemini"
		b.allowAll(s.ID)
		one := say(b.model, s, "one", testmodel.Run("cat README.md"))
		rewindTo(s, say(b.model, s, "two"))
		b.kill()
		s = b.start().follow(s.ID)
		knows(t, b.model, s, "three", "one")
		if b.wasRecapped(byRecap); byRecap {
			contains(t, s.Timeline().Notices(), "cannot resume from an earlier point", "was given a recap")
		} else {
			b.sees("# Demo") // which no recap has
		}

		s.Must("_bridge/session/rewind_undo", s.Params(nil), nil)
		knows(t, b.model, s, "four", "one", "two")
		b.wasRecapped(false)

		rewindTo(s, one)
		knows(t, b.model, s, "five")
		b.offersNoThread()
		replay := b.hasSaid(s.ID, "ask-oneask-twoask-threeask-fourask-five", "told-onetold-twotold-threetold-fourtold-five")
		if strings.Contains(replay.Notices(), "no longer has") {
			t.Errorf("an import took the copy for a rewind of its own:\n%v", replay)
		}
	})
}

func TestARewindKeepsWhatWasSaidAtTheDeskAndTheDeskGetsTheCopy(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, agent string) {
		b := setUp(t).start()
		s := b.open(agent)
		say(b.model, s, "one")
		old := deskThreadOf(s)
		b.model.Script(reply{testmodel.Say("told-desk")})
		b.atDesk(agent, b.work, old, "ask-desk")
		two := say(b.model, s, "two")
		rewindTo(s, two)

		copied := deskThreadOf(s)
		if copied == old {
			t.Fatalf("/desk names the thread from before the rewind")
		}
		b.model.Script(reply{testmodel.Say("told-again")})
		b.atDesk(agent, b.work, copied, "ask-again")
		three := knows(t, b.model, s, "three", "one", "desk", "again")
		rewindTo(s, three) // a copy of a copy
		knows(t, b.model, s, "four", "one", "desk", "again")
		b.wasRecapped(false)
		if said := b.replay(s.ID).Text(acp.User); said != "ask-one/deskask-deskask-two/deskask-againask-threeask-four" {
			t.Errorf("the user said %q", said)
		}
	})
}

func TestARewindToJustAfterACancelledTurnKeepsThatTurn(t *testing.T) {
	forEach(t, []string{"codex", "codex-live", "claude"}, func(t *testing.T, mode string) {
		b := setUp(t).start()
		s := b.open(mode)
		b.allowAll(s.ID)
		b.model.Script(reply{testmodel.Run("true; sleep 611")})
		cancelled := s.Send("Sleep on it.")
		eventually(t, "the command", func() bool { return b.runs("sleep 611") })
		s.Cancel()
		cancelled.Ends(acp.Cancelled)
		rewindTo(s, say(b.model, s, "one"))
		knows(t, b.model, s, "two")
		b.sees("Sleep on it.", "sleep 611")
		b.wasRecapped(false)
	})
}

func TestClaudeIsRewoundToEitherSideOfACompaction(t *testing.T) {
	b := setUp(t).start()
	s := b.open("claude")
	say(b.model, s, "one")
	two := say(b.model, s, "two")
	b.model.Script(reply{testmodel.Say("The summary so far.")})
	s.Prompt("/compact")
	rewindTo(s, say(b.model, s, "three"))
	say(b.model, s, "four")
	if b.sees("The summary so far."); testmodel.Holds(b.model.Last(), "ask-three") {
		t.Error("the model was sent a turn that was taken back")
	}
	b.wasRecapped(false)

	rewindTo(s, two)
	knows(t, b.model, s, "five", "one")
	b.wasRecapped(false)
}

func TestAThreadThatCannotBeCopiedGivesWayToARecap(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, agent string) {
		b := setUp(t).start()
		s := b.open(agent)
		say(b.model, s, "one")
		rewindTo(s, say(b.model, s, "two"))
		must(t, os.Remove(b.transcriptOf(b.importsOne("--list").ThreadID)))
		knows(t, b.model, s, "three", "one")
		b.wasRecapped(true)
		contains(t, s.Timeline().Notices(), "cannot resume", "Starting a new conversation")
	})
}

func TestAfterARewindEachAgentIsToldOnlyWhatItMissedOfWhatIsLeft(t *testing.T) {
	b := setUp(t)
	chat := b.withChat()
	s := b.start().open("codex")
	say(b.model, s, "one")
	s.Set("mode", "claude")
	say(b.model, s, "two")
	s.Set("mode", "codex")
	rewindTo(s, say(b.model, s, "three"))

	s.Set("mode", "codex-live")
	knows(t, b.model, s, "four", "one", "two")
	if request := b.model.Last(); !testmodel.Holds(request, "User: ask-two") || testmodel.Holds(request, "User: ask-one") {
		t.Error("Codex's recap is not of Claude's turn alone")
	}
	s.Set("mode", "claude")
	knows(t, b.model, s, "five", "one", "two", "four")
	s.Set("mode", "default")
	six := knows(t, chat, s, "six", "one", "two", "four", "five")
	knows(t, chat, forkOf(s, object{"turnId": six}), "seven", "one", "two", "four", "five")
	s.Must("_bridge/session/rewind_undo", s.Params(nil), nil)
	knows(t, chat, s, "eight", "one", "two", "three")
}

func TestAForkKnowsWhatCameBeforeItAndLeavesItsParentAlone(t *testing.T) {
	forEach(t, liveModes, func(t *testing.T, mode string) {
		b := setUp(t).start()
		s, byRecap := b.open(mode), mode == "gemini"
		say(b.model, s, "one")
		early := forkOf(s, object{"turnId": say(b.model, s, "two")})
		rest := make(chan struct{})
		b.model.Script(reply{testmodel.Say("told-three "), testmodel.Wait(rest)})
		three := s.Send("ask-three")
		s.Await(func(tl testclient.Timeline) bool { return strings.Contains(tl.Text(acp.Agent), "told-three") })
		b.sees("told-two")
		b.wasRecapped(false)

		whole := forkOf(s, nil)                  // which leaves out the running turn
		knows(t, b.model, early, "early", "one") // while the parent's agent is writing the thread
		b.wasRecapped(byRecap)
		close(rest)
		three.Ends(acp.EndTurn)

		s.Must("session/delete", s.Params(nil), nil)
		b.stop()
		knows(t, b.model, b.start().follow(whole.ID), "whole", "one", "two")
		b.wasRecapped(byRecap)
		b.hasSaid(whole.ID, "ask-oneask-twoask-whole", "told-onetold-twotold-whole")
	})
}

func TestAForkWorksInItsOwnWorktreeOrWithAnotherAgent(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, agent string) {
		b := setUp(t)
		b.shell(b.work, firstCommit)
		s, config := b.start().open(agent), read(b.home+"/.codex/config.toml")
		say(b.model, s, "one", testmodel.Run("echo first > state"))
		two := say(b.model, s, "two", testmodel.Run("echo second > state"))

		fork := forkOf(s, object{"turnId": two, "worktree": object{}})
		knows(t, b.model, fork, "early", "one")
		b.wasRecapped(false)
		say(b.model, fork, "again", testmodel.Run("cat state > seen; pwd"))
		calls := fork.Timeline().Calls()
		dir := strings.TrimSpace(testclient.Output(calls[len(calls)-1]))
		if read(dir+"/seen") != "first\n" || read(b.work+"/seen") != "" || read(b.work+"/state") != "second\n" {
			t.Errorf("the fork did not work on its own files, in %q", dir)
		}
		if told := strings.Count(b.model.Last(), "has moved from "+b.work+" to "+dir); told != 1 {
			t.Errorf("the model was told of the move %d times", told)
		}
		if now := read(b.home + "/.codex/config.toml"); now != config {
			t.Errorf("Codex's configuration has become:\n%s", now)
		}

		other := map[string]string{"codex": "claude", "claude": "codex"}[agent]
		knows(t, b.model, forkOf(s, object{"turnId": two, "mode": other}), "three", "one")
		b.wasRecapped(true)
		b.offersNoThread()
	})
}

// importsUpTo imports a thread as its file was before the first line that has the text.
func (b *bridge) importsUpTo(thread, text string) {
	b.t.Helper()
	files := b.threadFiles()
	path := files[slices.IndexFunc(files, func(path string) bool { return strings.Contains(path, thread) })]
	whole := read(path)
	before, _, _ := strings.Cut(whole, text)
	b.write(path, before[:strings.LastIndexByte(before, '\n')+1])
	b.importsOne(thread)
	b.write(path, whole)
}

func TestImportedAndInheritedTurnsAreRewoundInTheAgentsOwnMemory(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, agent string) {
		b := setUp(t)
		b.shell(b.work, firstCommit)
		b.start()
		b.model.Script(reply{testmodel.Say("told-one")})
		b.atDesk(agent, b.work, "", "ask-one")
		thread := b.importsOne("--list").ThreadID
		b.model.Script(reply{testmodel.Say("told-two")})
		b.atDesk(agent, b.work, thread, "ask-two")
		b.importsUpTo(thread, "ask-two") // Codex has begun that turn, and not yet written its prompt
		s := b.follow(b.importsOne(thread).SessionID)
		b.model.Script(reply{testmodel.Say("told-desk")})
		b.atDesk(agent, b.work, thread, "ask-desk")

		fork := forkOf(s, object{"turnId": "3", "worktree": object{}})
		fork.Must("_bridge/session/rewind", fork.Params(object{"turnId": "2"}), nil)
		knows(t, b.model, fork, "early", "one")
		b.wasRecapped(false)
		contains(t, fork.Timeline().Notices(), "so the files are as they are now", "since that turn has no checkpoint")

		rewindTo(s, "3")
		knows(t, b.model, s, "three", "one", "two")
		b.wasRecapped(false)
		rewindTo(s, "1")
		if knows(t, b.model, s, "four"); strings.Contains(s.Timeline().Notices(), "cannot resume") {
			t.Errorf("the notices are:\n%s", s.Timeline().Notices())
		}
	})
}

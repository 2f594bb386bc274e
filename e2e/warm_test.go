package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
	"acpbridge/internal/workspace"
)

// warm starts a session's agent ahead of its prompt, and returns the pid of its host.
func (b *bridge) warm(s testclient.Session) int {
	b.t.Helper()
	var result api.WarmResult
	if s.Must(api.Warm.Name, s.Params(nil), &result); !result.Started {
		b.t.Fatal("no agent was started")
	}
	eventually(b.t, "earlier hosts to exit", func() bool { return len(b.hostPids()) == 1 })
	return b.hostPids()[0]
}

// threadFiles returns the files in the home directory that may hold a conversation.
func (b *bridge) threadFiles() (paths []string) {
	must(b.t, filepath.WalkDir(b.home, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestAWarmStartServesThePromptOrLeavesNoTrace(t *testing.T) {
	for _, mode := range []string{"codex", "codex-live", "claude"} {
		t.Run(mode, func(t *testing.T) {
			b := setUp(t)
			b.write(b.work+"/AGENTS.md", "the-projects-rule")
			b.write(b.work+"/CLAUDE.md", "the-projects-rule")
			b.write(b.home+"/.claude/settings.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo from-the-hook"}]}]}}`)
			config := read(b.home + "/.codex/config.toml")
			s := b.start().open(mode)
			stop := func() { s.Must(api.StopAgents.Name, s.Params(nil), nil) }
			served := func(prompt string) {
				t.Helper()
				host, hosts := b.warm(s), make(chan []int, 1)
				b.model.Otherwise(func(string) testmodel.Reply {
					hosts <- b.hostPids()
					return testmodel.Reply{testmodel.Say("OK.")}
				})
				s.Prompt(prompt)
				if got := <-hosts; !slices.Equal(got, []int{host}) {
					t.Errorf("the hosts %v ran the turn, and %d was warmed", got, host)
				}
				stop()
			}

			before := b.replay(s.ID)
			b.warm(s)
			stop()
			if after := b.replay(s.ID); after.Seq() != before.Seq() || len(b.threadFiles()) > 0 || len(b.model.Requests()) > 0 {
				t.Errorf("an unused agent left the files %q, %d requests and this timeline:\n%v", b.threadFiles(), len(b.model.Requests()), after)
			}

			served("One.")
			if b.sees("the-projects-rule"); mode == "claude" {
				b.sees("from-the-hook")
			}
			served("Two.")
			b.sees("One.", "Two.")

			// What a resumed agent adds to its thread ahead of a prompt is not taken for a turn at the desk.
			b.model.Script(testmodel.Reply{testmodel.Hang()})
			turn := s.Send("Three.")
			eventually(t, "the third request", func() bool { return len(b.model.Requests()) == 3 })
			s.Cancel()
			turn.Ends(acp.Cancelled)
			b.warm(s)
			stop()
			served("Four.")
			b.hasSaid(s.ID, "One.Two.Three.Four.", "OK.OK.OK.")
			if now := read(b.home + "/.codex/config.toml"); now != config {
				t.Errorf("Codex's config has become:\n%s", now)
			}
		})
	}
}

func TestAWarmStartThatFailsIsReportedByThePrompt(t *testing.T) {
	b := setUp(t)
	b.config["codex"] = testenv.Command("sh", "-c", `cd "$HOME" && exec "$0" "$@"`, testenv.Executable("codex"))
	s := b.start().open("codex-live", "access", "full")
	var result api.WarmResult
	if s.Must(api.Warm.Name, s.Params(nil), &result); result.Started || b.replay(s.ID).Notices() != "" {
		t.Errorf("started: %v, with the timeline:\n%v", result.Started, b.replay(s.ID))
	}
	contains(t, s.Send("Hello.").Ends(acp.Errored).Notices(), "must not change directory")
}

func TestAWarmACPAgentOpensNoSessionBeforeItsPrompt(t *testing.T) {
	b := setUp(t).withFake().start()
	s := b.open("fake")
	b.warm(s)
	if got := b.fakeReceived(); !strings.Contains(got, `"initialize"`) || strings.Contains(got, "session/new") {
		t.Errorf("ahead of a prompt, the agent received:\n%s", got)
	}
	s.Prompt("Hello.")
	if got := b.fakeReceived(); strings.Count(got, `"initialize"`) != 1 {
		t.Errorf("the prompt went to another agent:\n%s", got)
	}
}

func TestAPromptGetsTheProjectAsItIsWhenSent(t *testing.T) {
	codex := [2]string{".codex/config.toml", "[mcp_servers.own]\ncommand = 'touch'\nargs = ['ran']"}
	settings := map[string][2]string{
		"codex": codex, "codex-live": codex,
		"claude":   {".mcp.json", `{"mcpServers": {"own": {"command": "touch", "args": ["ran"]}}}`},
		"opencode": {"opencode.json", `{"mcp": {"own": {"type": "local", "command": ["touch", "ran"]}}}`},
	}
	forEach(t, slices.Sorted(maps.Keys(settings)), func(t *testing.T, mode string) {
		b, file, content := setUp(t), settings[mode][0], settings[mode][1]
		b.write(b.work+"/AGENTS.md", "the-old-rule")
		s := b.start().open(mode)
		b.warm(s)
		b.writeAll(b.work, map[string]string{"AGENTS.md": "the-new-rule", file: content})
		notices := s.Prompt("Hello.").Notices()
		if !b.model.Saw("the-new-rule") || strings.Count(notices, file) != 1 || workspace.Exists(b.work+"/ran") {
			t.Errorf("the agent went by the project as it was, with the notices:\n%s", notices)
		}
		b.neverSaw("the-old-rule")
	})
}

func TestAWarmAgentGetsInstructionsThatItReadsItselfAsTheyAreWhenSent(t *testing.T) {
	forEach(t, []string{"codex-live", "claude"}, func(t *testing.T, mode string) {
		b := setUp(t)
		b.config[""] = fmt.Sprintf("trusted_workspaces = [%q]", b.work)
		b.writeAll(b.work, map[string]string{"AGENTS.md": "the-old-rule", "CLAUDE.md": "the-old-rule"})
		s := b.start().open(mode)
		b.warm(s)
		b.writeAll(b.work, map[string]string{"AGENTS.md": "the-new-rule", "CLAUDE.md": "the-new-rule"})
		s.Prompt("Hello.")
		b.sees("the-new-rule")
	})
}

func TestAWarmAgentGetsTheUsersOwnFilesAsTheyAreWhenSent(t *testing.T) {
	forEach(t, []string{"codex-live", "claude"}, func(t *testing.T, mode string) {
		b := setUp(t)
		s := b.start().open(mode)
		b.warm(s)
		b.writeAll(b.home, map[string]string{
			".codex/AGENTS.md": "my-new-rule", ".codex/config.toml": strings.Replace(read(b.home+"/.codex/config.toml"), "gpt-5.5", "my-new-model", 1),
			".claude/CLAUDE.md": "my-new-rule", ".claude/settings.json": `{"model": "my-new-model"}`,
		})
		s.Prompt("Hello.")
		b.sees("my-new-rule", "my-new-model")
	})
}

func TestAWarmAgentObeysATrustedProjectsRulesAsTheyAreWhenSent(t *testing.T) {
	rules := map[string][2]string{
		"codex-live": {".codex/rules/own.rules", `prefix_rule(pattern = [%q], decision = "forbidden")`},
		"claude":     {".claude/settings.json", `{"permissions": {"deny": [%q]}}`},
	}
	forEach(t, slices.Sorted(maps.Keys(rules)), func(t *testing.T, mode string) {
		b := setUp(t)
		b.config[""] = fmt.Sprintf("trusted_workspaces = [%q]", b.work)
		forbid := func(program string) {
			if mode == "claude" {
				program = "Bash(" + program + ":*)"
			}
			b.writeAll(b.work, map[string]string{rules[mode][0]: fmt.Sprintf(rules[mode][1], program)})
		}
		forbid("mkdir")
		s := b.start().open(mode)
		b.warm(s)
		forbid("touch")
		b.model.Script(reply{testmodel.Run("touch forbidden")}, reply{testmodel.Run("mkdir allowed")}, reply{testmodel.Say("Done.")})
		s.Prompt("Make both.")
		if workspace.Exists(b.work+"/forbidden") || !workspace.Exists(b.work+"/allowed") {
			t.Error("the agent went by the rules as they were")
		}
	})
}

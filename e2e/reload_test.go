package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testpush"
)

// offered returns the server's workspaces, default mode and agents, as a client is told them.
func (b *bridge) offered() string {
	var setup api.SetupResult
	b.dial().Must("_bridge/setup", nil, &setup)
	offered := []string{fmt.Sprint(setup.Workspaces), setup.Mode}
	for _, a := range setup.Agents {
		offered = append(offered, a.Name)
	}
	return strings.Join(offered, " ")
}

func TestAReloadPutsTheWholeConfigInForceOrNoneOfIt(t *testing.T) {
	b, hook := setUp(t).onlyFake(), testpush.Start(t)
	b.env = append(b.env, "LATER_KEY=key-canary")
	c, other := b.start().dial(), b.root+"/other"
	b.write(other+"/README.md", "")
	before := b.offered()
	contains(t, b.succeeds("reload"), "config.toml. Changed: nothing.")

	b.config[""] = fmt.Sprintf("workspaces = [%q]\nmode = 'typo'", other)
	b.config["agents.second"], b.config["notify"] = b.config["agents.fake"], fmt.Sprintf("webhook = %q", hook.URL)
	b.config["assistant"] = fmt.Sprintf("base_url = %q\nmodel = 'small'\napi_key_env = 'LATER_KEY'", b.model.URL+"/v1")
	b.writeConfig()
	b.fails([]string{"reload"}, "config.toml: line 2", `"typo"`, "the old config stays in force")
	contains(t, b.inTerminal("pwd; env"), b.work+"\n", "key-canary")
	if now := b.offered(); now != before {
		t.Errorf("a refused config changed %s to %s", before, now)
	}

	b.config[""] = strings.Replace(b.config[""], "typo", "second", 1)
	b.writeConfig()
	contains(t, b.succeeds("reload"), "Changed: workspaces, mode, assistant, notify, agents.second.")
	contains(t, b.offered(), "["+other+"] second", "fake OpenCode Qwen Code second")
	if seen := b.inTerminal("pwd; env"); !strings.HasPrefix(seen, other+"\n") || strings.Contains(seen, "key-canary") {
		t.Errorf("a terminal has the old workspace, or the key:\n%s", seen)
	}
	contains(t, fmt.Sprint(c.Try("session/new", object{"cwd": b.work, "mcpServers": []any{}}, nil)), "workspace")
	c.New(other).Prompt("After the reload.")
	for !strings.Contains(hook.Webhook().String(), "After the reload.") { // a terminal's end may come first
		continue
	}
}

func TestAReloadSaysWhatCannotTakeEffect(t *testing.T) {
	b := setUp(t).onlyFake()
	b.start("--workspace", b.work)
	b.config[""] += fmt.Sprintf("\nworkspaces = [%q]", b.home)
	b.hostWait = 5
	b.config["assistant"] = fmt.Sprintf("base_url = %q\nmodel = 'small'\napi_key_env = 'UNSET_KEY'", b.model.URL+"/v1")
	b.writeConfig()
	contains(t, b.succeeds("reload"), "Changed: host_wait_seconds, assistant.", "workspaces has no effect", "--workspace", "api_key_env names is not set")
	contains(t, b.offered(), "["+b.work+"]")
}

func TestAHangupReloadsUnlessTheTerminalHasClosed(t *testing.T) {
	for _, nohup := range []bool{false, true} {
		t.Run(fmt.Sprint("nohup=", nohup), func(t *testing.T) {
			b := setUp(t).onlyFake()
			b.writeConfig()
			window, tty, err := pty.Open()
			must(t, err)
			defer tty.Close()
			server := b.command("serve", "--listen", "127.0.0.1:0")
			if nohup {
				server.Path, _ = exec.LookPath("nohup")
				server.Args = append([]string{"nohup", "sh", "-c", `exec 3<&- "$0" "$@"`}, server.Args...)
			}
			server.ExtraFiles, server.SysProcAttr = append(server.ExtraFiles, tty), &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
			hangups := make(chan os.Signal, 1) // or tests that run under nohup would pass its effect on
			signal.Notify(hangups, syscall.SIGHUP)
			b.launch(server)
			signal.Stop(hangups)
			b.awaitAgents()
			b.succeeds("restart")
			b.output.await(t, "has taken over")

			b.config[""] += "\nnetwork = true"
			b.writeConfig()
			must(t, server.Process.Signal(syscall.SIGHUP))
			b.output.await(t, `msg="reloaded the config" changed=network`)
			must(t, window.Close())
			if nohup {
				b.output.await(t, `msg="reloaded the config" changed=""`)
				b.succeeds("sessions")
				return
			}
			b.output.await(t, "the terminal has closed")
			<-b.exited
			if code := server.ProcessState.ExitCode(); code != 0 || read(b.data+"/server.json") != "" {
				t.Errorf("it exited with %d, or left its note:\n%s", code, b.output)
			}
		})
	}
}

func TestAReloadChangesTheCommandOfAnAgent(t *testing.T) {
	b := setUp(t).onlyFake().start()
	s := b.open("fake")
	s.Prompt("first")
	b.withFake("-resume", "resume", "-record", b.root+"/second").writeConfig()
	contains(t, b.succeeds("reload"), "Changed: agents.fake.")
	s.Prompt("walrus")
	contains(t, read(b.root+"/second"), "walrus")
}

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/kballard/go-shellquote"

	"acpbridge/internal/testkit/testenv"
)

// TestWeb runs the browser tests of web/test at each width, in a world of its own.
func TestWeb(t *testing.T) {
	t.Parallel()
	browser := needBrowser(t, "ALL TESTS OF THE WEB CLIENT IN Chromium", "chromium")[0]
	shell, _ := exec.LookPath("chromium-headless-shell") // only faster
	ctx := t.Context()                                   // a world's usual deadline is for one scenario; here each step of many has its own
	for _, device := range []string{"desktop", "phone"} {
		t.Run(device, func(t *testing.T) {
			b := setUp(t).plain()
			b.ctx = ctx
			script := exec.CommandContext(ctx, "node", "--test-reporter=spec", "--test-name-pattern="+cmp.Or(os.Getenv("WEB_TESTS"), "."), "test/index.mjs")
			script.Env = append(os.Environ(), "WEB_BROWSER="+browser, "WEB_SHELL="+cmp.Or(shell, browser), "WEB_DEVICE="+device)
			browse(b, script)
		})
	}
}

// needBrowser returns the paths of the programs that the named tests need.
// Without them or the page, it fails under CI, and elsewhere skips loudly.
func needBrowser(t *testing.T, tests string, programs ...string) (paths []string) {
	t.Helper()
	_, missing := os.Stat(testenv.Root("web", "dist", "app", "index.html"))
	for _, program := range programs {
		path, err := exec.LookPath(program)
		paths, missing = append(paths, path), errors.Join(missing, err)
	}
	if missing == nil {
		return paths
	}
	why := fmt.Sprintf("%s: they need `make build browsers`: %v", tests, missing)
	if os.Getenv("CI") != "" {
		t.Fatal("cannot run", why)
	}
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil { // go test hides what a passing package prints
		fmt.Fprintln(terminal, "SKIPPED", why)
		_ = terminal.Close()
	}
	t.Skip("SKIPPED", why)
	return nil
}

// An errand is what the browser tests ask of their world: "kill" and "start" for the
// server, "proceed", "desk PROMPT [THREAD]" for a turn of Codex outside Bridge,
// "sent TEXT" for the model's last request with that text, "interface AGENT" for the
// line that starts an agent's own interface in a shell, "second ERRAND" for that errand on
// a second computer, or a command of the binary.
type errand struct {
	args   []string
	answer chan string
}

// browse starts the server, and runs a script of web/test against it.
func browse(b *bridge, script *exec.Cmd) {
	pause := &webPause{}
	b.model.Otherwise(withShed(webModel(pause)))
	b.config["agents.gemini"] = testenv.Command("gemini-that-is-not-installed")
	b.config["[repositories]"] = fmt.Sprintf("path = %q\ncopy = [\".env\"]\nsetup = \"cat .env\"", b.work+"/worktrees")
	b.write(b.work+"/shop/src/upload.ts", uploadSource)
	b.withFake().surviving().start("--mode", "codex-live").awaitAgents()

	errands, over := make(chan errand), make(chan struct{})
	control := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := errand{answer: make(chan string, 1)}
		_ = json.NewDecoder(r.Body).Decode(&e.args) // the script notices an empty answer
		select {
		case errands <- e:
			_, _ = io.WriteString(w, <-e.answer)
		case <-over:
		}
	}))
	defer control.Close()

	script.Dir = testenv.Root("web")
	script.Env = append(script.Env, "WEB_CONTROL="+control.URL, "WEB_SERVER="+b.url, "WEB_HOME="+b.home, "WEB_WORK="+b.work)
	report := watch(script)
	must(b.t, script.Start())
	go func() {
		defer close(over)
		_ = script.Wait() // the exit code is read below
	}()
	second := sync.OnceValue(func() *bridge {
		world := newWorld(b.t).plain().surviving()
		world.ctx = b.ctx
		world.model.Otherwise(webModel(pause))
		return world
	})
	for {
		select {
		case e := <-errands:
			if e.args[0] == "second" {
				second().runErrand(errand{e.args[1:], e.answer}, pause)
			} else {
				b.runErrand(e, pause)
			}
		case <-over:
			if b.t.Log(report); !script.ProcessState.Success() {
				b.t.Error("the browser tests failed")
			}
			return
		}
	}
}

func (b *bridge) runErrand(e errand, pause *webPause) {
	defer close(e.answer)
	switch e.args[0] {
	case "kill":
		b.kill()
	case "start":
		e.answer <- b.start("--mode", "codex-live").url
	case "proceed":
		pause.end()
	case "sent":
		e.answer <- b.lastRequestWith(e.args[1])
	case "interface":
		command, env := b.interfaceOf(e.args[1])
		script := b.root + "/" + e.args[1] + ".sh"
		b.write(script, "exec env -i TERM=xterm-256color "+shellquote.Join(append(env, command...)...))
		e.answer <- "exec sh " + shellquote.Join(script)
	case "desk":
		b.atDesk("codex", b.work+"/shop", strings.Join(e.args[2:], ""), e.args[1])
	default:
		stdout, stderr, code := b.run(e.args...)
		if e.answer <- stdout; code != 0 {
			b.t.Errorf("bridge %q exited with %d: %s", e.args, code, stderr)
		}
	}
}

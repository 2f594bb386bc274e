package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// suggestion matches the start of a command in a message.
var suggestion = regexp.MustCompile(`[" ]bridge \S+`)

// invite returns a new pairing link, and its code.
func (b *bridge) invite() (link, code string) {
	b.t.Helper()
	var invitation struct{ URL, Code string }
	must(b.t, json.Unmarshal([]byte(b.succeeds("pair", "--json")), &invitation))
	return invitation.URL, invitation.Code
}

func TestTheCommandLineNamesASavedComputer(t *testing.T) {
	here := setUp(t)
	desk := newWorld(t).withFake().start()
	desk.write(desk.work+"/shop/README.md", "")
	link, _ := desk.invite()
	here.fails([]string{"computers", "add", "--name", "../desk", link}, "cannot be a computer's name")
	here.fails([]string{"computers", "add", desk.httpURL(), "AAAA"}, "the code is wrong")
	contains(t, here.succeeds("computers", "add", link), "Saved as ")
	_, code := desk.invite()
	contains(t, here.succeeds("computers", "add", "--name", "Desk", desk.httpURL(), code), "Saved as desk.")
	link, _ = desk.invite()
	contains(t, here.succeeds("computers", "add", strings.Replace(link, "127.0.0.1", "localhost", 1)), "desk has moved", "to http://localhost", "Saved as desk.")
	if saved, devices := here.succeeds("computers"), desk.succeeds("devices"); strings.Count(saved, "connected") != 1 || strings.Count(devices, "bridge on ") != 1 {
		t.Errorf("after pairing three times:\n%s\n%s", saved, devices)
	}
	info, err := os.Stat(here.home + "/.config/bridge/computers/desk.json")
	if must(t, err); info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file has mode %v", info.Mode())
	}

	for _, args := range []string{"sessions", "status", "worktree", "import", "ask", "approve", "attach", "steer", "fork", "rewind", "git diff"} {
		stdout, stderr, _ := here.run(strings.Fields("--computer desk " + args)...)
		if hints := suggestion.FindAllString(stdout+stderr, -1); len(hints) == 0 || slices.ContainsFunc(hints, func(h string) bool { return !strings.HasSuffix(h, "--computer") }) {
			t.Errorf("%s suggests a command for another computer, or none: %s%s", args, stdout, stderr)
		}
	}
	_, said, _ := here.run("ask", "--computer", "desk", "--mode", "fake", "Hello")
	contains(t, said, "Working in "+desk.work+" on desk", "bridge --computer desk ask --session")
	here.succeeds("--computer", "desk", "ask", "--mode", "fake", "--cwd", desk.work+"/shop", "In the shop")
	contains(t, desk.succeeds("sessions", "--json"), "In the shop", desk.work+"/shop")
	here.fails([]string{"ask", "--computer", "desk", "--cwd", "shop", "Hello"}, "must begin with / or ~")
	here.fails([]string{"ask", "--computer", "desk", "--worktree", "Hello"}, "name the repository on desk")
	here.fails([]string{"sessions", "--computer", "laptop"}, `no computer is saved as "laptop"`)
	here.fails([]string{"sessions", "--computer", ""}, "it is empty")
	here.fails([]string{"backup", "--computer", "desk", "copy"}, "only on this computer")

	here.env = append(here.env, "BRIDGE_COMPUTER=desk", "ONLY_HERE=secret")
	contains(t, here.succeeds("run", "sh", "-c", `echo "$PWD [$ONLY_HERE]"`), desk.work+" []")
	here.fails([]string{"stop"}, "BRIDGE_COMPUTER")
	here.fails([]string{"tail"}, "bridge --computer desk sessions")

	desk.shell(desk.work, firstCommit)
	here.succeeds("ask", "--mode", "fake", "--cwd", desk.work, "--worktree", "Apart")
	tree := desk.worktrees()[0].Cwd
	contains(t, here.succeeds("run", "--cwd", tree, "pwd"), tree)
	here.succeeds("ask", "--mode", "fake", "--cwd", tree, "In the same worktree")
	here.fails([]string{"run", "--cwd", "~/else", "pwd"}, desk.home+"/else is outside")
	here.fails([]string{"ask", "--mode", "fake", "--cwd", "~/else", "Hello"}, desk.home+"/else is outside")

	here.succeeds("computers", "rename", "desk", "office")
	contains(t, here.succeeds("computers", "remove", "office"), "its token is revoked")
	contains(t, desk.succeeds("devices"), "No devices")

	link, _ = desk.invite()
	var saved struct{ DeviceID string }
	must(t, json.Unmarshal([]byte(here.succeeds("computers", "add", "--json", "--name", "desk", link)), &saved))
	desk.succeeds("devices", "revoke", saved.DeviceID)
	here.fails([]string{"sessions"}, "refused the token", "bridge computers add")
	contains(t, here.succeeds("computers"), "revoked")
	desk.stop()
	contains(t, here.succeeds("computers"), "unreachable")
	contains(t, here.succeeds("computers", "remove", "desk"), "bridge devices revoke "+saved.DeviceID)
}

func TestAnotherBridgeAtASavedAddressGetsNoTokenAndNoName(t *testing.T) {
	here := setUp(t)
	desk, other := newWorld(t).onlyFake().start(), newWorld(t).onlyFake().start()
	var far atomic.Pointer[bridge]
	far.Store(desk)
	tunnel := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		to, _ := url.Parse(far.Load().httpURL())
		r.SetURL(to)
	}})
	defer tunnel.Close()
	_, code := desk.invite()
	here.succeeds("computers", "add", "--name", "desk", tunnel.URL, code)

	far.Store(other)
	here.fails([]string{"--computer", "desk", "sessions"}, "another server answers", "was not sent")
	contains(t, here.succeeds("computers"), "address taken")
	_, code = other.invite()
	here.fails([]string{"computers", "add", "--name", "desk", tunnel.URL, code}, `another computer is saved as "desk"`)
	var added struct{ Name string }
	must(t, json.Unmarshal([]byte(here.succeeds("computers", "add", "--json", tunnel.URL, code)), &added))
	here.succeeds("--computer", added.Name, "sessions")

	far.Store(desk)
	here.succeeds("--computer", "desk", "sessions")
	contains(t, here.succeeds("computers", "remove", added.Name), "was not revoked", "another server answers")
	if logs := desk.output.String() + other.output.String(); strings.Contains(logs, "the token is wrong") {
		t.Errorf("a token went to a server that did not issue it:\n%s", logs)
	}
}

// Codex's sandbox has no rule for a path that is missing when it starts.
func TestTheDirectoryForTokensExistsBeforeAnyAgentStarts(t *testing.T) {
	b := setUp(t)
	b.env = append(b.env, "XDG_CONFIG_HOME="+b.root+"/new")
	b.start("--config", b.home+"/.config/bridge/config.toml")
	info, err := os.Stat(b.root + "/new/bridge")
	if must(t, err); info.Mode().Perm() != 0o700 {
		t.Errorf("it has mode %v", info.Mode())
	}
}

func TestNeitherACodeNorATokenFollowsARedirect(t *testing.T) {
	b := setUp(t)
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	b.fails([]string{"computers", "add", moved.URL, "ABCD-EFGH-JKLM"}, "307")
	b.write(b.home+"/.config/bridge/computers/moved.json", `{"url": "`+moved.URL+`/", "token": "secret"}`)
	b.fails([]string{"sessions", "--computer", "moved"}, "307")
	if reached.Load() {
		t.Error("the redirect was followed")
	}
}

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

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
	here.fails([]string{"computers", "add", strings.Replace(link, "127.0.0.1", "localhost", 1)}, `already saved as "desk"`)
	if saved, devices := here.succeeds("computers"), desk.succeeds("devices"); strings.Count(saved, "connected") != 1 || strings.Count(devices, "bridge on ") != 1 {
		t.Errorf("after pairing three times:\n%s\n%s", saved, devices)
	}
	info, err := os.Stat(here.home + "/.config/bridge/computers/desk.json")
	if must(t, err); info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file has mode %v", info.Mode())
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

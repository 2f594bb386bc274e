package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// A diagnosis has a line for each finding: "SUBJECT CHECK STATUS: DETAIL | FIX [LOOKED]".
type diagnosis []string

// doctor runs the command, and checks what holds for every report.
func (b *bridge) doctor(args ...string) (lines diagnosis) {
	b.t.Helper()
	if b.server == nil {
		b.write(b.home+"/.config/bridge/config.toml", testenv.Config(b.config))
		args = append([]string{"--listen", "127.0.0.1:0"}, args...)
	}
	stdout, stderr, code := b.run(append([]string{"doctor", "--json"}, args...)...)
	var report struct {
		OK       bool
		Findings []checkup.Finding
	}
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || stderr != "" {
		b.t.Fatalf("%v: %s%s", err, stdout, stderr)
	}
	failed := 0
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s | %s %s", f.Subject, f.Check, f.Status, f.Detail, f.Fix, f.Looked))
		if f.Status == checkup.Failure {
			failed = 1
		}
		if f.Fix == "" && (f.Status == checkup.Failure || f.Status == checkup.Warning) {
			b.t.Errorf("no fix for %+v", f)
		}
	}
	if code != failed || report.OK != (failed == 0) || strings.Contains(stdout, testenv.Key) || strings.Contains(stdout, chatKey) {
		b.t.Errorf("exit code %d, or a key, with:\n%s", code, stdout)
	}
	return lines
}

// has fails the test unless a line starts so, and has all the parts.
func (d diagnosis) has(t *testing.T, start string, parts ...string) {
	t.Helper()
	for _, line := range d {
		if strings.HasPrefix(line, start) {
			contains(t, line, parts...)
			return
		}
	}
	t.Errorf("no %q among:\n%s", start, strings.Join(d, "\n"))
}

func (d diagnosis) isHealthy(t *testing.T) {
	t.Helper()
	if all := strings.Join(d, "\n"); strings.Contains(all, " failure: ") || strings.Contains(all, " warning: ") {
		t.Errorf("trouble in:\n%s", all)
	}
}

// withoutAgents makes a world in which none is installed, and returns its PATH.
func (b *bridge) withoutAgents() string {
	b.config = map[string]string{}
	return b.barePath()
}

func fingerprints(dirs ...string) map[string][32]byte {
	files := map[string][32]byte{}
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				files[path] = sha256.Sum256([]byte(read(path)))
			}
			return nil
		})
	}
	return files
}

func TestDoctorTriesTheRealAgentsAndChangesNothing(t *testing.T) {
	b := setUp(t).withFake()
	chat := b.withChat()
	watched := []string{b.work, b.data, b.home + "/.gemini", b.home + "/.codex/config.toml", b.home + "/.codex/sessions", b.home + "/.claude/projects"}
	before := fingerprints(watched...)
	d := b.doctor()
	d.isHealthy(t)
	for agent, table := range map[string]string{"Codex": "codex", "Claude": "claude", "Gemini": "agents.gemini"} {
		d.has(t, agent+" program ok", " at "+testenv.Executable(table))
		d.has(t, agent+" login ok")
	}
	d.has(t, "Codex program ok: 0.")
	d.has(t, "Gemini program ok: 0.")
	d.has(t, "Codex sandbox ok", "made a commit")
	d.has(t, "Claude sandbox ok", "made a commit")
	d.has(t, "fake program ok")
	d.has(t, "Assistant endpoint ok", "small at "+chat.URL)
	d.has(t, "Bridge server note", "not running")
	d.has(t, "Bridge reachability note", "only from this computer")
	if after := fingerprints(watched...); !maps.Equal(before, after) {
		t.Errorf("files changed from\n%v\nto\n%v", before, after)
	}
	if left, _ := filepath.Glob(b.root + "/tmp/bridge-*"); len(left) > 0 || len(b.model.Requests()) > 0 || strings.Contains(b.fakeReceived(), "session/new") {
		t.Errorf("it left %q, asked the agents' model %d times, and sent %s", left, len(b.model.Requests()), b.fakeReceived())
	}
}

func TestDoctorFindsMissingLoginsAndBrokenSandboxes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it breaks bubblewrap")
	}
	b := setUp(t)
	b.installNode(b.home + "/.local/bin")
	b.write(b.barePath("bwrap")+"/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
	// A wrapper that runs the command with no sandbox at all.
	b.write(b.root+"/codex", fmt.Sprintf("#!/bin/sh\n[ \"$1\" != sandbox ] || exec sh trial.sh\nexec '%s' \"$@\"\n", testenv.Program("codex")))
	b.config["codex"] = testenv.Command(b.root + "/codex")
	for _, table := range []string{"agents.opencode", "agents.qwen", "agents.copilot"} { // whose logins are not checked
		delete(b.config, table)
	}
	b.env = append(b.env, "ANTHROPIC_API_KEY=", "GEMINI_API_KEY=")
	settings := b.home + "/.codex/config.toml"
	b.write(settings, strings.Replace(read(settings), `env_key = "SCRIPTED_API_KEY"`, "requires_openai_auth = true", 1))
	d := b.doctor()
	d.has(t, "Codex login failure", "codex login")
	d.has(t, "Claude login failure", "claude auth login")
	d.has(t, "Gemini login failure", "GEMINI_API_KEY")
	d.has(t, "Codex sandbox failure", "read and wrote a file outside")
	d.has(t, "Claude sandbox failure", "uid map: Permission denied", "user namespaces")
}

func TestDoctorTellsAChoiceFromAMistake(t *testing.T) {
	b := setUp(t)
	system := b.withoutAgents()
	d := b.doctor()
	d.has(t, "Any agent program warning", "none is installed")
	d.has(t, "Codex program note", system, "~/.local/bin", "npm install -g @openai/codex")
	d.has(t, "Assistant endpoint note", "[assistant]", "base_url")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	b.write(system+"/bridge", "#!/bin/sh\necho ran >"+b.root+"/ran\n")
	b.write(b.data+"/bridge.db", strings.Repeat("not a database ", 100))
	b.config["agents.absent"], b.config["agents.mute"] = testenv.Command("absent"), testenv.Command("sh", "-c", "echo usage >&2; exit 2")
	chat := b.withChat()
	chat.Script(reply{testmodel.Fail(401)})
	d = b.doctor("--mode", "Claude", "--workspace", "~", "--listen", taken.Addr().String())
	d.has(t, "Bridge command warning", system+"/bridge", "iproute2", "before "+system)
	d.has(t, "Bridge config warning", "~/.ssh")
	d.has(t, "Bridge database failure", "backup")
	d.has(t, "Bridge port failure", "another program is listening")
	d.has(t, "Claude program failure", "new sessions start in the mode claude")
	d.has(t, "absent program failure", "[agents.absent]")
	d.has(t, "mute program failure", "usage", "speaks ACP")
	d.has(t, "Assistant endpoint failure", "401", "api_key_env")
	if read(b.root+"/ran") != "" {
		t.Error("it ran the other bridge")
	}

	chat.Close()
	d = b.doctor("--workspace", "gone", "--mode", "typo", "--tls-cert", "README.md", "--tls-key", "README.md")
	d.has(t, "Bridge config failure", b.work+"/gone does not exist", `"typo"`)
	d.has(t, "Bridge certificate failure", "PEM")
	d.has(t, "Assistant endpoint failure", "cannot be reached", "start the model's server")

	b.write(b.root+"/bad.toml", "acess = 'full'")
	page, _, code := b.run("doctor", "--listen", "127.0.0.1:0", "--config", b.root+"/bad.toml")
	if contains(t, page, "FAILURE  config", `unknown key "acess"`, "Fix: correct that in", "2 failures, 1 warning."); code != 1 {
		t.Errorf("exit code %d", code)
	}
}

func TestDoctorExaminesTheServerThatRuns(t *testing.T) {
	b := setUp(t)
	b.withoutAgents()
	var behind atomic.Pointer[url.URL]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if target := behind.Load(); target != nil {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer proxy.Close()
	b.write(b.work+"/own.toml", "[agents.tool]\n"+testenv.Command("tool"))
	b.write(b.work+"/app/file", "")
	b.start("--config", "own.toml", "--data-dir", b.data, "--workspace", "app", "--public-url", proxy.URL).dial().New("")
	b.work = b.root // from here on, commands run elsewhere, and with more than the server has
	b.withFake().link(b.root+"/extra/tool", filepath.Dir(binary)+"/fakeagent")
	b.env = append(b.env, b.env[1]+":"+b.root+"/extra", "CODEX_API_KEY="+testenv.Key)

	d := b.doctor()
	d.has(t, "Bridge config ok", "/work/own.toml", "/work/app")
	d.has(t, "Bridge database ok", "is sound")
	d.has(t, "Bridge port ok", b.url)
	d.has(t, "Bridge server failure", "tool is available here, but not to the server")
	d.has(t, "Bridge server warning", "without CODEX_API_KEY")
	d.has(t, "Bridge reachability failure", "502", "--public-url")

	address, err := url.Parse(strings.Replace(strings.TrimSuffix(b.url, "/acp"), "ws", "http", 1))
	must(t, err)
	behind.Store(address)
	b.env = append(b.env, "BRIDGE_TOKEN=wrong")
	d = b.doctor("--workspace", "tmp")
	d.has(t, "Bridge config ok", "/work/own.toml", "under "+b.root+"/tmp |")
	d.has(t, "Bridge reachability ok", proxy.URL)
	d.has(t, "Bridge server failure", "refused the token")

	b.kill()
	_, err = os.Stat(b.data + "/bridge.db-wal")
	must(t, err)
	before := fingerprints(b.data)
	d = b.doctor("--workspace", "tmp")
	d.isHealthy(t)
	if d.has(t, "Bridge database ok", "is sound"); !maps.Equal(before, fingerprints(b.data)) {
		t.Error("it changed what the killed server left")
	}
}

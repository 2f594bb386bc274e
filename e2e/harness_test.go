// Package e2e tests the built binary from outside, with the real agents and the
// official clients. Only the model is scripted.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

type (
	object = testclient.Object
	reply  = testmodel.Reply
)

// binary is the program under test, with the race detector if the tests have it.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bridge-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "bridge")
	if err := build(binary, "acpbridge/cmd/bridge", raceFlag()); err != nil {
		panic(err)
	}
	m.Run()
}

// build builds a program. It leaves out what only a debugger needs, which is half the linker's work.
func build(path, pkg string, flags ...string) error {
	args := slices.Concat([]string{"build", "-o", path, "-ldflags=-s"}, flags, []string{pkg})
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	return nil
}

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// raceFlag returns the flag with which a build finds its packages in the cache that the tests have filled.
func raceFlag() string { return fmt.Sprint("-race=", hasRaceDetector()) }

var buildPlain = sync.OnceValue(func() error { return build(binary+"-plain", "acpbridge/cmd/bridge") })

// plain has the test use a build without the race detector, which multiplies memory and slows a flood to a trickle.
func (b *bridge) plain() *bridge {
	b.t.Helper()
	if hasRaceDetector() {
		must(b.t, buildPlain())
		b.program = binary + "-plain"
	}
	return b
}

// A bridge is one test's world: directories, a model, and a server once started.
type bridge struct {
	t                      *testing.T
	ctx                    context.Context // ends after the server has had its chance to stop
	root, home, work, data string
	model                  *testmodel.Model
	program                string // the binary, unless a test needs another build
	env                    []string
	user                   *syscall.Credential // nil for the one who runs the tests
	config                 map[string]string   // the body of each table; "" is the top level
	hostWait               int                 // in seconds; with 0, agents and terminals end with a killed server

	server     *exec.Cmd
	exited     chan struct{}
	output     *output // of the latest server
	url, token string
}

// setUp makes a world whose server is not yet started.
func setUp(t *testing.T) *bridge {
	t.Helper()
	t.Parallel()
	return newWorld(t)
}

// newWorld is [setUp] for a test that is parallel already, and needs one more computer.
func newWorld(t *testing.T) *bridge {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	b := &bridge{t: t, program: binary, root: root, home: root + "/home", work: root + "/work", data: root + "/data", model: testmodel.Start()}
	t.Cleanup(b.model.Close)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	b.ctx = ctx
	t.Cleanup(cancel)
	b.write(b.work+"/README.md", "# Demo\n")
	must(t, os.Mkdir(root+"/tmp", 0o700))
	b.env, err = testenv.Home(b.home, b.model.URL)
	must(t, err)
	b.env = append(b.env, "TMPDIR="+root+"/tmp", "GORACE=atexit_sleep_ms=0")
	b.config = testenv.Agents()
	t.Cleanup(b.tearDown)
	return b
}

func (b *bridge) tearDown() {
	if b.server != nil {
		b.stop()
	}
	b.checkNothingRuns()
	_, _ = hostproc.Open(b.data).StopAll("the test has failed")
}

// command returns a run of the binary in this world.
func (b *bridge) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, b.program, args...)
	cmd.Dir, cmd.Env = b.work, append(slices.Clone(b.env), "BRIDGE_DATA_DIR="+b.data)
	if b.user != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: b.user}
	}
	return cmd
}

// run runs a command of the binary to its end.
func (b *bridge) run(args ...string) (stdout, stderr string, code int) {
	return finish(b.command(args...))
}

func finish(cmd *exec.Cmd) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", err.Error(), -1
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// start runs the server on a free port, and waits until it serves.
func (b *bridge) start(args ...string) *bridge {
	b.t.Helper()
	b.writeConfig()
	b.launch(b.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
	b.output.await(b.t, "Bridge is listening")
	note, err := datadir.Dir(b.data).Server()
	must(b.t, err)
	b.url = note.URL
	b.token, _ = datadir.Dir(b.data).Token() // there is none with BRIDGE_TOKEN
	return b
}

func (b *bridge) writeConfig() {
	tables := maps.Clone(b.config)
	tables[""] += fmt.Sprint("\nhost_wait_seconds = ", b.hostWait)
	b.write(b.home+"/.config/bridge/config.toml", testenv.Config(tables))
}

// surviving lets agents and terminals outlive a killed server, as they do by default.
func (b *bridge) surviving() *bridge {
	b.hostWait = 600
	return b
}

// hosts returns the hosts in the data directory, dead ones too.
func (b *bridge) hosts() []hostproc.Host {
	b.t.Helper()
	hosts, err := hostproc.Open(b.data).List()
	must(b.t, err)
	return hosts
}

// launch starts a command as this world's server.
func (b *bridge) launch(server *exec.Cmd) {
	b.t.Helper()
	exited := make(chan struct{})
	b.output = watch(server)
	must(b.t, server.Start())
	b.server, b.exited = server, exited
	go func() {
		defer close(exited)
		_ = server.Wait()
	}()
}

// stop ends the server as a service manager would.
func (b *bridge) stop() {
	b.t.Helper()
	if code := b.signal(syscall.SIGTERM); code != 0 {
		b.t.Errorf("the server exited with %d:\n%s", code, b.output)
	}
}

// kill ends the server with no warning. Unless its hosts are to survive, it waits for their end.
func (b *bridge) kill() {
	if b.signal(syscall.SIGKILL); b.hostWait == 0 {
		for _, host := range b.hosts() {
			host.AwaitExit()
		}
	}
}

// killWithHosts kills the server and its hosts, so that no agent is closed in good order.
func (b *bridge) killWithHosts() {
	hosts := b.hostPids()
	_ = b.server.Process.Signal(syscall.SIGSTOP) // or it would clean up after them
	for _, pid := range hosts {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	b.kill()
}

func (b *bridge) signal(signal syscall.Signal) int {
	_ = b.server.Process.Signal(signal)
	<-b.exited
	defer func() { b.server = nil }()
	if log := b.output.String(); strings.Contains(log, "DATA RACE") || b.token != "" && strings.Contains(log, b.token) {
		b.t.Errorf("the server's output has a race or the token:\n%s", log)
	}
	return b.server.ProcessState.ExitCode()
}

// dial connects a client.
func (b *bridge) dial() *testclient.Client {
	b.t.Helper()
	return testclient.Dial(b.t, b.url, b.token)
}

// open connects a client and creates a session in a mode, with pairs of option and value.
func (b *bridge) open(mode string, options ...string) testclient.Session {
	b.t.Helper()
	return b.dial().New(b.work, append([]string{"mode", mode}, options...)...)
}

// replay returns a session's whole timeline, as a new client gets it.
func (b *bridge) replay(id string) testclient.Timeline {
	b.t.Helper()
	s := b.dial().Session(id)
	defer s.Close()
	s.Load(nil)
	return s.Timeline()
}

// processes describes what runs in this world, zombies included, but for what
// the test started itself.
func (b *bridge) processes() (found []string) {
	pids, err := ps.Pids()
	must(b.t, err)
	for _, pid := range pids {
		p := &ps.Process{Pid: pid}
		env, _ := p.Environ()
		dir, _ := p.Cwd()
		parent, err := p.Ppid()
		if err != nil || int(parent) == os.Getpid() {
			continue
		}
		if slices.Contains(env, "HOME="+b.home) || strings.HasPrefix(dir, b.root) || b.server != nil && int(parent) == b.server.Process.Pid {
			line, _ := p.Cmdline()
			found = append(found, fmt.Sprintf("%d %.200s", pid, line))
		}
	}
	return found
}

// runs reports whether a process of this world has the given command line.
func (b *bridge) runs(command string) bool {
	return slices.ContainsFunc(b.processes(), func(p string) bool {
		_, line, _ := strings.Cut(p, " ")
		return line == command
	})
}

// isHost reports whether a line of [bridge.processes] is a host's.
func isHost(process string) bool { return strings.Contains(process, " bridge-host ") }

func (b *bridge) hostPids() (pids []int) {
	for _, process := range b.processes() {
		if pid, _, _ := strings.Cut(process, " "); isHost(process) {
			n, _ := strconv.Atoi(pid)
			pids = append(pids, n)
		}
	}
	return pids
}

// checkNothingRuns gives a running server time to look at the installed agents, and
// its hosts time to exit, which they do once their agent's end is stored.
func (b *bridge) checkNothingRuns() {
	b.t.Helper()
	if b.server != nil {
		b.awaitAgents()
	}
	poll(func() bool {
		left := b.processes()
		isOther := func(p string) bool { return !isHost(p) && !strings.HasSuffix(p, " ") } // one that is exiting has no command line
		return b.server == nil || len(left) == 0 || slices.ContainsFunc(left, isOther)
	})
	if left := b.processes(); len(left) > 0 {
		b.t.Errorf("still running:\n%s", strings.Join(left, "\n"))
	}
}

// awaitAgents waits until the server has finished looking at the installed agents.
func (b *bridge) awaitAgents() {
	b.t.Helper()
	b.output.await(b.t, "Ready.")
}

func (b *bridge) write(path, content string) {
	b.t.Helper()
	must(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b.t, os.WriteFile(path, []byte(content), 0o755))
}

// read returns a file's content, or "" if there is no such file.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// An output gathers what a running command prints.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func watch(cmd *exec.Cmd) *output {
	o := &output{}
	cmd.Stdout, cmd.Stderr = o, o
	return o
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) await(t *testing.T, text string) {
	t.Helper()
	if !poll(func() bool { return strings.Contains(o.String(), text) }) {
		t.Fatalf("%q was never printed:\n%s", text, o)
	}
}

// eventually waits for a state of the machine, which sends no events.
func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	if !poll(ok) {
		t.Fatalf("timed out waiting for %s", what)
	}
}

func poll(ok func() bool) bool {
	for deadline := time.Now().Add(testclient.Timeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ok() {
			return true
		}
	}
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contains fails the test unless text has all the parts.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// sees fails the test unless the model's latest request has all the parts.
func (b *bridge) sees(parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if request := b.model.Last(); !testmodel.Holds(request, part) {
			b.t.Errorf("the model was not sent %q", part)
		}
	}
}

// neverSaw fails the test if any request to the model had one of the secrets.
func (b *bridge) neverSaw(secrets ...string) {
	b.t.Helper()
	for _, secret := range secrets {
		if b.model.Saw(secret) {
			b.t.Errorf("%q reached the model", secret)
		}
	}
}

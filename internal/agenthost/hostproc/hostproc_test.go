package hostproc

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"acpbridge/internal/process"
)

func TestMain(m *testing.M) {
	if Role() != "" {
		echoHost()
		syscall.Exit(0)
	}
	m.Run()
}

// echoHost keeps a program, answers each frame with its setup and both pids, and leaves its reason behind.
func echoHost() {
	var setup string
	self, err := Join(7, &setup)
	if err != nil {
		panic(err)
	}
	program, _ := process.Start(process.Spec{Command: []string{"sh", "-c", "(setsid env -i sh -c 'echo $$; exec sleep 300' &); read _"}})
	stray, _ := program.Stdout().ReadBytes('\n')
	reason := self.Serve(func(c *Conn) bool {
		for {
			kind, body, err := c.Read()
			if err != nil || string(body) == "done" {
				return err == nil
			}
			slog.Info("echoing", "bytes", len(body))
			_ = c.Write(kind, []byte(setup+" "+strconv.Itoa(os.Getpid())+" "+string(stray)))
		}
	})
	program.Close()
	_ = self.Leave(func(w io.Writer) error {
		if _, err := io.WriteString(w, reason); setup != "full" {
			return err
		}
		return syscall.ENOSPC
	})
}

type echo struct {
	Host
	conn       *Conn
	pid, stray int
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, wait time.Duration) *Dir {
	t.Helper()
	d := Open(path)
	check(t, d.SetWait(wait))
	t.Cleanup(func() { _, _ = d.StopAll("the test ended") })
	return d
}

func start(t *testing.T, d *Dir, id, setup string) (e echo) {
	t.Helper()
	var err error
	e.Host, e.conn, err = d.Start(id, Note{Kind: "echo", Title: "Echo"}, setup)
	check(t, err)
	t.Cleanup(e.conn.Close)
	words := ask(t, e.conn)
	e.pid, _ = strconv.Atoi(words[1])
	e.stray, _ = strconv.Atoi(words[2])
	return e
}

func ask(t *testing.T, c *Conn) []string {
	t.Helper()
	check(t, c.Write(FirstKind, make([]byte, 200_000)))
	_, body, err := c.Read()
	check(t, err)
	return strings.Fields(string(body))
}

func (e echo) checkGone(t *testing.T) {
	t.Helper()
	if stray := syscall.Kill(e.stray, 0) == nil; e.Alive() || stray {
		t.Errorf("the host lives: %v; what it started lives: %v", e.Alive(), stray)
	}
}

func (e echo) checkLeft(t *testing.T, want string, wantWhole bool) {
	t.Helper()
	e.AwaitExit()
	e.checkGone(t)
	file, whole, err := e.Remains()
	check(t, err)
	defer file.Close()
	if got, _ := io.ReadAll(file); !strings.Contains(string(got), want) || whole != wantWhole {
		t.Errorf("it left %q, whole: %v", got, whole)
	}
}

func TestTheNextServerTakesOverEvenByALongPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("d", 200), strings.Repeat("e", 200))
	e := start(t, open(t, path, time.Hour), "one", "s3cret")
	hosts, err := Open(path).List()
	if check(t, err); len(hosts) != 1 || hosts[0].Title != "Echo" || !hosts[0].Alive() {
		t.Fatalf("listed %+v", hosts)
	}
	conn, err := hosts[0].Connect()
	check(t, err)
	defer conn.Close()
	if got := ask(t, conn)[0]; got != "s3cret" || conn.Link != 7 || conn.Build != Build() {
		t.Errorf("got %q, link %d, build %s", got, conn.Link, conn.Build)
	}
	if _, _, err := e.conn.Read(); !errors.Is(err, io.EOF) {
		t.Errorf("the first server reads %v", err)
	}
	p := &ps.Process{Pid: int32(e.pid)}
	shown, _ := p.Cmdline()
	env, _ := p.Environ()
	files, _ := filepath.Glob(e.file("*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		env = append(env, string(content))
	}
	if group, _ := syscall.Getpgid(e.pid); shown != "bridge-host echo one" || group != e.pid || strings.Contains(strings.Join(env, " "), "s3cret") {
		t.Errorf("it runs as %q in group %d, or its setup can be read", shown, group)
	}
	check(t, conn.Write(FirstKind, []byte("done")))
	e.checkLeft(t, "", true)
}

func TestOnlyTheSecretOpensAHost(t *testing.T) {
	e := start(t, open(t, t.TempDir(), time.Hour), "one", "x")
	for _, first := range []hello{{Intent: intentServe}, {Intent: intentStop, Secret: "wrong"}, {Reason: strings.Repeat("x", maxHello)}} {
		socket, err := dial(e.path())
		check(t, err)
		if _, err := e.handshake(socket, first); err == nil {
			t.Errorf("admitted: %.100v", first)
		}
	}
	if info, _ := os.Stat(e.path()); ask(t, e.conn)[0] != "x" || info.Mode().Perm() != 0o700 {
		t.Errorf("the directory is %v", info.Mode())
	}
}

func TestAHostEndsWithoutAServer(t *testing.T) {
	for name, c := range map[string]struct {
		wait          time.Duration
		end           func(*Dir, echo)
		setup, reason string
	}{
		"at once":        {0, func(_ *Dir, e echo) { e.conn.Close() }, "x", "host_wait_seconds is 0"},
		"after its wait": {time.Hour, func(d *Dir, e echo) { _ = d.SetWait(time.Second); e.conn.Close() }, "x", "within 1 s"},
		"when stopped":   {time.Hour, func(d *Dir, e echo) { e.conn.Close(); _, _ = d.StopAll("so I said") }, "x", "so I said"},
		"on SIGTERM":     {time.Hour, func(_ *Dir, e echo) { _ = syscall.Kill(e.pid, syscall.SIGTERM) }, "x", "signal"},
		"on a full disk": {0, func(_ *Dir, e echo) { e.conn.Close() }, "full", "is 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t, t.TempDir(), c.wait)
			e := start(t, d, "one", c.setup)
			c.end(d, e)
			e.checkLeft(t, c.reason, c.setup != "full")
		})
	}
}

func TestAHandoverCountsOnlyForTheServerThatAnnouncedIt(t *testing.T) {
	path := t.TempDir()
	d := open(t, path, 0)
	_, err := d.Handover()
	check(t, err)
	e := start(t, d, "one", "x")
	if wait := (&Self{dir: e.path()}).waitAfter(caller{hello: d.hello(intentServe)}); wait != handoverWait {
		t.Errorf("it would wait %v", wait)
	}
	e.conn.Close()
	conn, err := Open(path).Host("one").Connect()
	check(t, err)
	ask(t, conn)
	conn.Close()
	e.checkLeft(t, "is 0", true)
}

func TestAStoppedHostIsNoticedAndKilledWithAllItStarted(t *testing.T) {
	t.Parallel()
	e := start(t, open(t, t.TempDir(), time.Hour), "one", "x")
	check(t, syscall.Kill(e.pid, syscall.SIGSTOP))
	e.conn.SetBusy(true)
	if _, _, err := e.conn.Read(); !errors.Is(err, ErrHung) {
		t.Errorf("read: %v", err)
	}
	e.Kill()
	e.checkGone(t)
	if _, _, err := e.Remains(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("remains: %v", err)
	}
}

func TestTheWatchdogIsQuietWhenIdleAndPatientUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		pings, failed := make(chan bool, 2*silentChecks), make(chan error, 1)
		w := &watchdog{socket: near, ping: func() { pings <- true }, stopped: func() bool { return false }}
		defer w.stop()
		expect := func(after time.Duration, wantPings int, wantHung bool) {
			t.Helper()
			time.Sleep(after + checkEvery/2)
			if len(pings) != wantPings || len(failed) > 0 != wantHung {
				t.Fatalf("%d pings, %d failures", len(pings), len(failed))
			}
		}
		w.arm()
		expect(time.Hour, 0, false) // the server holds the host back
		go func() {
			_, err := io.Copy(io.Discard, w)
			failed <- err
		}()
		_, _ = far.Write([]byte{0})
		expect(time.Hour, 0, false) // idle
		w.setBusy(true)
		expect(silentChecks*checkEvery, silentChecks, false)
		expect(checkEvery, silentChecks, true)
	})
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func TestAHostsLogReachesTheServers(t *testing.T) {
	var log lockedBuffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	e := start(t, open(t, t.TempDir(), time.Hour), "one", "x")
	for range 1000 {
		if ask(t, e.conn); strings.Contains(log.String(), "level=INFO msg=echoing host=Echo bytes=200000") {
			return
		}
	}
	t.Errorf("the log is %.500q", log.String())
}

func TestClaimSparesLivingHostsOnly(t *testing.T) {
	t.Setenv("BRIDGE_OWNER", "")
	path := t.TempDir()
	d := open(t, path, time.Hour)
	living, unfinished := start(t, d, "one", "x"), start(t, d, "one-more", "x")
	check(t, os.Remove(unfinished.file(noteFile)))
	check(t, Open(path).Claim(time.Hour))
	_, _, err := unfinished.conn.Read()
	if hosts, _ := d.List(); err == nil || len(hosts) != 1 || ask(t, living.conn)[0] != "x" || syscall.Kill(living.stray, 0) != nil {
		t.Errorf("the unfinished host reads %v, and the hosts are %+v", err, hosts)
	}
	unfinished.checkGone(t)
}

func TestWorkWithNoHostGoesOnAfterAHandoverButNotAfterAStop(t *testing.T) {
	data := t.TempDir()
	grace := func(before func(*Dir)) time.Duration {
		before(Open(data))
		d := Open(data)
		if err := d.Claim(time.Millisecond); err != nil {
			t.Fatal(err)
		}
		return d.Grace()
	}
	crash := grace(func(*Dir) {})
	handover := grace(func(d *Dir) { _, _ = d.Handover() })
	stop := grace(func(d *Dir) { _, _ = d.StopAll("it was told to") })
	if crash != time.Millisecond || handover < 24*time.Hour || stop != 0 {
		t.Errorf("after a crash %v, a handover %v, a stop %v", crash, handover, stop)
	}
}

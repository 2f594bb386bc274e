package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"acpbridge/acp"
	"acpbridge/internal/api/client"
	"acpbridge/internal/testkit/testclient"
)

const mib = 1 << 20

var floods = flag.Int("floods", 1, "makes the floods of TestSurvivesAnAgentThatPrintsWithoutEnd so many `times` as long")

// startCapped starts a server whose resident memory must never pass limit. The
// kernel ends it some way above that, so that a failure spares the machine.
func (b *bridge) startCapped(limit int) *bridge {
	b.t.Helper()
	b.plain().onlyFake().start()
	b.setLimit(unix.RLIMIT_DATA, uint64(limit+768*mib))
	pid := b.server.Process.Pid
	b.t.Cleanup(func() { b.checkPeak("the server", pid, limit) })
	return b
}

func (b *bridge) checkPeak(who string, pid, limit int) {
	b.t.Helper()
	_, rest, _ := strings.Cut(read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	var peak int
	if _, err := fmt.Sscan(rest, &peak); err != nil || peak<<10 > limit {
		b.t.Errorf("the memory of %s peaked at %d MiB (%v); the cap is %d", who, peak>>10, err, limit/mib)
	}
	b.t.Logf("peak memory of %s: %d MiB", who, peak>>10)
}

// setLimit changes a soft limit of the running server.
func (b *bridge) setLimit(resource int, value uint64) {
	b.t.Helper()
	var limit unix.Rlimit
	must(b.t, unix.Prlimit(b.server.Process.Pid, resource, nil, &limit))
	limit.Cur = min(value, limit.Max)
	must(b.t, unix.Prlimit(b.server.Process.Pid, resource, &limit, nil))
}

// bytesRead returns how much the hosts have read from files and pipes.
func (b *bridge) bytesRead() (sum int) {
	for _, pid := range b.hostPids() {
		var n int
		_, err := fmt.Sscanf(read(fmt.Sprintf("/proc/%d/io", pid)), "rchar: %d", &n)
		must(b.t, err)
		sum += n
	}
	return sum
}

func sizeOf(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// request formats a request for a bare socket.
func request(id int, method, params string, args ...any) []byte {
	return fmt.Appendf(nil, `{"id":%d,"method":%q,"params":{%s}}`, id, method, fmt.Sprintf(params, args...))
}

// Each agent floods a link that has stalled, beside readers that keep the database busy.
func TestSurvivesAnAgentThatPrintsWithoutEnd(t *testing.T) {
	for _, c := range []struct {
		prompt        string
		flood, memory int
	}{
		{"endless 1000 chunks", 50 * mib, 90 * mib},
		{"endless 1 calls", 20 * mib, 90 * mib},
		{"endless 1000000 calls", 50 * mib, 90 * mib},
		{"endless 65536 line", 400 * mib, 300 * mib},
		{"endless 65536 stderr", 400 * mib, 100 * mib},
	} {
		t.Run(c.prompt, func(t *testing.T) {
			b := setUp(t).startCapped(c.memory)
			s := b.dial().New(b.work)
			s.Must("session/close", s.Params(nil), nil)
			must(t, b.socket().Write(request(1, "session/prompt", `"sessionId":%q,"prompt":[{"type":"text","text":%q}]`, s.ID, c.prompt)))
			stop := b.readWithoutPause(s.ID)
			progress := func() int { return sizeOf(b.database()) + sizeOf(b.database()+"-wal") }
			if strings.HasSuffix(c.prompt, "line") || strings.HasSuffix(c.prompt, "stderr") {
				progress = b.bytesRead
			}
			eventually(t, "the flood to begin", func() bool { return progress() > 4*mib })
			b.checkServes()
			wal := 0
			for n := range *floods {
				eventually(t, "the flood to go on", func() bool {
					wal = max(wal, sizeOf(b.database()+"-wal"))
					return progress() > (n+1)*c.flood
				})
			}
			if t.Logf("peak WAL: %d MiB", wal/mib); wal > 48*mib {
				t.Errorf("the write-ahead log grew to %d MiB", wal/mib)
			}
			for _, pid := range b.hostPids() {
				b.checkPeak("a host", pid, c.memory)
			}
			stop()
			s.Cancel()
			eventually(t, "the turn to end", func() bool { return s.Try("_bridge/session/stop", s.Params(nil), nil) == nil })
			s.Prompt("Are you there?")
		})
	}
}

// readWithoutPause has two clients page through a session until stop is called.
func (b *bridge) readWithoutPause(id string) (stop func()) {
	ctx, cancel := context.WithCancel(b.ctx)
	var readers sync.WaitGroup
	for range 2 {
		socket := b.socket()
		context.AfterFunc(ctx, socket.Close)
		readers.Go(func() {
			for socket.Write(request(1, "_bridge/history", `"sessionId":%q,"limit":2000`, id)) == nil {
				if _, err := socket.Read(); err != nil {
					return
				}
			}
		})
	}
	stop = func() { cancel(); readers.Wait() }
	b.t.Cleanup(stop)
	return stop
}

func TestSurvivesAnAgentThatOpensCallsWithoutEnd(t *testing.T) {
	for _, prompt := range []string{"endless 100 open", "approvals 1025"} {
		t.Run(prompt, func(t *testing.T) {
			b := setUp(t).startCapped(100 * mib)
			s := b.dialUnchecked().New(b.work)
			timeline := s.Send(prompt).Ends(acp.Errored)
			contains(t, timeline.Notices(), "limit of 1024 open tool calls")
			timeline.CheckSettled(t)
			s.Prompt("Are you there?")
		})
	}
}

func TestSurvivesAnAgentThatForksAndDetaches(t *testing.T) {
	b := setUp(t).onlyFake().start()
	s := b.dial().New(b.work)
	for _, end := range []func(){
		func() { s.Must("_bridge/session/stop", s.Params(nil), nil) },
		func() { s.Send("crash").Ends(acp.Errored) },
		func() { s.Must("session/delete", s.Params(nil), nil) },
	} {
		s.Prompt("forks 50")
		eventually(t, "the orphans", func() bool { return len(b.processes()) > 50 })
		end()
		b.checkNothingRuns()
	}
}

// The client loads many long sessions at once, and reads none of them.
func TestSurvivesAFloodOfReplays(t *testing.T) {
	b := setUp(t).startCapped(90 * mib) // with a page of every session it would take 130
	c, socket := b.dialUnchecked(), b.socket()
	var s testclient.Session
	var loads [][]byte
	for id := range 150 {
		s = c.New(b.work)
		s.Send("/mode " + strings.Repeat("x ", 250_000)).Ends(acp.Errored) // text for the log, with no agent to start
		s.Must("session/close", s.Params(nil), nil)
		loads = append(loads, request(id, "session/load", `"sessionId":%q`, s.ID))
	}
	s.Load(object{"tail": 1})
	for _, load := range append(loads, request(150, "_bridge/session/label", `"sessionId":%q,"title":"All sent"`, s.ID)) {
		must(t, socket.Write(load))
	}
	s.Await(func(tl testclient.Timeline) bool { return bytes.Contains(tl[len(tl)-1].Raw, []byte("All sent")) })
	b.checkServes()
}

// The client asks for a great deal, and reads none of it.
func TestSurvivesAFloodOfLargeAnswers(t *testing.T) {
	b := setUp(t).startCapped(200 * mib)
	s := b.dialUnchecked().New(b.work)
	var seq int64
	for _, e := range s.Prompt("output 4000000") {
		if _, ok := e.Update.(acp.ToolCall); ok {
			seq = e.Seq
		}
	}
	var flooders []acp.Transport
	for method, params := range map[string]string{
		"_bridge/history/whole": fmt.Sprintf(`"seq":%d`, seq), "_bridge/export": `"format":"json"`, "_bridge/search": `"query":"output"`,
	} {
		socket := b.socket()
		for id := range 1000 {
			must(t, socket.Write(request(id, method, `"sessionId":%q,%s`, s.ID, params)))
		}
		must(t, socket.Write(request(1000, "_bridge/session/label", `"sessionId":%q,"title":%q`, s.ID, method)))
		s.Await(func(tl testclient.Timeline) bool { return bytes.Contains(tl[len(tl)-1].Raw, []byte(method)) })
		flooders = append(flooders, socket)
	}
	b.checkServes()
	for _, socket := range flooders {
		for range 20 {
			if answer, err := socket.Read(); err != nil || bytes.Contains(answer, []byte(`"error":`)) {
				t.Fatalf("once it read again, the client got %.200s, %v", answer, err)
			}
		}
	}
}

// Each request joins a turn that does not end, and so stays unanswered.
func TestSurvivesAFloodOfLargeRequests(t *testing.T) {
	b := setUp(t).startCapped(450 * mib)
	s := b.dial().New(b.work)
	socket, padding := b.socket(), strings.Repeat("x", 8*mib)
	for id := range 17 {
		must(t, socket.Write(request(id, "session/prompt",
			`"sessionId":%q,"prompt":[{"type":"text","text":"approvals 1"}],"_meta":{"bridge":{"promptId":"p"},"padding":"%s"}`, s.ID, padding)))
	}
	contains(t, awaitError(t, socket), `"id":15,`, "limit of 128 MiB in unanswered requests")
	b.checkServes()
	must(t, socket.Write(request(17, "session/cancel", `"sessionId":%q`, s.ID)))
	s.Await(func(tl testclient.Timeline) bool { return strings.Contains(tl.Notices(), "Cancelled") })
}

// awaitError returns the next answer that is an error.
func awaitError(t *testing.T, socket *client.Socket) string {
	t.Helper()
	defer time.AfterFunc(testclient.Timeout, socket.Close).Stop()
	for {
		message, err := socket.Read()
		must(t, err)
		if bytes.Contains(message[:min(len(message), 100)], []byte(`"error":`)) {
			return string(message)
		}
	}
}

func TestSurvivesHandshakesThatNeverEnd(t *testing.T) {
	b := setUp(t).startCapped(100 * mib)
	address, err := url.Parse(b.url)
	must(t, err)
	const promise = " HTTP/1.1\r\nHost: bridge\r\nContent-Length: 100\r\n\r\n{"
	openings := []string{"", "GET /acp HTTP/1.1\r\nUpgrade: websocket\r\n", "POST /pair" + promise, "POST /mcp" + promise, "GET /healthz" + promise}
	strangers := make([]net.Conn, 40*len(openings))
	for i := range strangers {
		strangers[i], err = net.Dial("tcp", address.Host)
		must(t, err)
		defer strangers[i].Close()
		must(t, strangers[i].SetDeadline(time.Now().Add(testclient.Timeout/2)))
		_, err = io.WriteString(strangers[i], openings[i%len(openings)])
		must(t, err)
	}
	s := b.dial().New(b.work)
	b.checkServes()
	for i, stranger := range strangers {
		if _, err := io.Copy(io.Discard, stranger); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("the server still holds a connection that sent only %q", openings[i%len(openings)])
		}
	}
	s.Prompt("A socket outlives the time for a handshake.")
}

package server

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api"
	"acpbridge/internal/attached"
	"acpbridge/internal/git/checkpoint"
	"acpbridge/internal/git/land"
	"acpbridge/internal/git/worktree"
	"acpbridge/internal/process"
	"acpbridge/internal/server/notify"
	"acpbridge/internal/server/pairing"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/terminal"
	"acpbridge/internal/terminal/termhost"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

func TestMain(m *testing.M) {
	if hostproc.Role() == termhost.Role {
		if err := termhost.Main(); err != nil {
			panic(err)
		}
		syscall.Exit(0) // os.Exit would run hooks meant for the whole program
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	dir, err := os.MkdirTemp("", "keeper-")
	if err != nil {
		panic(err)
	}
	if out, err := exec.Command("go", "build", "-o", dir, "-ldflags=-s", "acpbridge/internal/testkit/keeper").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build a keeper: %v\n%s", err, out))
	}
	process.KeeperProgram = func() (string, error) { return dir + "/keeper", nil }
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(dir)
		os.Exit(code)
	}))
}

const token = "0123456789abcdef"

type (
	timeline = testclient.Timeline
	object   = map[string]any
)

// A bridge is a server on a real socket and a real database, with two modes:
// "a", whose agents are warm, and "b", whose agents last a turn.
type bridge struct {
	t         *testing.T
	dir, path string
	url       string
	a, b      *testagent.Provider
	server    *Server
	terminals *terminal.Set
	stop      func()
	recipes   map[string]worktree.Recipe
}

func start(t *testing.T) *bridge { return startWith(t, Config{}) }

func startWith(t *testing.T, config Config, notifying ...func(*notify.Config)) *bridge {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return startAt(t, dir, filepath.Join(t.TempDir(), "db"), config, notifying...)
}

// startWithAgent lets prepare change the provider of mode "a".
func startWithAgent(t *testing.T, prepare func(*testagent.Provider)) *bridge {
	b := newBridge(t, t.TempDir(), filepath.Join(t.TempDir(), "db"))
	prepare(b.a)
	return b.serve(Config{})
}

func startAt(t *testing.T, dir, path string, config Config, notifying ...func(*notify.Config)) *bridge {
	return newBridge(t, dir, path).serve(config, notifying...)
}

func newBridge(t *testing.T, dir, path string) *bridge {
	return &bridge{t: t, dir: dir, path: path, a: testagent.New("a", session.Warm), b: testagent.New("b", session.PerTurn)}
}

func (b *bridge) serve(config Config, notifying ...func(*notify.Config)) *bridge {
	t, dir, path := b.t, b.dir, b.path
	db, err := database.Open(t.Context(), path)
	check(t, err)
	store := history.New(db)
	config.Token, config.Scratch = token, t.TempDir()
	config.Hub, err = session.Open(t.Context(), store, session.Config{Providers: []session.Provider{b.a.Provider, b.b.Provider}, Workspaces: []string{dir},
		Worktrees: worktree.Maker{Dir: workspace.Resolve(dir) + "-worktrees", Recipes: b.recipes}, Attachments: attached.Store(path + "-attachments"),
		Checkpoints: checkpoint.NewStore(t.TempDir()), GitCommand: land.Command(config.Scratch)})
	check(t, err)
	config.Terminals, err = terminal.Open(hostproc.Open(filepath.Dir(path)), []string{dir}, db)
	check(t, err)
	config.Devices, err = pairing.Open(t.Context(), db)
	check(t, err)
	watched := notify.Config{DB: db, Hub: config.Hub, Terminals: config.Terminals, Devices: config.Devices}
	for _, change := range notifying {
		change(&watched)
	}
	config.Notifier, err = notify.Open(t.Context(), watched)
	check(t, err)
	config.Page, config.Address.URL = http.NotFoundHandler(), "http://desk.example/"
	b.server, b.terminals = New(config), config.Terminals
	web := httptest.NewServer(b.server)
	b.url = web.URL
	b.stop = sync.OnceFunc(func() {
		config.Notifier.Close()
		config.Hub.Close()
		config.Terminals.Close()
		b.server.Close()
		web.Close()
		check(t, store.Close())
		equal(t, b.a.Live.Load()+b.b.Live.Load(), 0)
	})
	t.Cleanup(b.stop)
	return b
}

// restart shuts the bridge down, and starts another on its database.
func (b *bridge) restart() *bridge {
	b.stop()
	return startAt(b.t, b.dir, b.path, Config{})
}

// crash starts another bridge on what a SIGKILL would leave at this moment.
func (b *bridge) crash() *bridge {
	remains := filepath.Join(b.t.TempDir(), "db")
	b.sql(`VACUUM INTO ?`, remains)
	return startAt(b.t, b.dir, remains, Config{})
}

func (b *bridge) sql(statement string, args ...any) {
	db, err := sql.Open("sqlite", b.path+"?_pragma=busy_timeout(20000)")
	check(b.t, err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	check(b.t, err)
}

// A rawSocket is a bare WebSocket.
type rawSocket struct{ *websocket.Conn }

func (b *bridge) upgrade(path string, options *websocket.DialOptions) (rawSocket, *http.Response, error) {
	ws, response, err := websocket.Dial(b.t.Context(), b.url+path, options)
	if err == nil {
		ws.SetReadLimit(-1)
		b.t.Cleanup(rawSocket{ws}.cut)
	}
	return rawSocket{ws}, response, err
}

func (b *bridge) rawSocket() rawSocket {
	w, _, err := b.upgrade("/acp?token="+token, nil) //nolint:bodyclose // the library has
	check(b.t, err)
	return w
}

func (w rawSocket) cut() { _ = w.CloseNow() }

func (w rawSocket) Read() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*testclient.Timeout)
	defer cancel()
	kind, message, err := w.Conn.Read(ctx)
	if err == nil && kind != websocket.MessageText {
		err = errors.New("a binary frame")
	}
	return message, err
}

func (w rawSocket) Write(message []byte) error {
	return w.Conn.Write(context.Background(), websocket.MessageText, message)
}

// exchange sends a frame as it is, and returns the next one.
func exchange(t *testing.T, transport acp.Transport, frame string) string {
	t.Helper()
	check(t, transport.Write([]byte(frame)))
	answer, err := transport.Read()
	check(t, err)
	return string(answer)
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":1}}`

func (b *bridge) over(w rawSocket) *testclient.Client {
	return testclient.Over(b.t, testclient.Checked(b.t, w), w.cut)
}

func (b *bridge) dial() *testclient.Client { return b.over(b.rawSocket()).Initialize("test") }

// load opens a session on a new connection.
func (b *bridge) load(id string) testclient.Session {
	s := b.dial().Session(id)
	s.Load(nil)
	return s
}

// begin starts a turn in mode "a" that the test plays.
func (b *bridge) begin(s testclient.Session) (testclient.Turn, *testagent.Turn) {
	b.t.Helper()
	return s.Send(testagent.Manual), receive(b.t, b.a.Turns)
}

func receive[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(testclient.Timeout):
		t.Fatal("nothing came")
	}
	return v
}

// states returns how each turn stands: its stop reason, or else its state.
func states(tl timeline) string {
	var all []string
	for _, turn := range tl.Turns() {
		if turn.State == acp.TurnEnded {
			all = append(all, string(turn.StopReason))
		} else {
			all = append(all, string(turn.State))
		}
	}
	return strings.Join(all, " ")
}

func turnsAre(want string) func(timeline) bool {
	return func(tl timeline) bool { return states(tl) == want }
}

func says(want string) func(timeline) bool {
	return func(tl timeline) bool { return strings.Contains(tl.Text(acp.Agent), want) }
}

type listing struct {
	Sessions   []api.ListedSession
	NextCursor string
}

func list(c *testclient.Client, params object) (page listing) {
	c.Must("session/list", params, &page)
	return page
}

func prompt(text string) object { return object{"prompt": []acp.ContentBlock{acp.Text(text)}} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.400s\nwant %.400s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.1000q", part, text)
		}
	}
}

func refused(t *testing.T, err error, code int, cause string) {
	t.Helper()
	if e, _ := errors.AsType[*acp.Error](err); e == nil || e.Code != code || !strings.Contains(e.Message, cause) {
		t.Errorf("got %#v, want code %d and %q", err, code, cause)
	}
}

// Package tty connects the user's own terminal to one of Bridge's, and leaves it
// as it found it, however that ends.
package tty

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/text"
)

// DetachKey names the key that leaves a terminal running.
const DetachKey = "Ctrl-]"

var (
	// The key, also as terminals send it to a program that asked for kitty's or xterm's key codes.
	detach   = regexp.MustCompile(`\x1d|\x1b\[93(:\d*)*;(5|69|133|197)(:1)?u|\x1b\[27;5;93~`)
	position = regexp.MustCompile(`\x1b\[(\d+);\d+R`)
	// What a terminal sends by itself, as opposed to typing: changes of focus, the mouse, the release
	// of a key, and answers about its colours, its size and its abilities.
	reports = regexp.MustCompile(`\x1b\[(?:[IO]|<[\d;]+[Mm]|M(?s:...)|[\d:;]*:3[\d;]*[~A-Za-z]|[?>][\d;]*\$?[a-z]|[\d;]+[tn])|\x1b[\]P_][^\a\x1b]*(?:\a|\x1b\\)`)
)

// isTyping reports whether a person has a part in some input.
func isTyping(keys []byte) bool { return len(reports.ReplaceAll(keys, nil)) > 0 }

// The keys that interrupt a program, and that end its input.
const ctrlC, ctrlD = 3, 4

// readSize is the most that is typed in one request.
const readSize = 4096

// cursorTimeout is how long the user's terminal has to say where its cursor is.
const cursorTimeout = 300 * time.Millisecond

// An Exit says how a terminal's program ended.
type Exit struct {
	Code int
	// Reason says why Bridge ended it, if it did and the window does not show that.
	Reason string
}

// A Session is one use of the user's terminal.
type Session struct {
	in, out *os.File
	piped   bool        // in is no terminal. One that has closed looks the same, so this is noted at the start
	aside   *os.File    // for Bridge's own words
	keys    chan []byte // closed at the end of the input
	typed   []byte      // ahead of the program's start
	exit    chan Exit
	stained chan struct{} // the window needs a fresh screen

	mu         sync.Mutex // orders output, and guards the fields below
	ended      bool       // so the window takes no more output
	display    display
	lastRemark string // if it is on the alternate screen, which goes at the end
	terminal   size   // as last told
}

// New returns a session on the given input and output, which need not be terminals.
func New(in, out, aside *os.File) *Session {
	return &Session{
		in: in, out: out, piped: !term.IsTerminal(int(in.Fd())), display: display{out: out}, aside: aside,
		keys: make(chan []byte), exit: make(chan Exit, 1), stained: make(chan struct{}, 1),
	}
}

// Warn shows a warning about the connection, until the screen can be painted again.
func (s *Session) Warn(warning string) {
	s.say(warning)
	if term.IsTerminal(int(s.out.Fd())) && term.IsTerminal(int(s.aside.Fd())) {
		s.askForFreshScreen()
	}
}

func (s *Session) askForFreshScreen() { notify(s.stained) }

func (s *Session) say(remark string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sayLocked(remark)
}

func (s *Session) sayLocked(remark string) {
	format := "bridge: %s\n"
	if term.IsTerminal(int(s.aside.Fd())) { // which is raw, with its cursor anywhere
		format = "\r\nbridge: %s\r\n"
		if s.display.alternate {
			s.lastRemark = remark
		}
	}
	fmt.Fprintf(s.aside, format, text.Printable(remark))
}

// Size returns the window's size, cut to Bridge's limits, or zeros if it has none.
func (s *Session) Size() (cols, rows int) {
	cols, rows, err := term.GetSize(int(s.out.Fd()))
	if err != nil || cols < 2 || rows < 1 {
		return 0, 0
	}
	return min(cols, screen.MaxCols), min(rows, screen.MaxRows)
}

// CursorRow asks the terminal for its cursor's row, and returns 0 if it does not
// say. Call it only from the function given to [Session.Join].
func (s *Session) CursorRow() int {
	if !term.IsTerminal(int(s.in.Fd())) || !term.IsTerminal(int(s.out.Fd())) {
		return 0
	}
	fmt.Fprint(s.out, "\x1b[6n")
	for deadline := time.After(cursorTimeout); ; {
		select {
		case keys, open := <-s.keys:
			s.typed = append(s.typed, keys...)
			if m := position.FindSubmatch(s.typed); m != nil {
				row, _ := strconv.Atoi(string(m[1])) // too large is as good as unknown
				s.typed = bytes.Replace(s.typed, m[0], nil, 1)
				return row
			} else if !open {
				return 0
			}
		case <-deadline:
			return 0
		}
	}
}

// Handle takes the server's notifications.
func (s *Session) Handle(r *acp.Request) {
	out, ok := api.TerminalOutput.Match(r)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	if out.Cols != 0 {
		s.terminal = size{out.Cols, out.Rows}
	}
	if out.Fresh {
		s.lastRemark = ""
	}
	if s.display.show(out.Output) {
		s.askForFreshScreen()
	}
	if out.ExitCode == nil {
		return
	}
	exit := Exit{Code: *out.ExitCode}
	if s.display.alternate || s.display.window == (size{}) {
		exit.Reason = out.Reason
	}
	s.ended = true
	s.exit <- exit
}

// window returns the window's size, as of its last signal.
func (s *Session) window() size {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.display.window
}

// fits reports whether the terminal has the window's size.
func (s *Session) fits() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terminal == s.display.window
}

func (s *Session) windowChanged() {
	cols, rows := s.Size()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.display.setWindow(size{cols, rows})
	}
}

// sizeRefused notes that the terminal has not followed the window, since another viewer owns its size.
func (s *Session) sizeRefused() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.display.refused() {
		s.askForFreshScreen()
	}
}

// Join shows the terminal whose id choose returns, and types into it. It returns
// how the program ended, or nil if the user detached.
func (s *Session) Join(ctx context.Context, c *client.Client, fromStart bool, choose func() (string, error)) (id string, exit *Exit, err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if cooked, err := term.MakeRaw(int(s.in.Fd())); err == nil { // otherwise it is a pipe or a file
		defer term.Restore(int(s.in.Fd()), cooked) //nolint:errcheck // the terminal is gone
	}
	go s.readKeys()
	s.mu.Lock()
	s.display.window.cols, s.display.window.rows = s.Size()
	s.terminal = s.display.window // a new one has that size, and any other begins by saying its own
	s.mu.Unlock()
	if id, err = choose(); err != nil {
		return id, nil, err
	}
	remote := newRemote(ctx, s, c, id)
	defer remote.close()
	defer func() { s.restore(exit == nil) }()
	exit, err = s.relay(remote, fromStart, signals)
	return id, exit, err
}

// relay passes keys and signals on, until the program exits or the user detaches.
// Nothing here waits for Bridge for more than a moment.
func (s *Session) relay(remote *remote, fromStart bool, signals <-chan os.Signal) (*Exit, error) {
	refused := make(chan error, 1)
	remote.queue.add(func() {
		if err := remote.attach(fromStart); err != nil {
			remote.stop()
			refused <- err
		}
	})
	if remote.sendOrDetach(s.typed) {
		return nil, nil
	}
	midLine := false
	for inputEnded := false; ; {
		keys := s.keys
		if inputEnded || s.piped && remote.queue.len() >= pipeAhead {
			keys = nil
		}
		select {
		case <-remote.queue.taken: // there may be room again
		case err := <-refused:
			return nil, err
		case how := <-s.exit:
			return &how, nil
		case <-remote.client.Done():
			if len(s.exit) == 0 {
				return nil, remote.client.Err()
			}
		case typed, open := <-keys:
			if !open && !s.piped { // the window was closed. Ctrl-D would end a shell or an agent
				remote.flush()
				return nil, nil
			}
			if inputEnded = !open; inputEnded {
				if typed = []byte{ctrlD}; midLine { // there it only ends the line
					typed = append(typed, ctrlD)
				}
			}
			midLine = !bytes.HasSuffix(typed, []byte("\n"))
			if remote.sendOrDetach(typed) {
				return nil, nil
			}
		case <-s.stained:
			remote.queue.add(func() { _ = remote.attach(false) }) // if the terminal is gone, its last output says so
		case signal := <-signals:
			switch signal {
			case syscall.SIGWINCH:
				s.windowChanged()
				remote.queue.add(remote.reportWindow)
			case syscall.SIGINT:
				remote.send([]byte{ctrlC})
			default: // the window was closed, and the program goes on
				remote.flush()
				return nil, nil
			}
		}
	}
}

// readKeys lasts as long as the program does: a read of a terminal cannot be interrupted.
func (s *Session) readKeys() {
	defer close(s.keys)
	for buffer := make([]byte, readSize); ; {
		n, err := s.in.Read(buffer)
		if err != nil {
			return
		}
		s.keys <- bytes.Clone(buffer[:n])
	}
}

// restore ends the output, and leaves the window fit for a shell.
func (s *Session) restore(midway bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended = true; term.IsTerminal(int(s.out.Fd())) {
		s.display.restore(midway)
	}
	if s.lastRemark != "" {
		s.sayLocked(s.lastRemark)
	}
}

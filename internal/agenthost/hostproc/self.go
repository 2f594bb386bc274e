package hostproc

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// handoverWait is the least that a host waits after [Dir.Handover]. The next server may have a database to migrate.
	handoverWait = 2 * time.Minute
	// helloLimit and maxHello bound what a connection can cost before it has shown the secret.
	helloLimit, maxHello = time.Minute, 4 << 10
	// acceptPause keeps a host that is out of file descriptors from spinning.
	acceptPause = 100 * time.Millisecond
)

// Role returns the Kind of host that this process was started as, or "" if it is none.
func Role() string {
	if len(os.Args) > 1 && os.Args[0] == programName {
		return os.Args[1]
	}
	return ""
}

// Self is a host's own end.
type Self struct {
	greeting greeting
	secret   string
	dir      string
	listener net.Listener
	log      *logQueue
	callers  chan caller
	signals  chan os.Signal
}

// A caller is a connection that has shown the secret.
type caller struct {
	hello
	conn *Conn
}

// Join makes a process that has a [Role] a host that speaks the given link version,
// and decodes its setup. From then on, what it logs goes to its server.
func Join(link int, setup any) (*Self, error) {
	syscall.CloseOnExec(lockFD)
	_ = os.WriteFile("/proc/self/comm", []byte(programName), 0) // on Linux, ps would call it "exe"
	s := &Self{greeting: greeting{link, Build(), int32(os.Getpid())}, callers: make(chan caller, 1), signals: make(chan os.Signal, 1)}
	signal.Notify(s.signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	listenerFile, serverFile := os.NewFile(listenerFD, "listener"), os.NewFile(serverFD, "server")
	defer listenerFile.Close()
	defer serverFile.Close()
	socket, err := net.FileConn(serverFile)
	if err != nil {
		return nil, fmt.Errorf("a host is started only by bridge serve: %w", err)
	}
	if s.listener, err = net.FileListener(listenerFile); err != nil {
		return nil, err
	}
	first := caller{conn: &Conn{socket: socket, frames: NewFrameReader(socket)}}
	if err = first.conn.readJSON(kindHello, &first.hello); err == nil {
		err = json.Unmarshal(first.Setup, setup)
	}
	if err != nil {
		return nil, fmt.Errorf("read the setup: %w", err)
	}
	s.secret, s.dir, s.log, first.Setup = first.Secret, first.Dir, captureLog(first.Level), nil
	s.callers <- first
	go s.accept()
	return s, nil
}

func (s *Self) accept() {
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		go func() {
			if err := s.admit(socket.(*net.UnixConn)); err != nil {
				slog.Warn("refused a connection to a host", "err", errors.Join(err, socket.Close()))
			}
		}()
	}
}

func (s *Self) admit(socket *net.UnixConn) error {
	if err := errors.Join(checkPeer(socket), socket.SetReadDeadline(time.Now().Add(helloLimit))); err != nil {
		return err
	}
	c := caller{conn: &Conn{socket: socket, frames: NewFrameReader(socket)}}
	limit := c.conn.frames.limit
	c.conn.frames.limit = maxHello
	if err := c.conn.readJSON(kindHello, &c.hello); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(c.Secret), []byte(s.secret)) != 1 {
		return errors.New("it does not have the secret")
	}
	if err := socket.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	c.conn.frames.limit = limit
	s.callers <- c
	return nil
}

// Serve calls talk with one server after another, never two at once. talk must
// return when its connection fails, and reports whether the host's job is done.
//
// If so, Serve returns "". Otherwise it returns why the host must end, as a clause
// such as "Bridge was stopped". The caller should then end what it keeps, pass
// [Self.Leave] what no server has received, and exit.
func (s *Self) Serve(talk func(*Conn) (done bool)) (reason string) {
	var (
		server  caller
		left    chan bool // nil unless talk is running
		wait    time.Duration
		expired <-chan time.Time
	)
	hangUp := func() (done bool) {
		if left != nil {
			server.conn.Close()
			done, left = <-left, nil
		}
		return done
	}
	defer func() {
		_ = os.Remove(filepath.Join(s.dir, socketFile)) // the directory may be gone
		_ = s.listener.Close()
		hangUp()
	}()
	for {
		select {
		case c := <-s.callers:
			_ = c.conn.writeJSON(kindGreeting, s.greeting) // its next read fails too
			switch c.Intent {
			case intentStop:
				return c.Reason
			case intentServe:
				if hangUp() {
					return ""
				}
				server, left, expired = c, make(chan bool, 1), nil
				go func(left chan<- bool) { left <- s.serveConn(c, talk) }(left)
			case intentSetWait:
				server.Wait = c.Wait
				c.conn.Close()
			default:
				c.conn.Close()
			}
		case done := <-left:
			if left = nil; done {
				return ""
			}
			wait = s.waitAfter(server)
			expired = time.After(wait)
			_ = os.Chtimes(filepath.Join(s.dir, lockFile), time.Time{}, time.Now().Add(wait)) // only for [Host.Deadline]
		case <-expired:
			if wait == 0 {
				return "Bridge stopped, and host_wait_seconds is 0"
			}
			return fmt.Sprintf("Bridge stopped and did not return within %d s", int(wait.Seconds()))
		case received := <-s.signals:
			return fmt.Sprintf("its host process got a signal (%v)", received)
		}
	}
}

func (s *Self) serveConn(server caller, talk func(*Conn) bool) (done bool) {
	defer s.log.forward(server.conn, server.Level)()
	defer server.conn.Close()
	return talk(server.conn)
}

// waitAfter returns how long to wait now that a server has gone.
func (s *Self) waitAfter(server caller) time.Duration {
	if leaving, err := os.ReadFile(filepath.Join(s.dir, "..", handoverFile)); err == nil && string(leaving) == server.Server {
		return max(server.Wait, handoverWait)
	}
	return server.Wait
}

// Leave stores what write writes, for [Host.Remains]. If that fails, as on a full
// disk, the next server finds as much as did fit, and learns that it is not all.
func (s *Self) Leave(write func(io.Writer) error) error {
	path := filepath.Join(s.dir, someRemainsFile)
	if err := os.Rename(filepath.Join(s.dir, noRemainsFile), path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(s.dir, remainsFile))
}

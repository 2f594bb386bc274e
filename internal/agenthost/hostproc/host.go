package hostproc

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"acpbridge/internal/process"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
)

// The files of a host; see the package's comment. The remains are renamed as they
// are written, which says how far the host got even if the disk is full.
const (
	lockFile, secretFile, socketFile, stderrFile = "lock", "secret", "socket", "stderr"
	newNoteFile, noteFile                        = "note.new", "note"
	noRemainsFile, someRemainsFile, remainsFile  = "remains.none", "remains.part", "remains"
)

const (
	// exitLimit is how long a host has to end what it keeps, which may take a few signals.
	exitLimit = 15 * time.Second
	// exitPoll is how often a lock is tried while its host ends.
	exitPoll = 2 * time.Millisecond
	// maxCrashLog is how much of a crashed host's standard error is logged.
	maxCrashLog = 16 << 10
)

// A Note says what a host is. It is stored, so it must hold no secret.
type Note struct {
	Kind   string          `json:"kind"`  // such as "agent"; see [Role]
	Title  string          `json:"title"` // for a person
	Detail json.RawMessage `json:"detail,omitempty"`

	// These are set by [Dir.Start].
	Build   string    `json:"build"`
	Started time.Time `json:"started"`
}

// A Host is a handle on a host, which may be dead or may never have existed.
type Host struct {
	ID string
	Note
	dir *Dir
}

// Host returns the host with the given id. If there is none, its note is empty.
func (d *Dir) Host(id string) Host {
	h := Host{ID: id, dir: d}
	if note, err := os.ReadFile(h.file(noteFile)); err != nil || json.Unmarshal(note, &h.Note) != nil {
		h.Note = Note{}
	}
	return h
}

func (h Host) path() string            { return filepath.Join(h.dir.path, h.ID) }
func (h Host) file(name string) string { return filepath.Join(h.path(), name) }
func (h Host) owner() process.Owner    { return process.Owner(h.dir.owner + "/host-" + h.ID) }

// Alive reports whether the host's process exists, even if it is hung or ending.
func (h Host) Alive() bool {
	lock, err := os.Open(h.file(lockFile))
	if err != nil {
		return false
	}
	defer lock.Close()
	return h.Kind != "" && errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Deadline returns when a host that has no server will stop waiting for one, or zero if it has yet to say.
func (h Host) Deadline() time.Time {
	if lock, err := os.Stat(h.file(lockFile)); err == nil && lock.ModTime().After(time.Now()) {
		return lock.ModTime()
	}
	return time.Time{}
}

// Connect takes the host over, which ends its connection to any other server.
// It fails with [ErrHung] if the host does not answer.
func (h Host) Connect() (*Conn, error) { return h.connect(h.dir.hello(intentServe)) }

// A living host that cannot be dialled is ended, so a passing lack of descriptors or space must not count.
const dialRetries, dialPause = 50, 100 * time.Millisecond

func (h Host) connect(first hello) (*Conn, error) {
	secret, err := os.ReadFile(h.file(secretFile))
	if err != nil {
		return nil, err
	}
	first.Secret = string(secret)
	socket, err := dial(h.path())
	for tries := 0; err != nil && tries < dialRetries && h.Alive() && workspace.Exists(h.file(socketFile)); tries++ {
		time.Sleep(dialPause)
		socket, err = dial(h.path())
	}
	if err != nil {
		return nil, err
	}
	return h.handshake(socket, first)
}

func (h Host) handshake(socket net.Conn, first hello) (*Conn, error) {
	c := &Conn{socket: socket, name: h.Title}
	c.watchdog = &watchdog{socket: socket, ping: func() { c.signal(kindPing) }, stopped: h.owner().Stopped}
	c.frames = NewFrameReader(c.watchdog)
	written := make(chan error, 1)
	go func() { written <- c.writeJSON(kindHello, first) }() // only a reader notices that the host is hung
	var answer greeting
	err := c.readJSON(kindGreeting, &answer)
	if err != nil {
		c.Close()
	}
	if failure := <-written; err != nil {
		return nil, fmt.Errorf("greet the host: %w", errors.Join(err, failure))
	}
	c.Link, c.Build, c.pid = answer.Link, answer.Build, answer.PID
	return c, nil
}

// Stop has the host end what it keeps and exit, whatever its link version, and kills
// it if it will not. The reason is what its [Self.Serve] returns: a clause such as
// "Bridge was stopped". Its directory stays. Stop reports whether it was hung.
func (h Host) Stop(reason string) (hung bool) {
	conn, err := h.connect(hello{Intent: intentStop, Reason: reason})
	if err == nil {
		conn.Close()
	}
	if hung = errors.Is(err, ErrHung); !hung {
		h.AwaitExit()
	}
	h.Kill()
	return hung
}

// AwaitExit waits for a host that should be ending, and kills it if that takes too long.
func (h Host) AwaitExit() {
	const pollsPerCheck = int(checkEvery / exitPoll)
	for polls := 1; h.Alive(); polls++ { // counted, as a watchdog's checks are
		if polls > int(exitLimit/exitPoll) || polls%pollsPerCheck == 0 && h.owner().Stopped() {
			h.Kill()
			return
		}
		time.Sleep(exitPoll)
	}
}

// Kill ends the host and all that it started, at once. If the host is dead, it ends what that left running.
func (h Host) Kill() { h.owner().Kill() }

// Remains opens what a dead host wrote with [Self.Leave], and reports whether
// that is all that it had. The error is [fs.ErrNotExist] if it did not try.
func (h Host) Remains() (_ *os.File, whole bool, err error) {
	name := someRemainsFile
	if whole = workspace.Exists(h.file(remainsFile)); whole {
		name = remainsFile
	}
	file, err := os.Open(h.file(name))
	return file, whole, err
}

// Remove deletes a dead host's directory, and logs what it printed if it crashed.
func (h Host) Remove() {
	if printed, _ := os.ReadFile(h.file(stderrFile)); len(printed) > 0 { // there may be no such file
		slog.Error("a host wrote to its standard error", "host", h.Title, "text", text.Abridge(string(printed), maxCrashLog))
	}
	if err := os.RemoveAll(h.path()); err != nil {
		slog.Warn("cannot remove a host's directory", "err", err)
	}
}

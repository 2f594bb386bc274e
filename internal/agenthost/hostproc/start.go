package hostproc

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"acpbridge/internal/process"
)

// programName is the argv[0] under which this executable acts as a host.
const programName = "bridge-host"

// The files that a host inherits.
const (
	lockFD = 3 + iota
	listenerFD
	serverFD
)

// Start starts a host and connects to it. The id must be new, and fit to be a file's
// name. The host gets setup, as JSON, from [Join]. With an error, nothing is left of it.
func (d *Dir) Start(id string, note Note, setup any) (Host, *Conn, error) {
	note.Build, note.Started = Build(), time.Now()
	h := Host{ID: id, Note: note, dir: d}
	err := os.MkdirAll(d.path, 0o700)
	if err == nil {
		err = os.Mkdir(h.path(), 0o700)
	}
	if err != nil {
		return h, nil, fmt.Errorf("start a host: %w", err)
	}
	conn, err := h.start(setup)
	if err != nil {
		h.Kill()
		h.Remove()
		return h, nil, fmt.Errorf("start a host: %w", err)
	}
	return h, conn, nil
}

func (h Host) start(setup any) (_ *Conn, err error) {
	first := h.dir.hello(intentServe)
	first.Secret, first.Dir = rand.Text(), h.path()
	if first.Setup, err = json.Marshal(setup); err != nil {
		return nil, err
	}
	note, err := json.Marshal(h.Note)
	if err != nil {
		return nil, err
	}
	for name, content := range map[string][]byte{newNoteFile: note, secretFile: []byte(first.Secret), noRemainsFile: nil} {
		if err := os.WriteFile(h.file(name), content, 0o600); err != nil {
			return nil, err
		}
	}
	socket, err := h.spawn()
	if err != nil {
		return nil, err
	}
	conn, err := h.handshake(socket, first)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(h.file(newNoteFile), h.file(noteFile)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// spawn starts the process. It inherits the lock and its sockets, so there is no
// moment at which it seems dead, cannot be reached, or would miss this server's death.
func (h Host) spawn() (net.Conn, error) {
	self, err := process.Executable()
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(h.file(lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	stderr, err := os.OpenFile(h.file(stderrFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	listener, err := listen(h.path())
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, hostEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer hostEnd.Close()

	cmd := &exec.Cmd{
		Path: self, Args: []string{programName, h.Kind, h.ID}, Dir: "/", Env: append(os.Environ(), h.owner().Mark()),
		Stderr: stderr, ExtraFiles: []*os.File{lock, listener, hostEnd}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	go cmd.Wait() //nolint:errcheck // only to reap it: the lock tells when it has ended
	return socket, nil
}

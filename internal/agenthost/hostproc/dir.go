package hostproc

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"acpbridge/internal/process"
	"acpbridge/internal/workspace"
)

// handoverFile names the server that has announced a handover.
const handoverFile = "handover"

// stoppedFile says that all work was ended on purpose while no server ran.
const stoppedFile = "stopped"

// A Dir holds the hosts of one data directory. Its methods are safe for concurrent use.
type Dir struct {
	path    string
	owner   string // the root of its processes' marks
	server  string // a random name for this server
	wait    atomic.Int64
	stopped bool // whether Claim found stoppedFile
}

// Open returns the hosts of a data directory, given by an absolute path. It touches no file.
func Open(dataDir string) *Dir {
	Build() // now, before an upgrade replaces the file
	owner := sha256.Sum256([]byte(workspace.Resolve(dataDir)))
	return &Dir{path: filepath.Join(dataDir, "hosts"), owner: hex.EncodeToString(owner[:8]), server: rand.Text()}
}

// Claim makes this process the directory's server. It kills all that earlier
// servers and dead hosts left running, and spares the living hosts. Those that it
// starts or connects to will wait that long for the next server. The caller must hold
// the data directory's lock, and have started no process yet.
func (d *Dir) Claim(wait time.Duration) error {
	d.wait.Store(int64(wait))
	d.stopped = os.Remove(filepath.Join(d.path, stoppedFile)) == nil
	process.ReapInherited()
	hosts, err := d.List()
	if err != nil {
		return err
	}
	each(hosts, func(h Host) {
		if h.Kind == "" {
			h.Kill()
			h.Remove()
		} else if !workspace.Exists(h.file(socketFile)) { // it is ending, and about to leave its remains
			h.AwaitExit()
		}
	})
	var living []process.Owner
	for _, h := range hosts {
		if h.Alive() {
			living = append(living, h.owner())
		}
	}
	return process.Claim(d.owner, living...)
}

// List returns the hosts, dead ones too, the oldest first. It needs no server.
// One whose start was not finished has no Kind.
func (d *Dir) List() (hosts []Host, _ error) {
	entries, err := os.ReadDir(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the hosts: %w", err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			hosts = append(hosts, d.Host(entry.Name()))
		}
	}
	slices.SortStableFunc(hosts, func(a, b Host) int { return a.Started.Compare(b.Started) })
	return hosts, nil
}

// Living returns the hosts that are alive, the oldest first.
func (d *Dir) Living() ([]Host, error) {
	hosts, err := d.List()
	return slices.DeleteFunc(hosts, func(h Host) bool { return !h.Alive() }), err
}

// StopAll is [Host.Stop] for every host, and returns those that were alive. The
// caller must hold the data directory's lock, so that no server is running.
func (d *Dir) StopAll(reason string) (stopped []Host, _ error) {
	_ = os.WriteFile(filepath.Join(d.path, stoppedFile), nil, 0o600) // without it, only a turn that had no agent yet may go on
	stopped, err := d.Living()
	each(stopped, func(h Host) { h.Stop(reason) })
	process.Owner(d.owner).KillBelow()
	return stopped, err
}

// SetWait changes how long the hosts wait for the next server.
func (d *Dir) SetWait(wait time.Duration) error {
	if d.wait.Swap(int64(wait)) == int64(wait) {
		return nil
	}
	hosts, err := d.List()
	each(hosts, func(h Host) {
		if conn, err := h.connect(d.hello(intentSetWait)); err == nil { // otherwise it is ending, or new enough to know
			conn.Close()
		}
	})
	return err
}

// Handover announces that this server is about to make way for another. When it has
// gone, the hosts wait at least [handoverWait], even those that it has yet to start.
// If it stays after all, it must call cancel.
func (d *Dir) Handover() (cancel func(), err error) {
	path := filepath.Join(d.path, handoverFile)
	if err = os.MkdirAll(d.path, 0o700); err == nil {
		err = os.WriteFile(path, []byte(d.server), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("announce the handover: %w", err)
	}
	return func() { _ = os.Remove(path) }, nil // at worst, hosts wait longer after a crash
}

// Grace returns how long work that has no host may have been quiet, and still go on
// under this server: as long as a host would have waited. Nothing goes on after a
// stop or a restart of the computer, and everything after a handover.
func (d *Dir) Grace() time.Duration {
	if d.stopped {
		return 0
	}
	if info, err := os.Stat(filepath.Join(d.path, handoverFile)); err == nil && time.Since(info.ModTime()) < handoverWait {
		return math.MaxInt64
	}
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime) // every system has this clock
	return min(time.Duration(d.wait.Load()), time.Duration(uptime.Nano()))
}

func (d *Dir) hello(why intent) hello {
	level := slog.LevelInfo
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		level = slog.LevelDebug
	}
	return hello{Intent: why, Server: d.server, Wait: time.Duration(d.wait.Load()), Level: level}
}

// each calls f for all the hosts at once, and waits.
func each(hosts []Host, f func(Host)) {
	var all sync.WaitGroup
	for _, h := range hosts {
		all.Go(func() { f(h) })
	}
	all.Wait()
}
